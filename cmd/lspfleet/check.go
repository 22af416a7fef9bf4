package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/client"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/messages"
)

// A checkedFile has either a result or an error.
type checkedFile struct {
	Path   string          `json:"path"`
	Result messages.Result `json:"result,omitzero"`
	Error  *messages.Error `json:"error,omitempty"`
}

func (a *app) checkCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "check PATH...", Short: "List the problems in files", Args: takes(1, -1),
		Long: "List the problems in files.\n\nExit status: 0 no errors, 1 errors found, 2 some file could not be checked.",
		RunE: interruptible(func(ctx context.Context, paths []string) error {
			return a.connected(func(c *client.Client, p place) error { return a.check(ctx, c, p, paths) })
		}),
	})
}

func (a *app) check(ctx context.Context, c *client.Client, p place, typed []string) error {
	paths, err := checkList(p, typed)
	if err != nil {
		return err
	}
	var files []checkedFile
	var code exitCode
	rescan := true
	for _, path := range paths {
		result, err := a.ask(ctx, c, p, messages.Query{Action: messages.Diagnostics, Path: path}, rescan)
		rescan = rescan && err != nil
		if ctx.Err() != nil || a.out.Err() != nil {
			return exitUnchecked
		}
		file := checkedFile{path, result, service.Coded(err)}
		switch code = max(code, file.verdict()); {
		case a.json:
			files = append(files, file)
		case err != nil:
			a.complain(fmt.Errorf("%q was not checked: %s", p.forShell(path), file.Error.Message))
		default:
			a.print(p, path, result)
		}
	}
	if a.json {
		a.out.JSON(struct {
			Files []checkedFile `json:"files"`
		}{files})
	}
	if code != 0 {
		return code
	}
	return nil
}

// checkList names each file once, as the engine does.
func checkList(p place, typed []string) (paths []string, err error) {
	seen := map[string]bool{}
	for _, path := range typed {
		if info, err := os.Stat(p.abs(path)); err == nil && info.IsDir() {
			return nil, fmt.Errorf("%q is a folder; name files, as in: git ls-files -z '*.go' | xargs -0 lspfleet check", path)
		}
		if path = p.forEngine(path); !seen[path] {
			seen[path], paths = true, append(paths, path)
		}
	}
	return paths, nil
}

func (f checkedFile) verdict() exitCode {
	switch {
	case f.Error != nil, f.Result.Stale, f.Result.Incomplete:
		return exitUnchecked
	// Errors come first, so a list that was cut still shows whether there is one.
	case slices.ContainsFunc(f.Result.Diagnostics, func(d messages.Diagnostic) bool { return d.Severity == messages.SeverityError }):
		return exitProblems
	case f.Result.Truncated && len(f.Result.Diagnostics) == 0:
		return exitUnchecked
	}
	return 0
}
