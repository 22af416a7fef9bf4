package account

import (
	"maps"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// A world is a workspace in a toy language, one statement a line. The message of
// a problem is its line.
//
//	def NAME      declares a name for all files
//	use NAME ...  an error unless that is declared
//	bad ...       an error
//	garble ...    an error that hides the file's warnings
//	warn ...      a warning
type world map[string]string

func (w world) text(path string) imports.Text {
	if text, ok := w[path]; ok {
		return imports.Known(text)
	}
	return imports.Absent()
}

func (w world) paths() []string { return slices.Sorted(maps.Keys(w)) }

// problems lists a file's problems, with or without those that are hidden.
func (w world) problems(path string, hidden bool) (list []messages.Diagnostic) {
	all := strings.Join(slices.Collect(maps.Values(w)), "")
	for i, line := range strings.Split(w[path], "\n") {
		d := messages.Diagnostic{Path: path, Range: messages.Range{Line: i + 1, Column: 1}, Severity: messages.SeverityError, Message: line}
		switch words := append(strings.Fields(line), "", ""); words[0] {
		case "use":
			if !strings.Contains(all, "def "+words[1]+"\n") {
				list = append(list, d)
			}
		case "bad", "garble":
			list = append(list, d)
		case "warn":
			if d.Severity = messages.SeverityWarning; hidden || !strings.Contains(w[path], "garble") {
				list = append(list, d)
			}
		}
	}
	return list
}

// all is the set of the messages of every problem.
func (w world) all(hidden bool) map[string]bool {
	set := map[string]bool{}
	for path := range w {
		for _, d := range w.problems(path, hidden) {
			set[d.Message] = true
		}
	}
	return set
}

// answer plays the server.
func (w world) answer(c *Check) (answer Answer) {
	shown := maps.Clone(w)
	for i := 0; c.InBaseline && i < len(c.Changes); i++ {
		shown[c.Changes[i].Path], _ = c.Changes[i].Baseline(w.text(c.Changes[i].Path)).Content()
	}
	for _, f := range c.Files {
		var found Finding
		if text, ok := shown[f.Path]; ok {
			found = Finding{File: &workspace.File{Path: f.Path, Text: text}, Diagnostics: shown.problems(f.Path, false)}
		}
		answer.Files = append(answer.Files, found)
	}
	return answer
}

// reach plays the import graph. Files that use a changed name, and whose own names end in an even
// byte, are likely. A file that is created or deleted reaches the whole world.
func (w world) reach(t *Trace) (reach Reach) {
	var names []string
	for _, e := range t.Edits {
		before, _ := e.Before.Content()
		after, _ := e.After.Content()
		for line := range strings.Lines(before + after) {
			if name, ok := strings.CutPrefix(line, "def "); ok && strings.Contains(before, line) != strings.Contains(after, line) {
				names = append(names, strings.TrimSpace(name))
			}
		}
		reach.Spreads = reach.Spreads || names != nil || !e.Before.IsKnown()
		reach.IsWholeProject = reach.IsWholeProject || e.Before == imports.Absent() || e.After == imports.Absent()
	}
	reach.Spreads = reach.Spreads || reach.IsWholeProject
	for _, path := range w.paths() {
		isEdited := slices.ContainsFunc(t.Edits, func(e imports.Edit) bool { return e.Path == path })
		usesName := slices.ContainsFunc(names, func(name string) bool { return strings.Contains(w[path], "use "+name+" ") })
		switch {
		case isEdited:
		case usesName && path[len(path)-1]%2 == 0:
			reach.Likely = append(reach.Likely, path)
		case usesName || reach.IsWholeProject:
			reach.Rest = append(reach.Rest, path)
		}
	}
	return reach
}

func newAccount(batch, limit int) *Account {
	return New([]Server{{
		Name: "toy", Batch: batch, MaxDependents: 1 << 20, MaxWholeProject: 1 << 20,
		Role: func(path string) Role {
			if path == "project" {
				return Project
			}
			return Source
		},
		HasChecker: func(string) bool { return true },
		IsCycle:    func(messages.Diagnostic) bool { return false },
		ImportOf:   func(messages.Diagnostic) string { return "" },
	}}, limit)
}

// open begins a call that involves the one server.
func (a *Account) open(kind Kind, paths []string) *Call {
	c := a.Open(kind, paths)
	a.Involve(c, 0)
	return c
}

// cutTo is a limit on a report's problems.
func cutTo(limit int) func(*messages.Report) {
	return func(r *messages.Report) {
		r.Diagnostics, r.Truncated = r.Diagnostics[:min(limit, r.Total)], r.Total > limit
	}
}
