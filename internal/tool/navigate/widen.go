package navigate

import (
	"path"
	"slices"
	"strings"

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

type widening struct {
	*attempt
	*survey
	name string
	// targets are the lines that declare it.
	targets map[line]bool
	found   []lsp.Location
	// reached are the files, parts and projects that have been answered for.
	reached  map[string]bool
	parts    map[part]bool
	projects map[string]bool
}

type line struct {
	abs    string
	number uint32
}

func lineOf(l lsp.Location) line {
	abs, _ := lsp.Path(l.URI)
	return line{abs, l.Range.Start.Line}
}

func widened(find finder, eachFile bool) finder {
	return func(a *attempt, p place) ([]lsp.Location, error) {
		found, err := find(a, p)
		if err != nil {
			return nil, err
		}
		w := &widening{
			attempt: a, name: position.WordAt(p.file.Text, position.NewMapper(p.file.Text).Offset(p.at)),
			targets: map[line]bool{}, reached: map[string]bool{}, parts: map[part]bool{}, projects: map[string]bool{},
		}
		if p.aside = true; w.name == "" {
			return found, nil
		}
		stubs, visible, err := w.aim(p)
		if err != nil || !visible {
			return found, err
		}
		w.add(p, found)
		for _, stub := range stubs {
			if found, err = find(a, stub); err != nil {
				return nil, err
			}
			w.add(stub, found)
		}
		err = w.visit(find, eachFile)
		return w.found, err
	}
}

// aim finds the targets, and the files that mention them. It returns their stubs,
// and reports whether other files can see them at all.
func (w *widening) aim(p place) (stubs []place, visible bool, err error) {
	declared, definitions, err := w.declarations(p)
	for _, l := range definitions {
		w.targets[lineOf(l)] = true
		visible = visible || w.paths.Of(l.URI) == ""
	}
	if visible = visible || len(declared) > 0; err != nil || !visible {
		return nil, false, err
	}
	w.survey, err = w.attempt.survey(".", func(file, text string) bool { return outline.Uses(file, text, w.name, 1) != nil })
	if err != nil {
		return nil, false, err
	}
	for _, d := range declared {
		w.targets[lineOf(d.location())] = true
		for _, file := range w.files {
			if !isTwin(file, d.in.Path) {
				continue
			}
			s, err := w.sourceAt(file)
			if err != nil {
				return nil, false, err
			} else if s == nil {
				continue
			}
			for _, stub := range s.matching(d.Names, nil) {
				w.targets[lineOf(stub.location())], stubs = true, append(stubs, stub.place())
			}
		}
	}
	return stubs, true, nil
}

// isTwin reports whether one of two files has the other's types, as money.pyi has
// those of money.py, and money.d.ts those of money.js.
func isTwin(a, b string) bool {
	isStub := func(file string) bool {
		return strings.HasSuffix(file, ".pyi") || strings.Contains(path.Base(file), ".d.")
	}
	stem := func(file string) string { return strings.TrimSuffix(strings.TrimSuffix(file, path.Ext(file)), ".d") }
	return isStub(a) != isStub(b) && stem(a) == stem(b)
}

// add records what was found from a place.
func (w *widening) add(from place, found []lsp.Location) {
	w.found = append(w.found, found...)
	files := []string{from.file.Path}
	for _, l := range found {
		files = append(files, w.paths.Of(l.URI))
	}
	for _, file := range files {
		if file != "" && !w.reached[file] {
			p := w.partOf(file)
			w.reached[file], w.parts[p], w.projects[p.project] = true, true, true
		}
	}
}

func (w *widening) visit(find finder, eachFile bool) error {
	var skipped, unresolved []string
	visits, visited := 0, map[part]bool{}
	for _, file := range w.files {
		p := w.partOf(file)
		if w.reached[file] || w.parts[p] && !eachFile {
			continue
		}
		if visits++; visits > w.maxVisits() || !w.server.HasTime() {
			if !w.projects[p.project] || !visited[p] && !w.parts[p] {
				skipped = append(skipped, file)
			}
			continue
		}
		visited[p] = true
		use, resolves, err := w.useIn(file)
		if err != nil {
			return err
		} else if use.file != nil {
			found, err := find(w.attempt, use)
			if err != nil {
				return err
			}
			w.add(use, found)
		} else if !resolves {
			unresolved = append(unresolved, file)
		}
	}
	answered := func(file string) bool { return w.reached[file] || w.parts[w.partOf(file)] }
	w.noteUnchecked(slices.DeleteFunc(skipped, answered), "which there was no room to check; ask again from a use there")
	w.noteUnchecked(slices.DeleteFunc(unresolved, answered), "where "+w.Config.Name+" cannot tell what it stands for")
	return nil
}

// useIn finds a use of a target in a file. It also reports whether the server
// knows what any use of the name there stands for.
func (w *widening) useIn(file string) (use place, resolves bool, err error) {
	f, unreadable := w.Workspace.Load(file)
	if unreadable != nil {
		return use, false, nil
	}
	lines := position.NewMapper(f.Text)
	for _, offset := range outline.Uses(file, f.Text, w.name, maxUses) {
		p := place{f, lines.Position(offset), true}
		definitions, err := w.definitions(p)
		if err != nil {
			return use, false, err
		}
		if slices.ContainsFunc(definitions, func(l lsp.Location) bool { return w.targets[lineOf(l)] }) {
			return p, true, nil
		}
		resolves = resolves || slices.ContainsFunc(definitions, func(l lsp.Location) bool {
			// An import that fails is its own definition.
			return w.paths.Of(l.URI) != file || !isImport(lines.Line(int(l.Range.Start.Line)))
		})
	}
	return use, resolves, nil
}

func isImport(line string) bool { return position.FindWord(line, "import") >= 0 }
