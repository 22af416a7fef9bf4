package repair

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tool/outline"
	"github.com/lspfleet/lspfleet/messages"
)

// This file finds the declarations that errors lead back to: of those that the session has changed, the
// ones whose names an error's message has, or else its code.

const (
	// maxChanged bounds the declarations of a report, and maxCauses those of one error.
	maxChanged = 6
	maxCauses  = 3
	// declarationChars bounds the text of one.
	declarationChars = 300
	// maxSearched bounds the changed files in which the errors' names are looked for, and maxCompared
	// those whose declarations are compared.
	maxSearched = 256
	maxCompared = 32
)

// causes lists the declarations behind some errors, each once.
func (m *Material) causes(sites []*site) []messages.Declaration {
	var all []clues
	var names []string
	for _, s := range sites {
		c := cluesOf(s)
		all = append(all, c)
		names = append(names, c.surest()...)
	}
	slices.Sort(names)
	changes := m.changedDeclarations(slices.Compact(names))

	var found []messages.Declaration
	for _, c := range all {
		causes := c.causesAmong(changes)
		if causes == nil && !m.hasChanged(c.Path) {
			causes = m.onlySuspects(changes)
		}
		for _, cause := range causes[:min(len(causes), maxCauses)] {
			d := cause.Declaration
			d.Text = plain.Line(d.Text, declarationChars)
			d.Container = strings.Clone(plain.Line(d.Container, lineChars))
			showsIt := func(s *site) bool { return s.Path == d.Path && s.Line == d.Line }
			isShown := slices.Contains(found, d) || slices.ContainsFunc(sites, showsIt)
			if len(found) < maxChanged && !isShown && m.mayShow(d.Path) {
				found = append(found, d)
			}
		}
	}
	return found
}

// mayShow reports whether a file may be read, or is gone from a path that could be.
func (m *Material) mayShow(path string) bool {
	f, err := m.Workspace.Load(path)
	return err == nil && f.Path == path || errors.Is(err, fs.ErrNotExist)
}

// clues are the words by which an error may name its cause.
type clues struct {
	*site
	// said are those of its message, and written those of its statement.
	said, written []string
	// statement has the numbers of its own line, and of those that it is indented below.
	statement []int
	isQuoted  bool
}

var quoted = lazy.Regexp("\\B'[^'\\n]+'|\"[^\"\\n]+\"|`[^`\\n]+`")

const (
	// maxOuterLines is how far outwards a statement is followed, and maxLinesUp how far upwards.
	maxOuterLines = 2
	maxLinesUp    = 30
	// maxClueBytes bounds the part of a line or a message that is read.
	maxClueBytes = 1000
)

func cluesOf(s *site) clues {
	// A message that quotes names has only prose outside the quotes.
	quotes := quoted.FindAllString(s.Message, -1)
	c := clues{site: s, said: words(s.Message), written: words(s.SourceLine), statement: []int{s.Line}, isQuoted: quotes != nil}
	if c.isQuoted {
		c.said = words(strings.Join(quotes, " "))
	}
	// A wrong argument may lie some lines below the name of what is called.
	indent := indentOf(s.lines.Line(s.Line - 1))
	for n := s.Line - 1; n > max(0, s.Line-maxLinesUp) && len(c.statement) <= maxOuterLines; n-- {
		line := s.lines.Line(n - 1)
		if strings.TrimSpace(line) != "" && indentOf(line) < indent {
			indent = indentOf(line)
			c.statement = append(c.statement, n)
			c.written = append(c.written, words(line)...)
		}
	}
	return c
}

