package checker

// This file runs MSBuild, and makes an answer of its records.

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// A check is one run of MSBuild in the folder dir, which builds the targets and all that they refer to.
type check struct {
	state        *verdict.State
	all, targets projects
	dir          string
	// suspects is nil unless the state is a baseline.
	suspects []string

	install toolchain.Install
	// plugin is the library that pluginArgs make of Plugin.cs. It stays in the scratch.
	plugin     string
	pluginArgs []string
	// isOutOfReach reports whether the sandbox hides an absolute path.
	isOutOfReach func(file string) bool
}

// A build is what one run has reported.
type build struct {
	check
	answer verdict.Answer
	// compiled has the files that went to the compiler.
	compiled []string
	// failed are the projects that were not built, and blocked are those with a gap. The misled
	// lacked something that the user's build would have, so their other errors mean nothing.
	failed, blocked, misled projects
}

func (c check) run(ctx context.Context, r verdict.Runner) (verdict.Answer, error) {
	if err := c.makePlugin(ctx, r); err != nil {
		return verdict.Answer{}, err
	}
	output, err := r.Exec(ctx, verdict.Command{Program: c.install.Program, Args: c.install.Args, Dir: c.dir})
	if err != nil {
		return verdict.Answer{}, err
	}
	b, err := c.read(output)
	if err != nil {
		return verdict.Answer{}, err
	}
	if slices.ContainsFunc(c.suspects, c.all.withDependents(b.blocked).sees) {
		// Its silence would make every old error there look new.
		return verdict.Answer{}, errors.New(b.answer.Gaps[0].Text)
	}
	return b.answer, nil
}

func (c check) makePlugin(ctx context.Context, r verdict.Runner) error {
	// A compiler that was stopped leaves an empty file.
	if info, err := os.Lstat(c.plugin); err == nil && info.Size() > 0 {
		return nil
	}
	output, err := r.Exec(ctx, verdict.Command{Program: c.install.Program, Args: c.pluginArgs, Dir: "."})
	if err == nil && output.ExitCode != 0 {
		return verdict.Quoting(errors.New("the SDK cannot compile lspfleet's plugin for MSBuild"), output)
	}
	return err
}

func (c check) read(output verdict.Output) (*build, error) {
	b := &build{check: c}
	if _, request, isMissing := strings.Cut(output.Stderr+output.Stdout, "Requested SDK version: "); isMissing && output.ExitCode != 0 {
		version, _, _ := strings.Cut(request, "\n")
		gap := messages.Gap{Code: messages.GapCheckerMissing, Text: "the SDK that global.json asks for is not installed", Cure: cureSDK}
		b.block(c.targets, gap, "it asks for "+version)
		b.failed = c.targets
		b.answer.Covers = b.coverage()
		return b, nil
	}

	records := parseRecords(output.Stdout)
	b.blockOutsiders()
	for _, r := range records {
		b.note(r)
	}
	b.misled = c.all.withDependents(b.misled)
	b.failed = slices.Concat(b.failed, b.misled)
	for _, r := range records {
		b.addProblem(r)
	}
	isExplained := output.ExitCode == 0 || b.answer.Hides || b.answer.Gaps != nil
	if !isExplained || b.answer.Version == "" {
		output.Stdout = strings.NewReplacer("\x1e", "", "\x1f", " ").Replace(output.Stdout)
		return nil, verdict.Unreadable(output)
	}
	b.answer.Covers = b.coverage()
	return b, nil
}

// blockOutsiders finds the references to projects that the sandbox hides. To MSBuild those do not exist.
func (b *build) blockOutsiders() {
	gap := messages.Gap{
		Code: messages.GapCheckerMissing, Text: "a project refers to one outside the workspace",
		Cure: "the operator can add that project's folder to read_paths",
	}
	for _, p := range b.all.withReferences(b.targets) {
		for _, reference := range p.references {
			file := path.Join(reference.dir, reference.name)
			abs := filepath.Join(b.state.Workspace.Root, file)
			if strings.HasPrefix(file, "../") && toolchain.Exists(abs) && b.isOutOfReach(abs) {
				b.block(projects{p}, gap, p.file+": "+file)
				b.misled = append(b.misled, p)
			}
		}
	}
}

