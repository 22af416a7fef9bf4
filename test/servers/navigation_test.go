package servers_test

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// try asks a query. If the server lacks the action, it checks that the error says
// so, and reports false.
func (p *project) try(q messages.Query) (messages.Result, bool) {
	p.t.Helper()
	if !p.linter && !slices.Contains(p.lacks, q.Action) {
		return p.ask(q), true
	}
	result, err := p.session.Query(p.t.Context(), q)
	if code := kit.Code(err); code != messages.CodeUnsupported && (!p.linter || code != messages.CodeNoServer) {
		p.t.Errorf("%s gave %v and the error %.300v, want it refused", q.Action, result, err)
	}
	return result, false
}

func hasSymbol(result messages.Result, name string, at spot) bool {
	return slices.ContainsFunc(result.Symbols, func(s messages.Symbol) bool {
		return strings.Contains(s.Name, name) && s.Line == at.line && (s.Path == "" || s.Path == at.file)
	})
}

func navigation(p *project) {
	library, use := p.file("libnav"), p.callSite("nav")
	declaration := p.at(library, "Fnav")
	if result, ok := p.try(use.query(messages.Definition, "Fnav")); ok {
		p.wantLocations(result, declaration)
	}
	if result, ok := p.try(messages.Query{Action: messages.Symbols, Path: library}); ok {
		if !hasSymbol(result, "Fnav", declaration) || !hasSymbol(result, "Othernav", p.at(library, "Othernav")) {
			p.t.Errorf("symbols are missing from:\n%s", result)
		}
	}
	if result, ok := p.try(use.query(messages.Hover, "Fnav")); ok && !strings.Contains(result.Hover, "Fnav") {
		p.t.Errorf("hover gave %q", result.Hover)
	}
	for _, from := range []spot{use, declaration, {file: library}} {
		if result, ok := p.try(from.query(messages.References, "Fnav")); ok {
			p.wantLocations(result, declaration, use)
		}
	}
}

func extraActions(p *project) {
	declaration, use, extras := p.at(p.file("libact"), "Fact"), p.callSite("act"), p.file("extras")
	if result, ok := p.try(messages.Query{Action: messages.Search, Path: use.file, Symbol: "Fact"}); ok && !hasSymbol(result, "Fact", declaration) {
		p.t.Errorf("search did not find %s:\n%s", declaration, result)
	}
	if result, ok := p.try(declaration.query(messages.Callers, "Fact")); ok {
		p.wantLocations(result, use)
	}
	if result, ok := p.try(messages.Query{Action: messages.Callees, Path: use.file, Symbol: "Useact"}); ok {
		p.wantLocations(result, declaration)
	}
	p.writeText(extras, p.lang.extras)
	if result, ok := p.try(messages.Query{Action: messages.Implementation, Path: extras, Symbol: "Shape.Area"}); ok {
		if want := strings.Count(p.lang.extras[:strings.LastIndex(p.lang.extras, "Area")], "\n") + 1; !slices.ContainsFunc(result.Locations, func(l messages.Location) bool { return l.Line == want }) {
			p.t.Errorf("the implementation on line %d is not in:\n%s", want, result)
		}
	}
	byName(p)
}

