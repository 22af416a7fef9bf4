package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var tscError = regexp.MustCompile(`^(.+?)\((\d+),\d+\): error (TS\d+: .*)$`)

// tscChecker builds every tsconfig.json, and the projects that those refer to. The
// build is incremental, and goes on past a project with errors.
func tscChecker(ctx context.Context, t tree, program string) (checker, error) {
	tracked, err := output(ctx, string(t), "git", "ls-files", "-z", ":(glob)**/tsconfig.json")
	projects := slices.DeleteFunc(split(tracked), func(file string) bool {
		_, removed := os.Stat(t.abs(file))
		return removed != nil
	})
	// Only the projects that are built list their files, so the first build is whole.
	judged := map[string]bool{}
	return func(ctx context.Context, _ string) (verdict, error) {
		args := []string{"--build", "--incremental", "--pretty", "false", "--listFiles"}
		if len(judged) == 0 {
			args = append(args, "--force")
		}
		printed, failed := output(ctx, string(t), program, append(args, projects...)...)
		v := verdict{judged: judged}
		for line := range strings.Lines(string(printed)) {
			line = strings.TrimRight(line, "\r\n")
			found := tscError.FindStringSubmatch(line)
			switch {
			case strings.HasPrefix(line, "error ") || found != nil && filepath.Ext(found[1]) == ".json":
				return v, fmt.Errorf("tsc may check no file of a project whose settings it refuses; mend or remove it with -prepare: %s", line)
			case found != nil:
				v.problems = append(v.problems, problem{place: place{t.rel(string(t), found[1]), number(found[2])}, message: found[3]})
			case filepath.IsAbs(line):
				judged[t.rel("", line)] = true
			case len(v.problems) > 0:
				v.problems[len(v.problems)-1].message += "\n" + line
			}
		}
		return v, failure(failed, v.problems)
	}, err
}