// note takes in all of a record but its problem.
func (b *build) note(r record) {
	file := b.projectOf(r)
	owners := b.all.where(func(p *project) bool { return p.file == file })
	gap, isObstacle := obstacleOf(r)
	switch {
	case r.kind == "finished":
		b.answer.Version = r.text
	case r.kind == "failed":
		b.failed = append(b.failed, owners...)
	case r.kind == "inputs":
		for input := range strings.SplitSeq(r.text, "\n") {
			b.compiled = append(b.compiled, b.relative(input))
		}
	case r.kind == "error" && r.isProblem() && file == "":
		// It is about a project outside the workspace, or about none.
		b.block(b.targets, stepFailed, r.text)
		b.failed = append(b.failed, b.targets...)
	case gap == unknownSDK:
		// Each place where it was looked for adds an error that has no code.
		b.block(owners, gap, file+": "+r.text)
		b.misled = append(b.misled, owners...)
	case isObstacle:
		b.block(owners, gap, file+": "+r.text)
	case r.isSubstitution() && !b.userHadIt(file, r.code):
		b.block(owners, notRestored, file+": "+r.text)
		b.misled = append(b.misled, owners...)
	}
}

// userHadIt reports whether the user's own restore, which had the feeds, met the same kind of problem.
func (b *build) userHadIt(file, code string) bool {
	return strings.Contains(b.state.Text(path.Join(path.Dir(file), "obj/project.assets.json")), `"`+code+`"`)
}

// block keeps one gap of each kind, since one cause tends to give many errors.
func (b *build) block(some projects, gap messages.Gap, detail string) {
	b.blocked = append(b.blocked, some...)
	if slices.ContainsFunc(b.answer.Gaps, func(g messages.Gap) bool { return g.Cure == gap.Cure }) {
		return
	}
	// What follows is a stack, or the names of feeds that are not the user's.
	detail, _, _ = strings.Cut(detail, "\n   at ")
	detail, _, _ = strings.Cut(detail, " No packages exist")
	gap.Text += "\n" + detail
	b.answer.Gaps = append(b.answer.Gaps, gap)
}

func (b *build) addProblem(r record) {
	owner := b.projectOf(r)
	_, isObstacle := obstacleOf(r)
	isMisled := slices.ContainsFunc(b.misled, func(p *project) bool { return p.file == owner })
	if !r.isProblem() || owner == "" || isObstacle || isMisled {
		return
	}
	d := messages.Diagnostic{Range: r.place, Severity: messages.SeverityWarning, Code: r.code, Message: r.text}
	if r.kind == "error" {
		d.Severity = messages.SeverityError
		b.answer.Hides = true
	}
	d.Path = b.relative(b.fileOf(r))
	// One in generated code, or in the SDK's own targets, is the project's.
	if d.Path == "" || !b.state.Exists(d.Path) {
		d.Path = owner
		d.Range = messages.Range{Line: 1, Column: 1}
	}
	b.answer.Problems = append(b.answer.Problems, d)
}

// fileOf is the absolute path of a record's file, or "".
func (b *build) fileOf(r record) string {
	if r.file == "" || filepath.IsAbs(r.file) {
		return r.file
	}
	return filepath.Join(filepath.Dir(r.project), r.file)
}

// projectOf is "" for one outside the workspace. A project that cannot be loaded is only the file of its error.
func (b *build) projectOf(r record) string {
	if hasExtension(r.file, "csproj") {
		return b.relative(b.fileOf(r))
	}
	return b.relative(r.project)
}

// relative is "" for a path that is not the workspace's.
func (b *build) relative(abs string) string {
	file, isInside := b.state.Workspace.Rel(filepath.Clean(abs))
	if !filepath.IsAbs(abs) || !isInside || verdict.Within(outputFolder, file) {
		return ""
	}
	return file
}

// coverage calls all of a failed project hidden, since the compiler stops after the first stage that has errors.
func (b *build) coverage() func(file string) verdict.Coverage {
	failed := b.all.where(b.failed.has)
	built := b.all.withReferences(b.targets)
	isCompiled := b.state.SetOf(slices.Values(b.compiled))
	isListed := b.state.Lists
	return func(file string) verdict.Coverage {
		isProduct := slices.ContainsFunc(built, func(p *project) bool { return p.hasBuilt(file) })
		switch {
		case isProduct && !isListed(file):
			return verdict.LeftOut
		case failed.sees(file):
			return verdict.Hidden
		case isCompiled(file), isProduct, slices.ContainsFunc(built, func(p *project) bool { return p.file == file }):
			return verdict.Judged
		}
		return verdict.LeftOut
	}
}
