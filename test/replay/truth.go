package main

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// This file finds the truth, which is what the project's own check command says. Its exit status decides
// whether there are errors, and a few patterns that many tools share say where. Nothing here is shared
// with lspfleet, so that one mistake cannot be made twice.

// A place is a line of a file in the checkout. It is zero for an error elsewhere.
type place struct {
	path string
	line int
}

func (p place) String() string {
	if p.path == "" {
		return "(no file)"
	}
	return p.path + ":" + strconv.Itoa(p.line)
}

type problem struct {
	place
	message string
}

// A truth is one run of the check.
type truth struct {
	problems []problem
	output   string
	took     time.Duration
}

// unreadable stands for the errors of a check that failed and named no line.
var unreadable = problem{message: "the check failed"}

func (c *checkout) runCheck(ctx context.Context, command string) (truth, error) {
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Dir = c.root
	cmd.WaitDelay = time.Second
	start := time.Now()
	out, err := cmd.CombinedOutput()
	t := truth{output: string(out), took: time.Since(start)}
	if ctx.Err() != nil {
		return t, ctx.Err()
	}
	var failure *exec.ExitError
	if !errors.As(err, &failure) {
		return t, err
	}
	t.problems = c.readProblems(t.output)
	if len(t.problems) == 0 {
		t.problems = []problem{unreadable}
	}
	return t, nil
}

var (
	colour = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")
	// Each pattern gives a path, a line and a message.
	patterns = []*regexp.Regexp{
		// path(line,column): message
		regexp.MustCompile(`^([^\s:][^:]*)\((\d+),\d+\): (.*)`),
		// path:line: message, perhaps with a column, a tool's name before, or a dash for the last colon
		regexp.MustCompile(`^(?:\w+: | {2})?([^\s:]+):(\d+)(?::\d+)?(?::| -) (.*)`),
	}
	// A message that starts with a space continues another.
	notAnError = regexp.MustCompile(`^(\s|(warning|note|help|info|information|hint)\b|too many errors)`)
)

func (c *checkout) readProblems(output string) (problems []problem) {
	for line := range strings.Lines(colour.ReplaceAllString(output, "")) {
		for _, pattern := range patterns {
			match := pattern.FindStringSubmatch(strings.TrimRight(line, "\r\n"))
			if match == nil {
				continue
			}
			if !notAnError.MatchString(match[3]) {
				problems = append(problems, problem{c.placeOf(match[1], match[2]), match[3]})
			}
			break
		}
	}
	return problems
}

func (c *checkout) placeOf(path, line string) place {
	if !filepath.IsAbs(path) {
		path = c.abs(path)
	}
	relative, err := filepath.Rel(c.root, path)
	if err != nil || !filepath.IsLocal(relative) || !c.exists(relative) {
		return place{}
	}
	number, _ := strconv.Atoi(line) // the pattern took only digits
	return place{filepath.ToSlash(relative), number}
}
