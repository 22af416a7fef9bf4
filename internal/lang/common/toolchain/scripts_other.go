//go:build !linux

package toolchain

import "runtime"

func canRunScripts(string) bool { return runtime.GOOS != "windows" }
