package checker

// This file runs vue-tsc.
//
// vue-tsc checks the types in a template and passes over its syntax: it finds nothing wrong with
// an element that is never closed, though the build fails. So the project's Vue parses each
// component as well.

import (
	"context"
	_ "embed"
	"path/filepath"
	"slices"

	"github.com/lspfleet/lspfleet/internal/lang/common/filename"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

//go:embed vue.js
var parseComponents string

// componentsPerCommand keeps a command line within what Windows allows.
const componentsPerCommand = 200

func (t *task) runVue(ctx context.Context, r verdict.Runner) (verdict.Answer, error) {
	found, err := t.compile(ctx, r)
	if err != nil {
		return verdict.Answer{}, err
	}
	answer, err := t.answer(ctx, r, found)
	if err != nil {
		return verdict.Answer{}, err
	}
	var components []string
	for file := range found.files {
		if filename.Extension(file) == "vue" && filepath.IsLocal(file) && !inFolder(file, "node_modules") {
			components = append(components, "./"+file)
		}
	}
	slices.Sort(components)
	for some := range slices.Chunk(components, componentsPerCommand) {
		output, err := r.Exec(ctx, verdict.Command{Program: t.node, Args: append([]string{"-e", parseComponents}, some...), Dir: "."})
		if err != nil {
			return verdict.Answer{}, err
		}
		if output.ExitCode != 0 {
			return verdict.Answer{}, verdict.Unreadable(output)
		}
		for _, d := range readCompilations(output.Stdout, t.state.Workspace.Root, t.project.file)[0].problems {
			d.Source, d.Code = "vue", ""
			answer.Problems = append(answer.Problems, d)
		}
	}
	return answer, nil
}
