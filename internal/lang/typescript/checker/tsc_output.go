package checker

// This file reads what tsc prints with --pretty false, --listFiles and --verbose.

import (
	"path/filepath"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/messages"
)

// A compilation is what tsc says of one project. Its paths are relative to the root.
type compilation struct {
	project  string
	problems []messages.Diagnostic
	files    map[string]bool
	// stopped says that its references could not be built.
	stopped bool
}

var (
	tscProblem  = lazy.Regexp(`^(?:(\S.*?)\((\d{1,9}),(\d{1,9})\): )??(error|warning) TS(-?\d+): (.*)$`)
	tscBuilding = lazy.Regexp(` - Building project '(.+)'\.\.\.$`)
)

// readCompilations reads the output of a run in the root. The first compilation has all that comes
// before --build starts a project, and its errors with no place go on the given project's file.
func readCompilations(output, root, project string) []compilation {
	all := []compilation{{project: project, files: map[string]bool{}}}
	// continues says that an indented line belongs to the last problem.
	continues := false
	for line := range strings.SplitSeq(output, "\n") {
		current := &all[len(all)-1]
		if strings.HasPrefix(line, " ") {
			// The reasons for which a file is read change with every import of it.
			continues = continues && !strings.Contains(line, "The file is in the program because")
			if continues {
				current.problems[len(current.problems)-1].Message += "\n" + line
			}
			continue
		}
		problem := tscProblem.FindStringSubmatch(line)
		continues = problem != nil
		if problem != nil {
			d := newProblem(problem[4], problem[5], problem[6], problem[2], problem[3])
			d.Path = current.project
			if problem[1] != "" {
				d.Path = fromRoot(root, ".", problem[1])
			}
			current.problems = append(current.problems, d)
		} else if filepath.IsAbs(line) {
			current.files[fromRoot(root, ".", line)] = true
		} else if building := tscBuilding.FindStringSubmatch(line); building != nil {
			all = append(all, compilation{project: fromRoot(root, ".", building[1]), files: map[string]bool{}})
		}
	}
	return all
}

// newProblem makes a problem of its printed parts. With no line, it goes on the first.
func newProblem(severity, code, message, line, column string) messages.Diagnostic {
	d := messages.Diagnostic{Severity: messages.Severity(severity), Code: code, Message: message}
	d.Line, _ = strconv.Atoi(line)
	d.Column, _ = strconv.Atoi(column)
	d.Line = max(d.Line, 1)
	d.Column = max(d.Column, 1)
	return d
}

// fromRoot makes a path that a program in dir has printed relative to the root.
func fromRoot(root, dir, printed string) string {
	if filepath.IsAbs(printed) {
		return relative(root, printed)
	}
	return filepath.ToSlash(filepath.Join(dir, printed))
}