// byName gives each action a name, and no file.
func byName(p *project) {
	library := p.file("libact")
	declaration, use := p.at(library, "Fact"), p.callSite("act")
	if result, ok := p.try(messages.Query{Action: messages.Definition, Symbol: "Fact"}); ok {
		p.wantLocations(result, declaration)
	}
	if result, ok := p.try(messages.Query{Action: messages.References, Symbol: "libact.Fact"}); ok {
		p.wantLocations(result, declaration, use)
	}
	if result, ok := p.try(messages.Query{Action: messages.Search, Symbol: "Square.Area"}); ok &&
		(len(result.Symbols) != 1 || !strings.Contains(result.Symbols[0].Signature, "Area(")) {
		p.t.Errorf("the search for Square.Area gave:\n%s", result)
	}
	if _, err := p.session.Query(p.t.Context(), messages.Query{Action: messages.Hover, Symbol: "Area"}); !p.linter {
		kit.Contains(p.t, fmt.Sprint(err), "2 declarations", "Shape.Area ("+p.file("extras"), "Square.Area (")
	}
	if result, ok := p.try(messages.Query{Action: messages.Symbols, Path: library}); ok {
		kit.Equal(p.t, "the declarations, without a or the sum", len(result.Symbols), 2)
		first := result.Symbols[0]
		header := strings.TrimRight(strings.Split(spell(p.lang.begin, "Fact", spell(p.lang.param, "a")), "\n")[0], " {:")
		last := declaration.line + strings.Count(p.lang.begin+p.lang.add+p.lang.end, "\n") - 1
		kit.Equal(p.t, "the first", fmt.Sprint(first.Signature, first.FirstLine, first.LastLine), fmt.Sprint(header, declaration.line, last))
	}
	if result, ok := p.try(use.query(messages.Read, "Fact")); ok {
		_, want, _ := strings.Cut(p.lang.text(mod("libact", fn("Fact", 1))), "\n\n\n")
		kit.Equal(p.t, "the source", result.Source.Text, strings.TrimSpace(want))
	}
	if result, ok := p.try(messages.Query{Action: messages.Read, Symbol: "Shape"}); ok {
		kit.Contains(p.t, result.Source.Text, p.lang.comment+" Shape has an area.\n", "Area(")
	}
	if result, ok := p.try(messages.Query{Action: messages.Read, Symbol: "Shape.Area"}); ok && strings.Contains(result.Source.Text, "four") {
		p.t.Errorf("an override was read for Shape.Area:\n%s", result)
	}
	if result, ok := p.try(messages.Query{Action: messages.Definition, Symbol: "Shape.Area"}); ok {
		p.wantLocations(result, p.at(p.file("extras"), "Area("))
	}
}

// nothingThere tries each action on every token of a file: keywords, comments,
// builtins, literals and punctuation. None may cost the server.
func nothingThere(p *project) {
	if p.linter {
		p.try(messages.Query{Action: messages.Hover, Path: p.file("nav"), Line: 1, Column: 1})
		return
	}
	file, text := p.file("nothing"), strings.Replace(p.lang.extras, "extras", "nothing", 1)+"\n"+p.lang.oddities
	p.writeText(file, text)
	for i, line := range strings.Split(strings.TrimSpace(text), "\n") {
		for column := range max(1, len(line)) {
			if column > 0 && (line[column] == ' ' || isLetter(line[column]) && isLetter(line[column-1])) {
				continue
			}
			for _, action := range []messages.Action{
				messages.Definition, messages.Hover, messages.References, messages.Implementation, messages.Callers, messages.Callees, messages.Read,
			} {
				q := messages.Query{Action: action, Path: file, Line: i + 1, Column: column + 1}
				// The users of the standard library's names take long to find.
				if slices.Contains(p.lacks, action) || p.lang == rust && strings.Contains(line, "four") && action != messages.Hover {
					continue
				}
				if _, err := p.session.Query(p.t.Context(), q); err != nil {
					p.t.Errorf("%+v: %.300v", q, err)
				}
			}
		}
	}
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func utf16Column(before string) int { return len(utf16.Encode([]rune(before))) + 1 }

// positions uses a file with a byte-order mark, CRLF, and an emoji on line 1.
func positions(p *project) {
	file, line := p.file("wide"), p.lang.wide
	declared, used := strings.Index(line, "Target"), strings.LastIndex(line, "Target")
	p.writeText(file, "\uFEFF"+line+"\r\n")
	if result, ok := p.try(messages.Query{Action: messages.References, Path: file, Line: 1, Column: utf16Column(line[:used])}); ok {
		var columns []int
		for _, l := range result.Locations {
			columns = append(columns, l.Column, l.EndColumn)
		}
		from, to := utf16Column(line[:declared]), utf16Column(line[:used])
		if want := []int{from, from + len("Target"), to, to + len("Target")}; !slices.Equal(columns, want) {
			p.t.Errorf("references span the columns %v, want %v", columns, want)
		}
	}
	for i, start := range []string{"\uFEFF", "\uFEFF" + p.lang.comment + " 😀\r\n\r\n"} {
		p.writeText(file, start+line[:used]+"Absent"+line[used+len("Target"):]+"\r\n")
		list := p.problems(file)
		if !slices.ContainsFunc(list, func(d messages.Diagnostic) bool { return d.Line == 2*i+1 && d.Column == utf16Column(line[:used]) }) {
			p.t.Errorf("no problem at %d:%d in %+v", 2*i+1, utf16Column(line[:used]), list)
		}
	}
}
