//go:build !linux

package environment

import "runtime"

func canRunScripts(string) bool { return runtime.GOOS != "windows" }
