package checker

// This file runs deno check.
//
// Deno checks no type while any module fails to load, for its syntax or for a package that is not
// fetched, and it names only the first. So that module and all that import it are set aside, and
// the rest is checked again. A run that stops is cheap. What was set aside matters only if it can
// see the change.

import (
	"context"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/environment"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// maxDenoRuns bounds the runs of a project in which little is fetched.
const maxDenoRuns = 12

var (
	notFetched = lazy.Regexp("Import 'http\\S+' failed|error sending request|Failed loading http|Failed caching npm|`deno install`")
	// badSettings matches an error with no place that a change to the project's files can fix.
	badSettings = lazy.Regexp(`(?i)config file|configuration|import map|lockfile|workspace|package\.json`)
	fileURL     = lazy.Regexp(`file://[^\s'"]+`)
	firstQuoted = lazy.Regexp(`^['"]([^'"]+)['"]`)
)

type denoCheck struct {
	*denoProject
	planning verdict.Planning
	deno     environment.Deno
	install  toolchain.Install
	readable *projects.View
}

// A denoRun is what the runs on one state have found so far.
type denoRun struct {
	denoCheck
	answer verdict.Answer
	// importers has the files that import each one, and seeChange all that a change can reach.
	importers map[string][]string
	seeChange map[string]bool
	// aside has the files and the ignored folders that are set aside. It has "." if all is.
	aside map[string]bool
}

func (c denoCheck) run(ctx context.Context, r verdict.Runner) (verdict.Answer, error) {
	if err := c.deno.LinkStores(); err != nil {
		return verdict.Answer{}, err
	}
	run := c.newRun()
	for count := 1; !run.aside["."]; count++ {
		output, err := r.Exec(ctx, verdict.Command{Program: c.install.Program, Args: run.args(), Dir: c.dir})
		if err != nil {
			return verdict.Answer{}, err
		}
		report, err := readDenoOutput(output)
		if err != nil {
			return verdict.Answer{}, err
		}
		if report.stop == nil {
			run.takeTypeErrors(report.problems)
			break
		}
		if err := run.takeStop(*report.stop, count == maxDenoRuns); err != nil {
			return verdict.Answer{}, verdict.Quoting(err, output)
		}
	}
	run.answer.Covers = run.coverage()
	return run.answer, nil
}

func (c denoCheck) newRun() *denoRun {
	run := &denoRun{denoCheck: c, importers: map[string][]string{}, aside: map[string]bool{}}
	run.answer.Version = c.deno.Version
	for file, targets := range c.targets {
		for _, target := range targets {
			run.importers[target] = append(run.importers[target], file)
		}
	}
	changed := c.planning.Changed
	sees := c.sight()
	// Settings and global declarations reach files that do not import them.
	reachesAll := func(file string) bool {
		return sees(file) && (!isSource(file) || strings.HasSuffix(file, ".d.ts") || strings.Contains(c.Text(file), "declare global"))
	}
	if slices.ContainsFunc(changed, reachesAll) {
		changed = slices.AppendSeq(slices.Clone(changed), maps.Keys(c.targets))
	}
	run.seeChange = verdict.Closure(run.importers, changed)
	return run
}

// args name the project's folder, as its user would, less what is not to be checked.
func (r *denoRun) args() []string {
	args := append(slices.Clone(r.install.Args), ".")
	for _, place := range slices.Concat(r.foreign, slices.Sorted(maps.Keys(r.aside))) {
		if place != r.dir && verdict.Within(r.dir, place) {
			args = append(args, "!./"+strings.TrimPrefix(place, r.dir+"/"))
		}
	}
	return args
}

func (r *denoRun) takeTypeErrors(problems []messages.Diagnostic) {
	for _, d := range problems {
		d = r.localized(d)
		if gap, isLack := r.lack(d); isLack && d.Code == "2307" {
			r.addGap(gap)
		} else {
			r.answer.Problems = append(r.answer.Problems, d)
		}
	}
}

// takeStop sets aside what an error keeps from being checked.
func (r *denoRun) takeStop(stop messages.Diagnostic, isLast bool) error {
	hasPlace := stop.Path != ""
	stop = r.localized(stop)
	gap, isLack := r.lack(stop)
	if !hasPlace && !isLack && !badSettings.MatchString(stop.Message) {
		return errors.New("it stopped for a reason that lies in none of the project's files")
	}
	blocked := verdict.Closure(r.importers, r.culprits(stop, isLack))
	// Some import of it has not been found, if it was set aside already.
	isRepeated := slices.ContainsFunc(slices.Collect(upward(stop.Path)), func(place string) bool { return r.aside[place] })
	if !hasPlace || isLast || isRepeated || !filepath.IsLocal(stop.Path) {
		blocked = map[string]bool{".": true}
	}
	maps.Copy(r.aside, blocked)

	isBaseline := r.planning.Suspects != nil
	isSeen := func(file string) bool { return blocked[file] }
	matters := blocked["."] || slices.ContainsFunc(slices.Collect(maps.Keys(r.seeChange)), isSeen)
	switch {
	case isLack && !isBaseline:
		if matters {
			r.addGap(gap)
		}
	case isRepeated:
		r.answer.Hides = true
	default:
		// On the baseline a lack counts as an error, so that what its cure uncovers is not taken for new.
		r.answer.Problems = append(r.answer.Problems, stop)
		r.answer.Hides = r.answer.Hides || matters || isBaseline
	}
	return nil
}

// culprits are the file of an error, and for a lack all others that import the same name. An
// ignored folder goes as a whole, since its imports are not known.
func (r *denoRun) culprits(stop messages.Diagnostic, isLack bool) []string {
	files := []string{stop.Path}
	for place := range upward(path.Dir(stop.Path)) {
		if len(r.filesAt(place)) == 0 {
			files = append(files, place)
		}
	}
	if name := r.importAt(stop); isLack && name != "" {
		for file := range r.targets {
			if slices.Contains(r.readImports(file).names, name) {
				files = append(files, file)
			}
		}
	}
	return files
}

// importAt is the name that a problem points at, or "".
func (r *denoRun) importAt(d messages.Diagnostic) string {
	line := position.NewMapper(r.Text(d.Path)).Line(d.Line - 1)
	if match := firstQuoted.FindStringSubmatch(line[min(d.Column-1, len(line)):]); match != nil {
		return match[1]
	}
	return ""
}

// localized makes a problem's paths relative to the root. One with no place goes on the project's file.
func (r *denoRun) localized(d messages.Diagnostic) messages.Diagnostic {
	d.Message = fileURL.ReplaceAllStringFunc(d.Message, func(url string) string {
		abs, _ := lsp.Path(url)
		if file, inside := r.Workspace.Rel(abs); inside {
			return file
		}
		return url
	})
	if d.Path == "" {
		d.Path = r.file
	} else {
		d.Path = relative(r.Workspace.Root, d.Path)
	}
	return d
}

// lack gives the gap, if the environment is why a module cannot be loaded.
func (r *denoRun) lack(d messages.Diagnostic) (gap messages.Gap, isLack bool) {
	gap = messages.Gap{Code: messages.GapUnresolved, Text: "it cannot load what " + d.Path + " imports\n" + d.Message}
	if name := r.importAt(d); name != "" {
		gap.Text = "it cannot load " + someOf([]string{name}) + ", which " + d.Path + " imports"
	}
	if notFetched.MatchString(d.Message) {
		gap.Cure = "run `deno install`, and `deno check` once for what only sources name"
		return gap, true
	}
	file, _ := lsp.Path(fileURL.FindString(d.Message))
	gap.Cure = verdict.ReadPathsCure(filepath.Dir(file))
	return gap, toolchain.Exists(file) && r.readable.Hidden(file) != ""
}

// addGap keeps one gap for each cure.
func (r *denoRun) addGap(gap messages.Gap) {
	if !slices.ContainsFunc(r.answer.Gaps, func(other messages.Gap) bool { return other.Cure == gap.Cure }) {
		r.answer.Gaps = append(r.answer.Gaps, gap)
	}
}

func (r *denoRun) coverage() func(string) verdict.Coverage {
	aside, roots := r.aside, r.roots()
	isAside := func(file string) bool {
		return slices.ContainsFunc(slices.Collect(upward(file)), func(place string) bool { return aside[place] })
	}
	isChecked := r.SetOf(maps.Keys(verdict.Closure(r.targets, slices.DeleteFunc(r.listedRoots(), isAside))))
	isImported := r.SetOf(maps.Keys(r.targets))
	return func(file string) verdict.Coverage {
		switch {
		case !isAside(file) && (roots.has(file) || isChecked(file)):
			return verdict.Judged
		case roots.has(file) || isImported(file):
			return verdict.Hidden
		}
		return verdict.LeftOut
	}
}
