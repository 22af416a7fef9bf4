//go:build !unix && !windows

package sandbox

import (
	"errors"
	"os/exec"
)

// A tree cannot be ended as a whole here, so none is started.
type tree struct{}

func startTree(*exec.Cmd) (*tree, error) { return nil, errors.ErrUnsupported }

func (*tree) kill()                   {}
func (*tree) setPriority(bool) bool   { return false }
func (*tree) end()                    {}
func (*tree) measure() (usage, error) { return usage{}, errors.ErrUnsupported }
