//go:build !windows

package setup

func shortPath(dir string) string { return dir }
