package checker

// This file runs a job's commands side by side, and puts their findings together.

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

type check struct {
	db       *database
	graph    *graph
	commands []command
	// missing are the sources that do not exist, and unaffected those that see no change.
	missing    []string
	unaffected map[string]bool

	version                 string
	operatorArgs, readPaths []string
}

func (c check) run(ctx context.Context, r verdict.Runner) (verdict.Answer, error) {
	results := make([]result, len(c.commands))
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var running sync.WaitGroup
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	for i, cmd := range c.commands {
		cores <- struct{}{}
		if ctx.Err() != nil {
			break
		}
		running.Go(func() {
			defer func() { <-cores }()
			cmd.Args = slices.Concat(cmd.Args, c.operatorArgs)
			output, err := r.Exec(ctx, cmd.Command)
			if err == nil {
				results[i], err = c.db.readOutput(cmd, output)
			}
			if err != nil {
				stop(err)
			}
		})
	}
	running.Wait()
	if ctx.Err() != nil {
		return verdict.Answer{}, context.Cause(ctx)
	}
	return c.combine(results), nil
}

func (c check) combine(results []result) verdict.Answer {
	answer := verdict.Answer{Version: c.version, Columns: verdict.Bytes, Problems: c.db.stillNamed(c.missing)}
	read, hidden := map[string]bool{}, map[string]bool{}
	for i, result := range results {
		u := c.commands[i].unit
		if folder := c.outOfSight(u, result.problems); folder != "" {
			answer.Gaps = []messages.Gap{{
				Code: messages.GapCheckerMissing,
				Text: "the headers in " + folder + " lie outside the workspace",
				Cure: "the operator can add that folder to read_paths",
			}}
			lacksHeader := func(d messages.Diagnostic) bool { return noHeader.MatchString(d.Message) }
			result.problems = slices.DeleteFunc(result.problems, lacksHeader)
		}
		answer.Problems = append(answer.Problems, result.problems...)
		for _, file := range result.read {
			read[file] = true
		}
		if result.stopped {
			answer.Hides = true
			c.graph.below(u.source, hidden)
		}
	}
	answer.Covers = func(file string) verdict.Coverage {
		switch {
		case hidden[file]:
			return verdict.Hidden
		case read[file] || c.unaffected[file] || c.db.isBuildFile(file) || file == c.db.file:
			return verdict.Judged
		}
		return verdict.LeftOut
	}
	return answer
}

var noHeader = lazy.Regexp(`^(?:'(.+)' file not found|(.+): (?:No such file or directory|Permission denied))`)

// outOfSight finds a folder on a unit's search path that has a header which the sandbox kept from the compiler.
func (c check) outOfSight(u *unit, problems []messages.Diagnostic) string {
	view := projects.View{Root: c.db.state.Workspace.Root, ReadPaths: c.readPaths}
	for _, d := range problems {
		match := noHeader.FindStringSubmatch(d.Message)
		if match == nil {
			continue
		}
		for _, dir := range u.values(folderFlags...) {
			dir = absolute(u.dir, dir)
			_, err := os.Stat(absolute(dir, strings.Join(match[1:], "")))
			if err == nil && view.Hidden(dir) != "" {
				return dir
			}
		}
	}
	return ""
}
