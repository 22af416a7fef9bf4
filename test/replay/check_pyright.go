package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
)

// pyrightChecker runs pyright on the whole project, with the packages of its .venv.
func pyrightChecker(ctx context.Context, t tree, program string) (checker, error) {
	args, python := []string{"--outputjson"}, t.abs(".venv/bin/python")
	if _, err := os.Stat(python); err == nil {
		args = append(args, "--pythonpath", python)
	}
	// pyright does not say which files it read, so every tracked one is held to it.
	tracked, err := output(ctx, string(t), "git", "ls-files", "-z")
	return func(ctx context.Context, edited string) (verdict, error) {
		v := verdict{judged: map[string]bool{edited: true}}
		for _, file := range split(tracked) {
			v.judged[file] = true
		}
		printed, failed := output(ctx, string(t), program, args...)
		var result struct {
			GeneralDiagnostics []struct {
				File, Severity, Message string
				Range                   struct{ Start struct{ Line int } }
			}
		}
		if err := json.Unmarshal(printed, &result); err != nil {
			return v, errors.Join(failed, err)
		}
		for _, d := range result.GeneralDiagnostics {
			if d.Severity == "error" {
				v.problems = append(v.problems, problem{place: place{t.rel("", d.File), d.Range.Start.Line + 1}, message: d.Message})
			}
		}
		return v, failure(failed, v.problems)
	}, err
}
