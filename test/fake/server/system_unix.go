//go:build unix

package main

import (
	"os/exec"
	"syscall"
)

func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func systemPath(uriPath string) string { return uriPath }

func waitingProgram() *exec.Cmd { return exec.Command("/bin/sh", "-c", "read line") }

// showLife is not needed where processes can be listed with their arguments.
func showLife(string) (end func()) { return func() {} }