func words(text string) []string {
	return strings.FieldsFunc(text[:min(len(text), maxClueBytes)], func(r rune) bool { return !position.IsWord(r) })
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// surest are the words that are surely names: those in quotes, or in both the message and the code. If there are none, the code's must do.
func (c clues) surest() []string {
	if c.isQuoted {
		return c.said
	}
	shared := slices.DeleteFunc(slices.Clone(c.said), func(word string) bool { return !slices.Contains(c.written, word) })
	if len(shared) == 0 {
		return words(c.SourceLine)
	}
	return shared
}

// causesAmong returns the changes that the best kind of clue points to, or nil.
func (c clues) causesAmong(changes []outline.Change) []outline.Change {
	among := func(list []string, names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(list, name) })
	}
	var named, used, members []outline.Change
	for _, change := range changes {
		isAdded := change.Change == messages.DeclarationAdded
		isHere := change.Path == c.Path
		switch {
		case isHere && change.Line == c.Line:
			// The error's own line shows it.
		case among(c.said, change.Name, change.Replaces):
			named = append(named, change)
			c.isExplained = c.isExplained || !isAdded
		case isHere && (isAdded || slices.Contains(c.statement, change.Line)):
			// The error merely lies in it, or near what was written with it.
		case change.IsListed && !isHere:
			// Two files that import the same name have nothing to do with each other.
		case among(c.written, change.Name, change.Replaces):
			used = append(used, change)
		case among(c.said, change.Container) || among(c.written, change.Container):
			members = append(members, change)
		}
	}
	if named != nil {
		return named
	}
	if used != nil {
		return used
	}
	return members
}

// onlySuspects is for an error that names no change, in a file that the session has not touched. Some
// change has caused it all the same, as a new type of result does. If there are few, it lists them.
func (m *Material) onlySuspects(changes []outline.Change) []outline.Change {
	suspects := slices.DeleteFunc(slices.Clone(changes), func(c outline.Change) bool {
		return c.Change == messages.DeclarationAdded || len(m.Written) > 0 && !slices.Contains(m.Written, c.Path)
	})
	if len(suspects) > maxCauses {
		return nil
	}
	return suspects
}

// changedPaths lists the files that the session has changed, the written ones first.
func (m *Material) changedPaths() []string {
	var paths []string
	for _, change := range m.Changes {
		if change.Differs() {
			paths = append(paths, change.Path)
		}
	}
	if m.Case != nil {
		paths = append(paths, m.Case.Changed...)
	}
	slices.Sort(paths)
	var written, others []string
	for _, path := range slices.Compact(paths) {
		if slices.Contains(m.Written, path) {
			written = append(written, path)
		} else {
			others = append(others, path)
		}
	}
	return append(written, others...)
}

func (m *Material) hasChanged(path string) bool {
	for _, change := range m.Changes {
		if change.Path == path && change.Differs() {
			return true
		}
	}
	return m.Case != nil && slices.Contains(m.Case.Changed, path)
}

// texts returns a changed file's text before the session's changes, and now. Both are empty if either is unknown.
func (m *Material) texts(path string) (before, after string) {
	for _, change := range m.Changes {
		if change.Path == path && change.Differs() && change.Start.IsKnown() && change.Latest.IsKnown() {
			before, _ = change.Start.Content()
			after, _ = change.Latest.Content()
			return before, after
		}
	}
	if m.Case == nil {
		return "", ""
	}
	return m.Case.Baseline.Text(path), m.Case.Present.Text(path)
}

// changedDeclarations compares the written files, and those of the other changed files that have one of some names.
func (m *Material) changedDeclarations(names []string) []outline.Change {
	paths := m.changedPaths()
	var changes []outline.Change
	compared := 0
	for _, path := range paths[:min(len(paths), maxSearched)] {
		before, after := m.texts(path)
		isIn := func(name string) bool {
			return position.FindWord(after, name) >= 0 || position.FindWord(before, name) >= 0
		}
		isSubject := len(m.Written) == 0 && len(paths) <= maxCompared || len(m.Written) <= maxCompared && slices.Contains(m.Written, path)
		if !isSubject && !slices.ContainsFunc(names, isIn) {
			continue
		}
		changes = append(changes, outline.Changes(path, before, after)...)
		compared++
		if compared == maxCompared {
			break
		}
	}
	return changes
}
