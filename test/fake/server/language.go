package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/lspfleet/lspfleet/framing"
	"github.com/lspfleet/lspfleet/test/fake/script"
)

// This file is the toy language that package fake describes: how it is parsed, which problems it has,
// and how questions about it are answered.

type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type span struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

type location struct {
	URI   string `json:"uri"`
	Range span   `json:"range"`
}

type diagnostic struct {
	Range    span   `json:"range"`
	Severity int    `json:"severity"`
	Source   string `json:"source,omitempty"`
	Message  string `json:"message"`
	Code     string `json:"code,omitempty"`
}

type published struct {
	URI         string       `json:"uri"`
	Version     int          `json:"version,omitempty"`
	Diagnostics []diagnostic `json:"diagnostics"`
}

type symbol struct {
	Name      string    `json:"name"`
	Kind      int       `json:"kind"`
	Range     *span     `json:"range,omitempty"`
	Selection *span     `json:"selectionRange,omitempty"`
	Location  *location `json:"location,omitempty"`
}

// A statement is one line. What stands before a semicolon is ignored, so that
// a test can put any text ahead of it.
type statement struct {
	verb, name, rest string
	// at is where the name is.
	at span
}

func parse(text string) (statements []statement) {
	for n, line := range strings.Split(text, "\n") {
		code := strings.TrimSpace(line)
		if before, after, ok := strings.Cut(code, "; "); ok && !strings.HasPrefix(before, "do ") {
			code = after
		}
		var st statement
		st.verb, st.rest, _ = strings.Cut(code, " ")
		st.name, _, _ = strings.Cut(st.rest, " ")
		restOffset := strings.LastIndex(strings.TrimRight(line, " \t\r"), st.rest)
		column := width(line[:restOffset])
		st.at = span{position{n, column}, position{n, column + width(st.name)}}
		statements = append(statements, st)
	}
	return statements
}

func width(s string) int { return len(utf16.Encode([]rune(s))) }

func readTree(root string) map[string]string {
	files := map[string]string{}
	must(filepath.WalkDir(root, func(path string, e fs.DirEntry, err error) error {
		if err == nil && e.Type().IsRegular() && filepath.Ext(path) == ".fk" {
			text, _ := os.ReadFile(path)
			files[filepath.ToSlash(path[len(root)+1:])] = string(text)
		}
		return nil
	}))
	return files
}

// reload heeds an event only if it is of the right type.
func (s *server) reload(path string, event int) {
	const created, deleted = 1, 3
	abs := filepath.Join(s.root, path)
	info, err := os.Lstat(abs)
	if event == deleted || err != nil || !info.Mode().IsRegular() {
		delete(s.disk, path)
		return
	}
	_, known := s.disk[path]
	text, err := os.ReadFile(abs)
	if err == nil && (known || event == created) {
		s.disk[path] = string(text)
	}
}

func (s *server) text(path string) (string, bool) {
	if d := s.open[path]; d != nil {
		return d.text, true
	}
	text, ok := s.disk[path]
	return text, ok
}

// each visits the statements, in every file, that have a verb and name.
func (s *server) each(verb, name string, visit func(path string, st statement)) {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(s.disk)), maps.Keys(s.open))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if text, _ := s.text(path); strings.Contains(text, verb+" "+name) {
			for _, st := range parse(text) {
				if st.verb == verb && st.name == name {
					visit(path, st)
				}
			}
		}
	}
}

// diagnose returns a file's problems, and the command to run before they are sent.
func (s *server) diagnose(path string) (list []diagnostic, command string) {
	list = []diagnostic{}
	if s.loading {
		s.announceLoading()
	}
	// Like pyright, it finds nothing in a file that is closed.
	if s.loading || s.open[path] == nil {
		return list, ""
	}
	for _, st := range parse(s.open[path].text) {
		add := func(severity int, message string) {
			message, code, _ := strings.Cut(message, " code:")
			list = append(list, diagnostic{st.at, severity, s.Source, message, code})
		}
		switch st.verb {
		case "error", "warning", "hint":
			add(map[string]int{"error": 1, "warning": 2, "hint": 4}[st.verb], st.rest)
		case ")]}":
			if !s.Blind {
				add(1, "syntax error")
			}
		case "errors":
			for i := range number(st.name) {
				add(1, fmt.Sprint("problem ", i, st.rest[len(st.name):]))
			}
		case "import":
			if _, ok := s.text(st.name); !ok {
				add(1, "cannot import "+st.name)
			}
		case "call":
			found := false
			s.each("func", st.name, func(_ string, f statement) { found = found || f.rest == st.rest+" {" })
			if !found {
				add(1, "no func "+st.rest)
			}
		case "check":
			command = st.rest
		}
	}
	return list, command
}

