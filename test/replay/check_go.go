package main

import (
	"context"
	"regexp"
	"strings"

	"golang.org/x/tools/go/packages"
)

var goPosition = regexp.MustCompile(`^(.+?):(\d+)(?::\d+)?$`)

// goChecker runs the Go type checker on the module's packages and their tests.
// Unlike a build, it goes on into the packages that import a broken one.
func goChecker(_ context.Context, t tree, _ string) (checker, error) {
	return func(ctx context.Context, _ string) (verdict, error) {
		loaded, err := packages.Load(&packages.Config{Context: ctx, Dir: string(t), Mode: packages.LoadSyntax, Tests: true}, "./...")
		v := verdict{judged: map[string]bool{}}
		for _, pkg := range loaded {
			for _, file := range pkg.GoFiles {
				v.judged[t.rel("", file)] = true
			}
			for _, e := range pkg.Errors {
				// With no position, it is the compiler's account of the same errors.
				at := goPosition.FindStringSubmatch(e.Pos)
				if at == nil {
					continue
				}
				where := place{t.rel(string(t), at[1]), number(at[2])}
				if last := len(v.problems) - 1; strings.HasPrefix(e.Msg, "\t") && last >= 0 {
					v.problems[last].related = append(v.problems[last].related, where)
				} else {
					v.problems = append(v.problems, problem{place: where, message: e.Msg})
				}
			}
		}
		return v, err
	}, nil
}
