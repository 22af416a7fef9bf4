package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"sync"
)

// A unit is an entry of a compilation database.
type unit struct {
	Directory, File, Command string
	Arguments                []string
}

// A compilation is what the compiler made of a unit.
type compilation struct {
	problems []problem
	// read are the source file and its headers.
	read map[string]bool
	// stopped says that a fatal error, such as a missing header, ended it early.
	stopped bool
}

// clangChecker runs the commands of the compilation database, which must be
// Clang's, with no code generation and no limit on errors. Like make, it runs them
// side by side, and only those that read the edited file.
func clangChecker(_ context.Context, t tree, _ string) (checker, error) {
	data, err := os.ReadFile(t.abs("compile_commands.json"))
	if err != nil {
		data, err = os.ReadFile(t.abs("build/compile_commands.json"))
	}
	var units []unit
	if err == nil {
		err = json.Unmarshal(data, &units)
	}
	if err != nil {
		return nil, fmt.Errorf("there is no compilation database in the root or in build/ (%w); make one with -prepare", err)
	}
	unedited := make([]compilation, len(units))
	return func(ctx context.Context, edited string) (verdict, error) {
		results, failures := make([]compilation, len(units)), make([]error, len(units))
		var running sync.WaitGroup
		cores := make(chan struct{}, runtime.NumCPU())
		for i, u := range units {
			if results[i] = unedited[i]; edited == "" || unedited[i].read[edited] {
				cores <- struct{}{}
				running.Go(func() {
					results[i], failures[i] = compile(ctx, t, u)
					<-cores
				})
			}
		}
		running.Wait()
		if edited == "" {
			unedited = results
		}
		return combine(results), errors.Join(failures...)
	}, nil
}

func combine(results []compilation) verdict {
	v := verdict{judged: map[string]bool{}}
	for _, c := range results {
		v.problems = append(v.problems, c.problems...)
		for file := range c.read {
			v.judged[file] = v.judged[file] || !c.stopped
		}
	}
	return v
}

var (
	clangMessage  = regexp.MustCompile(`^(.+?):(\d+):\d+: (fatal error|error|warning|note): (.*)$`)
	clangIncluder = regexp.MustCompile(`^In file included from (.+):(\d+):$`)
	clangHeader   = regexp.MustCompile(`^\.+ (.+)$`)
)

func compile(ctx context.Context, t tree, u unit) (compilation, error) {
	source := t.rel(u.Directory, u.File)
	if t.holds(source, nil) {
		return compilation{}, nil
	}
	// -H lists the headers as they are read.
	script := cmp.Or(u.Command, `"$@"`) + " -fsyntax-only -ferror-limit=0 -fno-caret-diagnostics -fno-color-diagnostics -H 2>&1"
	printed, failed := output(ctx, u.Directory, "sh", append([]string{"-c", script, "sh"}, u.Arguments...)...)

	c := compilation{read: map[string]bool{source: true}}
	var includers []place
	inError := false
	for line := range strings.SplitSeq(string(printed), "\n") {
		if found := clangHeader.FindStringSubmatch(line); found != nil {
			c.read[t.rel(u.Directory, found[1])] = true
		} else if found := clangIncluder.FindStringSubmatch(line); found != nil {
			includers = append(includers, place{t.rel(u.Directory, found[1]), number(found[2])})
		} else if found := clangMessage.FindStringSubmatch(line); found != nil {
			where := place{t.rel(u.Directory, found[1]), number(found[2])}
			if found[3] != "note" {
				inError = found[3] != "warning"
			}
			if inError && found[3] == "note" {
				last := &c.problems[len(c.problems)-1]
				last.related = append(last.related, where)
			} else if inError {
				c.problems = append(c.problems, problem{place: where, message: found[4], related: includers})
				c.stopped = c.stopped || found[3] == "fatal error"
			}
			includers = nil
		}
	}
	return c, failure(failed, c.problems)
}