func (s *server) push(path string) {
	if s.Mode != script.Push && s.Mode != script.Unversioned {
		return
	}
	d := s.open[path]
	list, command := s.diagnose(path)
	p := published{URI: s.uri(path), Diagnostics: list}
	if s.Mode == script.Push {
		p.Version = d.version
	}
	staysClean := d.clean && len(list) == 0
	unchanged := slices.Equal(d.last, list)
	d.last = list
	d.clean = len(list) == 0
	switch {
	case s.Quiet && staysClean, s.Terse && unchanged:
		// It pushes nothing.
	case command == "":
		s.notify("textDocument/publishDiagnostics", p)
	default:
		go func() {
			s.run(nil, command)
			s.notify("textDocument/publishDiagnostics", p)
		}()
	}
}

// request answers a question, at once unless a command is to run first.
func (s *server) request(m *framing.Message, path string, p params) {
	result, command := s.answer(m.Method, path, p)
	switch {
	case command == "":
		s.write(framing.Message{ID: m.ID, Result: result})
	case m.Method == "textDocument/hover":
		go func() {
			if output, answered := s.run(m, command); !answered {
				s.write(framing.Message{ID: m.ID, Result: hover(output)})
			}
		}()
	default:
		go s.script(m, command, string(result))
	}
}

func hover(text string) []byte { return []byte(`{"contents":` + string(encode(text)) + `}`) }

func (s *server) answer(method, path string, p params) (result []byte, command string) {
	text, _ := s.text(path)
	var here statement
	if p.Position != nil {
		line := strings.SplitN(text, "\n", p.Position.Line+2)[p.Position.Line]
		here = parse(line)[0]
	}
	if here.verb == "do" {
		command = here.rest
	}
	found := []location{}
	collect := func(path string, st statement) { found = append(found, location{s.uri(path), st.at}) }
	switch method {
	case "textDocument/diagnostic":
		if s.Terse {
			return []byte(`{"kind":"full","items":[]}`), ""
		}
		list, command := s.diagnose(path)
		// A provider with a name reports the problems whose messages start with it.
		list = slices.DeleteFunc(list, func(d diagnostic) bool { return !strings.HasPrefix(d.Message, p.Identifier) })
		return []byte(`{"kind":"full","items":` + string(encode(list)) + `}`), command
	case "textDocument/hover":
		return hover(fmt.Sprintf("%s at %d", here.rest, p.Position.Character)), command
	case "textDocument/codeAction":
		return []byte("[]"), s.OnFix
	case "textDocument/documentSymbol":
		return symbols(parse(text))
	case "workspace/symbol":
		matches := []symbol{}
		s.each("func", p.Query, func(path string, st statement) {
			matches = append(matches, symbol{Name: st.name, Kind: 12, Location: &location{s.uri(path), st.at}})
		})
		return encode(matches), ""
	case "textDocument/references":
		s.each("call", here.name, collect)
	}
	s.each("func", here.name, collect)
	if s.loading {
		s.announceLoading()
		found = nil
	}
	return encode(found), command
}

func symbols(statements []statement) (result []byte, command string) {
	list := []symbol{}
	for i, st := range statements {
		if st.verb == "symbols" {
			command = st.rest
		}
		if st.verb == "func" {
			length := slices.IndexFunc(statements[i:], func(st statement) bool { return st.verb == "}" })
			end := i + max(0, length)
			list = append(list, symbol{Name: st.name, Kind: 12, Selection: &st.at, Range: &span{position{i, 0}, position{end, 1}}})
		}
	}
	return encode(list), command
}

func number(s string) int {
	n, err := strconv.Atoi(s)
	must(err)
	return n
}
