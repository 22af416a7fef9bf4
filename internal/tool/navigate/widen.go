package navigate

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tool/outline"
)

// This file makes an answer cover the workspace. Asked at a declaration, a server
// leaves out the projects that it has not loaded, other build configurations, and
// the uses that it takes for those of a stub. Asked at one of those uses, it finds
// them. So where a file has the name and no result, and the name there leads to
// the same declaration, the question is put again from there.

// everyFile widens a finder whose results are the uses themselves.
func everyFile(find finder) finder { return widened(find, true) }

// everyPart widens a finder that has no result in many a file that uses the name.
// It is content with one look from each part of the workspace.
func everyPart(find finder) finder { return widened(find, false) }

// maxUses bounds the uses of a name in one file that are followed.
const maxUses = 8

// A widening is the state of one answer that is being widened.
type widening struct {
	*attempt
	*survey
	find finder
	name string
	// targets are the lines that declare the name.
	targets map[job.Line]bool
	found   []lsp.Location
	// These have been answered for.
	reachedFiles    map[string]bool
	reachedParts    map[part]bool
	reachedProjects map[string]bool
	// settledFiles are those that another server has answered for. Two may mark one place differently.
	settledFiles map[string]bool
}

func (a *attempt) newWidening(find finder, name string) *widening {
	return &widening{
		attempt:         a,
		find:            find,
		name:            name,
		targets:         map[job.Line]bool{},
		reachedFiles:    map[string]bool{},
		reachedParts:    map[part]bool{},
		reachedProjects: map[string]bool{},
		settledFiles:    map[string]bool{},
	}
}

func lineOf(l lsp.Location) job.Line {
	abs, _ := lsp.Path(l.URI)
	return job.Line{Abs: abs, Number: l.Range.Start.Line}
}

func widened(find finder, eachFile bool) finder {
	return func(a *attempt, p place) ([]lsp.Location, error) { return a.widen(find, p, eachFile) }
}

// widen asks at a place, then at the stubs of what is declared, and then in the files that were left out.
func (a *attempt) widen(find finder, p place, eachFile bool) ([]lsp.Location, error) {
	if a.query.Trail != nil {
		w, err := a.resume(find, a.query.Trail)
		if err != nil {
			return nil, err
		}
		return w.finish(eachFile)
	}
	found, err := find(a, p)
	if err != nil {
		return nil, err
	}
	offset := position.NewMapper(p.file.Text).Offset(p.at)
	name := position.WordAt(p.file.Text, offset)
	if name == "" {
		return found, nil
	}
	w := a.newWidening(find, name)
	p.aside = true
	declared, isLocal, err := w.findTargets(p)
	if err != nil || isLocal {
		return found, err
	}
	if err := w.surveyUses(); err != nil {
		return found, err
	}
	stubs, err := w.findStubs(declared)
	if err != nil {
		return found, err
	}
	w.add(p, found)
	for _, stub := range stubs {
		if err := w.askFrom(stub); err != nil {
			return nil, err
		}
	}
	return w.finish(eachFile)
}

// surveyUses lists the server's files that use the name.
func (w *widening) surveyUses() (err error) {
	w.survey, err = w.surveyFolder(".", func(file, text string) bool { return outline.Uses(file, text, w.name, 1) != nil })
	return err
}

// finish visits the server's own files, and leaves those of the others to them.
func (w *widening) finish(eachFile bool) ([]lsp.Location, error) {
	if err := w.visitFiles(eachFile); err != nil {
		return w.found, err
	}
	return w.found, w.passOn()
}

// findTargets records where the name at a place is declared. No other file can see a local.
func (w *widening) findTargets(p place) (declared []declaration, isLocal bool, err error) {
	declared, definitions, err := w.declarations(p)
	if err != nil {
		return nil, false, err
	}
	for _, l := range definitions {
		w.targets[lineOf(l)] = true
	}
	for _, d := range declared {
		w.targets[lineOf(d.location())] = true
	}
	isWithheld := slices.ContainsFunc(definitions, func(l lsp.Location) bool { return w.paths.Of(l.URI) == "" })
	return declared, len(declared) == 0 && !isWithheld, nil
}

