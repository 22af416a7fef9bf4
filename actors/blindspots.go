package actors

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/messages"
)

// blindSpots says where a server's word on one file falls short of the compiler's.
// With gaps, a whole kind of error goes unseen, and the report is not complete.
// With doubts, the two may only differ now and then.
func (t *task) blindSpots(d *diagnosis) (gaps, doubts []string) {
	if d.file == nil || !t.Server.Handles(d.path) {
		return nil, nil
	}
	switch t.Server.Imports {
	case config.ImportsC:
		return t.clangGaps(d), nil
	case config.ImportsTypeScript:
		return t.projectGaps(d.path)
	}
	return nil, nil
}

var includeLine = lazy.Regexp(`(?m)^\s*#\s*include\b`)

// clangGaps takes Clang's word that it gave up out of the diagnostics: it is no
// error in the file.
func (t *task) clangGaps(d *diagnosis) (gaps []string) {
	if i := slices.IndexFunc(d.list, func(p messages.Diagnostic) bool { return p.Code == "fatal_too_many_errors" }); i >= 0 {
		d.list = slices.Delete(d.list, i, i+1)
		gaps = append(gaps, fmt.Sprintf("%s stops at a file's 20th error; add -ferror-limit=0 to the project's flags", t.Server.Name))
	}
	// It skips the bodies of the functions in the headers at the top of a file.
	if t.Server.Language(d.path) == "cpp" && includeLine.MatchString(d.file.Text) {
		gaps = append(gaps, fmt.Sprintf("%s misses the errors of instantiating a template function from a header; run a build for those", t.Server.Name))
	}
	return gaps
}

// projectGaps is for a file in several projects. A server answers for the first.
func (t *task) projectGaps(path string) (gaps, doubts []string) {
	read := func(path string) string {
		text, _ := imports.TextOf(t.Workspace.Read(path)).Content()
		return text
	}
	for _, o := range t.overlaps.Of(path, read) {
		note := fmt.Sprintf("files that are in both %s and %s are checked only with the first", plain.Path(o.First), plain.Path(o.Other))
		if o.Options == nil {
			doubts = append(doubts, note+", which is at least as strict")
		} else {
			gaps = append(gaps, note+"; run tsc --build for what the second's "+strings.Join(o.Options, ", ")+" would find")
		}
	}
	return gaps, doubts
}
