package checker

// This file runs Cargo, and reads the events that it prints, one a line.

import (
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// A check is cargo check on the Cargo workspace in the folder root.
type check struct {
	crates
	root string
	// target is absolute.
	target  string
	install toolchain.Install
	version string
	// isBaseline says that the state is the one before the session's changes.
	isBaseline bool
}

type event struct {
	Reason   string
	Manifest string `json:"manifest_path"`
	Target   struct {
		Name   string
		Kind   []string
		Source string `json:"src_path"`
	}
	Profile   struct{ Test bool }
	Filenames []string
	Message   struct {
		Level, Message string
		Code           struct{ Code string }
		Spans          []span
	}
}

type span struct {
	File      string `json:"file_name"`
	Line      int    `json:"line_start"`
	Column    int    `json:"column_start"`
	EndLine   int    `json:"line_end"`
	EndColumn int    `json:"column_end"`
	Primary   bool   `json:"is_primary"`
	Label     string
	// Expansion has the use of the macro whose text this span lies in.
	Expansion *struct{ Span span }
}

// firstLine is the range of a problem with a file as a whole.
var firstLine = messages.Range{Line: 1, Column: 1}

// A build is what one run has reported. Its crates are named by their folders.
type build struct {
	check
	answer verdict.Answer
	// stopped says that Cargo failed, and finished that it came to the end of its build all the same.
	stopped, finished bool
	crashed           bool
	// failed has the crates with errors. Those in tested were compiled as tests, so
	// everything that they depend on compiles.
	failed, tested map[string]bool
	// scripts has the source of each crate's build script.
	scripts map[string]string
	// depInfo are the files in which the compiler lists the sources that it read.
	depInfo []string
}

func (c check) run(ctx context.Context, r verdict.Runner) (verdict.Answer, error) {
	output, err := r.Exec(ctx, verdict.Command{Program: c.install.Program, Args: c.install.Args, Dir: c.root})
	if err != nil {
		return verdict.Answer{}, err
	}
	b, err := c.read(output)
	if err != nil {
		return verdict.Answer{}, err
	}
	if c.isBaseline && b.answer.Gaps != nil {
		// Its silence would make every old error look new.
		return verdict.Answer{}, errors.New(b.answer.Gaps[0].Text)
	}
	sources, err := b.sourcesRead(ctx, r)
	if err != nil {
		return verdict.Answer{}, err
	}
	b.answer.Covers = func(file string) verdict.Coverage { return b.coverage(file, sources) }
	return b.answer, nil
}

func (c check) read(output verdict.Output) (*build, error) {
	b := &build{check: c, failed: map[string]bool{}, tested: map[string]bool{}, scripts: map[string]string{}}
	b.answer = verdict.Answer{Version: c.version, Columns: verdict.Characters}
	b.stopped = output.ExitCode != 0
	for line := range strings.Lines(output.Stdout) {
		var e event
		if json.Unmarshal([]byte(line), &e) == nil { // a macro can print what it likes
			b.note(e)
		}
	}
	explained := output.ExitCode == 0 && b.finished
	if output.ExitCode != 0 {
		explained = b.explain(output.Stderr)
	}
	if !explained || b.crashed {
		output.Stdout = "" // the events would bury the reason
		return nil, verdict.Unreadable(output)
	}
	b.answer.Hides = b.stopped && b.answer.Gaps == nil // a gap says so in better words
	return b, nil
}

func (b *build) note(e event) {
	crate, isOurs := b.relative(filepath.Dir(e.Manifest))
	switch {
	case e.Reason == "build-finished":
		b.finished = true
	case e.Reason == "compiler-message":
		b.noteMessage(e, crate)
	case e.Reason == "compiler-artifact" && isOurs:
		b.tested[crate] = b.tested[crate] || e.Profile.Test
		if slices.Contains(e.Target.Kind, "custom-build") {
			b.scripts[crate], _ = b.relative(e.Target.Source)
		}
		if len(e.Filenames) > 0 {
			b.depInfo = append(b.depInfo, depInfoOf(e))
		}
	}
}

func (b *build) noteMessage(e event, crate string) {
	m := e.Message
	d := messages.Diagnostic{Severity: messages.SeverityWarning, Source: "rustc", Code: m.Code.Code, Message: m.Message}
	for _, s := range m.Spans {
		if s.Primary && d.Path == "" {
			d.Path, d.Range = b.place(s)
			if s.Label != "" && s.Label != m.Message {
				d.Message = m.Message + "\n" + s.Label
			}
		}
	}
	switch m.Level {
	case "error":
		d.Severity = messages.SeverityError
		b.failed[crate] = true
		// An error in generated code, say, is one of the target that takes it in.
		if d.Path == "" {
			d.Path, _ = b.relative(e.Target.Source)
			d.Range = firstLine
		}
		if d.Path == "" {
			b.addGap("the dependency "+e.Target.Name+" does not compile\n"+m.Message, "fix it, or choose another version")
		}
	case "warning":
	default:
		b.crashed = b.crashed || strings.Contains(m.Level, "internal compiler error")
		return
	}
	if d.Path != "" {
		b.add(d)
	}
}

// place finds the outermost use of a macro that led to a span. That is the code which was
// written, and it tells two faulty uses of one macro apart.
func (b *build) place(s span) (file string, at messages.Range) {
	if s.Expansion != nil {
		file, at = b.place(s.Expansion.Span)
		if file != "" {
			return file, at
		}
	}
	file, _ = b.relative(s.File)
	if strings.HasPrefix(s.File, "<") { // text that the compiler made up
		return "", at
	}
	return file, messages.Range{Line: s.Line, Column: s.Column, EndLine: s.EndLine, EndColumn: s.EndColumn}
}

// relative turns a path of Cargo's into one of the workspace. What Cargo built is no part of that.
func (c check) relative(file string) (rel string, inside bool) {
	abs := absolute(c.state.Abs(c.root), file)
	rel, inside = c.state.Workspace.Rel(abs)
	if !inside || file == "" || strings.HasPrefix(abs, c.target+string(filepath.Separator)) {
		return "", false
	}
	return rel, true
}

func (b *build) add(d messages.Diagnostic) {
	d.Message = strings.ReplaceAll(d.Message, b.state.Workspace.Root+string(filepath.Separator), "")
	b.answer.Problems = append(b.answer.Problems, d)
}

// addGap keeps the first gap alone, since one cause tends to give many.
func (b *build) addGap(text, cure string) {
	if b.answer.Gaps == nil {
		b.answer.Gaps = []messages.Gap{{Code: messages.GapCheckerMissing, Text: text, Cure: cure}}
	}
}

func (b *build) coverage(file string, sources map[string]bool) verdict.Coverage {
	crate := b.crateOf(file)
	mayHaveStopped := b.stopped && (b.failed[crate] || !b.tested[crate])
	switch {
	case isProjectFile(file) && b.finished:
		return verdict.Judged
	case mayHaveStopped && (b.failed[crate] || b.rootOf(file) == b.root):
		return verdict.Hidden
	case sources[file]:
		return verdict.Judged
	}
	return verdict.LeftOut
}

// depInfoOf names the file beside an artifact that lists its sources, by the hash that both bear.
func depInfoOf(e event) string {
	dir, hashed := filepath.Split(e.Filenames[0])
	if slices.Contains(e.Target.Kind, "custom-build") {
		hashed = filepath.Base(dir)
	}
	hash := strings.TrimSuffix(hashed[strings.LastIndex(hashed, "-")+1:], path.Ext(hashed))
	return filepath.Join(dir, strings.ReplaceAll(e.Target.Name, "-", "_")+"-"+hash+".d")
}

// sourcesRead lists the files that went into the targets that compiled. The lists lie in the
// job's view of the target folder, so it takes a command to read them. A list that cannot be
// read leaves its files to the server.
func (b *build) sourcesRead(ctx context.Context, r verdict.Runner) (map[string]bool, error) {
	cat, err := exec.LookPath("/bin/cat")
	if err != nil || len(b.depInfo) == 0 {
		return nil, nil //nolint:nilerr // as on Windows
	}
	output, err := r.Exec(ctx, verdict.Command{Program: cat, Args: b.depInfo, Dir: "."})
	if err != nil {
		return nil, err
	}
	sources := map[string]bool{}
	for line := range strings.Lines(output.Stdout) {
		// Each source has a rule of its own, with no prerequisite.
		if file, isBare := strings.CutSuffix(line, ":\n"); isBare {
			rel, _ := b.relative(strings.ReplaceAll(file, `\ `, " "))
			sources[rel] = true
		}
	}
	return sources, nil
}
