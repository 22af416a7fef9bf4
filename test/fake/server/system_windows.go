package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/lspfleet/lspfleet/test/fake/script"
)

func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// systemPath turns /c:/dir into C:\dir.
func systemPath(uriPath string) string {
	return strings.ToUpper(uriPath[1:2]) + filepath.FromSlash(uriPath[2:])
}

func waitingProgram() *exec.Cmd { return exec.Command(os.Args[0], "{}", "daemon") }

// showLife holds a file open for as long as the process lives.
func showLife(tag string) (end func()) {
	file, _ := os.Create(script.SignOfLife(os.Args[0], tag) + strconv.Itoa(os.Getpid())) // a test that looks for it fails
	return func() { _ = file.Close() }
}
