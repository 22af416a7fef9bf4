package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"
)

// This file prints the steps of a scene. Each checks its own output, so that the demo cannot show what
// did not happen.

// A script prints steps until one goes wrong.
type script struct{ err error }

// step runs f, prints its output, and fails unless that contains want.
func (s *script) step(title, want string, f func() (fmt.Stringer, error)) {
	if s.err != nil {
		return
	}
	fmt.Printf("\n== %s\n", title)
	began := time.Now()
	out, err := f()
	if err != nil {
		s.err = fmt.Errorf("%s: %w", title, err)
		return
	}
	fmt.Printf("%s\n   [%.1f ms]\n", out, time.Since(began).Seconds()*1000)
	if !strings.Contains(out.String(), want) {
		s.err = fmt.Errorf("%s: the output should contain %q", title, want)
	}
}

type text string

func (t text) String() string { return string(t) }

// running counts the processes that still exist.
func running(pids ...int) (n int) {
	for _, pid := range pids {
		if p, err := os.FindProcess(pid); err == nil {
			if p.Signal(syscall.Signal(0)) == nil {
				n++
			}
			_ = p.Release()
		}
	}
	return n
}
