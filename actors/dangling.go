package actors

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is the strategy misses_unresolved, for a server that has no diagnostic
// for a path such as a::b that leads nowhere.

var word = lazy.Regexp(`\w+`)

// maxDangling bounds the names in one file that are checked to resolve.
const maxDangling = 32

// addDangling adds an error for each path that has no definition, and names
// something that the session has taken out of a file.
func (t *task) addDangling(d *diagnosis, changes []account.Change) error {
	if !*t.Server.MissesUnresolved || d.file == nil || !t.Server.Handles(d.path) {
		return nil
	}
	text, lines, asked := d.file.Text, position.NewMapper(d.file.Text), 0
	removed := map[string]bool{}
	for _, m := range word.FindAllStringIndex(text, -1) {
		start, end := m[0], m[1]
		if !strings.HasSuffix(text[:start], "::") && !strings.HasPrefix(text[end:], "::") {
			continue
		}
		name := text[start:end]
		if _, ok := removed[name]; !ok {
			removed[name] = slices.ContainsFunc(changes, func(c account.Change) bool { return removes(c, name) })
		}
		if !removed[name] {
			continue
		}
		span := lsp.Range{Start: lines.Position(start), End: lines.Position(end)}
		at := position.Range(span)
		if strings.Contains(text[strings.LastIndexByte(text[:start], '\n')+1:start], "//") ||
			slices.ContainsFunc(d.list, func(p messages.Diagnostic) bool { return p.Line == at.Line && p.Severity == messages.SeverityError }) {
			continue
		}
		if asked++; asked > maxDangling {
			break
		}
		targets, _, err := await(t, t.send("textDocument/definition", about(d.file, &span.Start)), true, lsp.DecodeLocations)
		if err != nil {
			return err
		}
		if len(targets) == 0 {
			d.list = render.Sorted(append(d.list, messages.Diagnostic{
				Path: d.path, Range: at, Severity: messages.SeverityError, Source: "lspfleet", Code: "unresolved",
				Message: "this name resolved before the write, and no longer does",
			}))
		}
	}
	return nil
}

// removes reports whether a change has taken a line with some name out of its file.
func removes(c account.Change, name string) bool {
	start, _ := c.Start.Content()
	latest, exists := c.Latest.Content()
	if !exists && importName(c.Path) == name {
		return true
	}
	for line := range strings.Lines(start) {
		if position.FindWord(line, name) >= 0 && !strings.Contains(latest, strings.TrimSpace(line)) {
			return true
		}
	}
	return false
}