// findStubs finds the stubs of some declarations, and makes them targets too.
func (w *widening) findStubs(declared []declaration) ([]place, error) {
	var stubs []place
	for _, d := range declared {
		for _, file := range w.files {
			if !isStubPair(file, d.in.Path) {
				continue
			}
			s, err := w.sourceAt(file)
			if err != nil {
				return nil, err
			}
			if s == nil {
				continue
			}
			for _, stub := range s.matching(d.Names, nil) {
				w.targets[lineOf(stub.location())] = true
				stubs = append(stubs, stub.place())
			}
		}
	}
	return stubs, nil
}

// askFrom puts the question again from another place.
func (w *widening) askFrom(p place) error {
	found, err := w.find(w.attempt, p)
	if err != nil {
		return err
	}
	w.add(p, found)
	return nil
}

// add records what was found from a place.
func (w *widening) add(from place, found []lsp.Location) {
	w.markReached(from.file.Path)
	for _, l := range found {
		file := w.paths.Of(l.URI)
		w.markReached(file)
		if !w.settledFiles[file] {
			w.found = append(w.found, l)
		}
	}
}

func (w *widening) markReached(file string) {
	if file == "" || w.reachedFiles[file] {
		return
	}
	p := w.partOf(file)
	w.reachedFiles[file] = true
	w.reachedParts[p] = true
	w.reachedProjects[p.project] = true
}

// visitFiles asks from the files that have the name and no result, and notes those that it could not.
func (w *widening) visitFiles(eachFile bool) error {
	var skipped, unresolved []string
	visits := 0
	visitedParts := map[part]bool{}
	for _, file := range w.files {
		p := w.partOf(file)
		if w.reachedFiles[file] || w.reachedParts[p] && !eachFile {
			continue
		}
		visits++
		if visits > w.maxVisits() || !w.server.HasTime() {
			isCovered := w.reachedProjects[p.project] && (visitedParts[p] || w.reachedParts[p])
			if !isCovered {
				skipped = append(skipped, file)
			}
			continue
		}
		visitedParts[p] = true
		resolves, err := w.visit(file)
		if err != nil {
			return err
		}
		if !resolves {
			unresolved = append(unresolved, file)
		}
	}
	answered := func(file string) bool { return w.reachedFiles[file] || w.reachedParts[w.partOf(file)] }
	w.noteUnchecked(slices.DeleteFunc(skipped, answered), "which there was no room to check; ask again from a use there")
	w.noteUnchecked(slices.DeleteFunc(unresolved, answered), "where "+w.Config.Name+" cannot tell what it stands for")
	return nil
}

// visit asks from the first use of a target in a file, if there is one. It reports whether the
// server knows what any use of the name there stands for.
func (w *widening) visit(file string) (resolves bool, err error) {
	f, unreadable := w.Workspace.Load(file)
	if unreadable != nil {
		return false, nil
	}
	lines := position.NewMapper(f.Text)
	isTarget := func(l lsp.Location) bool { return w.targets[lineOf(l)] }
	// An import that fails is its own definition.
	isResolved := func(l lsp.Location) bool {
		return w.paths.Of(l.URI) != file || !isImport(lines.Line(int(l.Range.Start.Line)))
	}
	for _, offset := range outline.Uses(file, f.Text, w.name, maxUses) {
		use := place{file: f, at: lines.Position(offset), aside: true}
		definitions, err := w.definitions(use)
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(definitions, isTarget) {
			return true, w.askFrom(use)
		}
		resolves = resolves || slices.ContainsFunc(definitions, isResolved)
	}
	return resolves, nil
}
