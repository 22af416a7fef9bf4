//go:build unix

package main

import "syscall"

// ownSession gives a process a full share of the processors, which Linux divides among sessions first.
func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
