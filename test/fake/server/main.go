// Server is the scripted language server that package fake describes.
package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"github.com/lspfleet/lspfleet/framing"
	"github.com/lspfleet/lspfleet/test/fake/script"
)

type server struct {
	script.Script
	// id tells this process from every other.
	id string
	// root is the workspace, and rootPath the same as a URI has it.
	root, rootPath string

	writing sync.Mutex

	mu      sync.Mutex
	disk    map[string]string
	open    map[string]*document
	loading bool
	// history has a line for each message received.
	history []string
	asked   map[string]chan *framing.Message
	counts  map[string]int
	ballast [][]byte
	brood   []*exec.Cmd
}

type document struct {
	text    string
	version int
	clean   bool
	last    []diagnostic
}

type params struct {
	RootURI      string `json:"rootUri"`
	TextDocument struct {
		URI, Text, LanguageID string
		Version               int
	}
	ContentChanges []struct{ Text string }
	Changes        []struct {
		URI  string
		Type int
	}
	Position *position
	Query    string
	// Identifier names the provider that a pull is for.
	Identifier string
}

func main() {
	s := &server{
		id:     fmt.Sprintf("%016x", rand.Uint64()),
		open:   map[string]*document{},
		asked:  map[string]chan *framing.Message{},
		counts: map[string]int{},
	}
	must(json.Unmarshal([]byte(os.Args[1]), &s.Script))
	endLife := showLife(s.Tag)
	defer endLife()
	if len(os.Args) > 2 && os.Args[2] == "check" {
		s.check()
	} else if len(os.Args) > 2 {
		sleepForever()
	}
	go sleepForever() // so that the runtime does not end a server that is deaf
	fmt.Print(s.Banner)
	frames := framing.NewReader(os.Stdin, 8<<10, 1<<30)
	for {
		m, err := frames.Read()
		if err != nil {
			// Real servers outlive their input, so the engine cannot rely on it.
			sleepForever()
		}
		s.handle(m)
	}
}

func (s *server) handle(m *framing.Message) {
	var p params
	_ = json.Unmarshal(m.Params, &p) // some messages have none
	path := s.path(p.TextDocument.URI)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.record(m.Method, path, p)
	switch m.Method {
	case "":
		if waiting := s.asked[string(m.ID)]; waiting != nil {
			waiting <- m
		}
	case "initialize":
		s.rootPath = "/" + s.path(p.RootURI)
		s.root = systemPath(s.rootPath)
		s.disk = readTree(s.root)
		go s.initialize(m)
	case "initialized":
		if s.Mode == script.Registered {
			go s.ask("client/registerCapability", `{"registrations":[{"id":"1","method":"textDocument/diagnostic"}]}`)
		}
	case "textDocument/didOpen":
		s.open[path] = &document{text: p.TextDocument.Text, version: p.TextDocument.Version}
		s.push(path)
	case "textDocument/didChange":
		s.open[path].text = p.ContentChanges[0].Text
		s.open[path].version = p.TextDocument.Version
		s.push(path)
	case "textDocument/didClose":
		delete(s.open, path)
		s.notify("textDocument/publishDiagnostics", published{URI: s.uri(path), Diagnostics: []diagnostic{}})
	case "workspace/didChangeWatchedFiles":
		for _, c := range p.Changes {
			s.reload(s.path(c.URI), c.Type)
		}
	case "shutdown":
		go s.script(m, s.OnShutdown, "null")
	case "exit":
		os.Exit(0)
	default:
		if m.ID != nil {
			s.request(m, path, p)
		}
	}
}

// maxHistory keeps a long benchmark from growing the fake.
const maxHistory = 10_000

func (s *server) record(method, path string, p params) {
	if method == "" || len(s.history) >= maxHistory {
		return
	}
	words := []string{method[strings.LastIndex(method, "/")+1:], path, p.TextDocument.LanguageID}
	if p.TextDocument.Version != 0 {
		words = append(words, "v"+strconv.Itoa(p.TextDocument.Version))
	}
	for _, c := range p.Changes {
		words = append(words, []string{1: "created", "changed", "deleted"}[c.Type], s.path(c.URI))
	}
	words = strings.Fields(strings.Join(words, " ")) // drops the empty ones
	s.history = append(s.history, strings.Join(words, " "))
}

func (s *server) initialize(m *framing.Message) {
	capabilities := s.Capabilities
	if capabilities == "" {
		capabilities = `{"textDocumentSync":1,"hoverProvider":true,"definitionProvider":true,"referencesProvider":{},` +
			`"documentSymbolProvider":true,"workspaceSymbolProvider":true,"diagnosticProvider":` + strconv.FormatBool(s.Mode == script.Pull) + `}`
	}
	if s.Loading != "" {
		s.mu.Lock()
		s.loading = true
		s.mu.Unlock()
		go s.finishLoading()
	}
	s.script(m, s.OnStart, `{"capabilities":`+capabilities+`}`)
}

// script answers m with a result, after a command that may not let it.
func (s *server) script(m *framing.Message, command, result string) {
	if _, answered := s.run(m, command); !answered {
		s.write(framing.Message{ID: m.ID, Result: []byte(result)})
	}
}

func (s *server) finishLoading() {
	s.awaitGate(s.Loading)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loading = false
	s.write(framing.Message{Method: "$/progress", Params: []byte(`{"token":"load","value":{"kind":"end"}}`)})
}

// announceLoading begins the progress late, just ahead of the first empty answer.
func (s *server) announceLoading() {
	s.counts["loading"]++
	if s.counts["loading"] == 1 {
		s.write(framing.Message{Method: "$/progress", Params: []byte(`{"token":"load","value":{"kind":"begin","title":"loading"}}`)})
		mark("loading")
	}
}

func (s *server) write(m framing.Message) { s.print(string(framing.Append(nil, &m))) }

func (s *server) print(text string) {
	s.writing.Lock()
	defer s.writing.Unlock()
	fmt.Print(text)
}

func (s *server) notify(method string, p published) {
	s.write(framing.Message{Method: method, Params: encode(p)})
}

// ask sends the client a request, and describes its answer.
func (s *server) ask(method, params string) string {
	s.mu.Lock()
	id := strconv.Quote(fmt.Sprint("q", len(s.asked)))
	answer := make(chan *framing.Message, 1)
	s.asked[id] = answer
	s.mu.Unlock()
	s.write(framing.Message{ID: []byte(id), Method: method, Params: []byte(params)})
	m := <-answer
	if m.Error != nil {
		return fmt.Sprint("error ", m.Error.Code)
	}
	return string(m.Result)
}

// path is relative to the root, once that is known.
func (s *server) path(uri string) string {
	u, err := url.Parse(uri)
	must(err)
	return strings.TrimPrefix(u.Path, s.rootPath+"/")
}

// uri encodes a path otherwise than the engine does: every byte of it.
func (s *server) uri(path string) string {
	encoded := "file://" + s.rootPath + "/"
	for _, c := range []byte(path) {
		encoded += fmt.Sprintf("%%%02x", c)
	}
	return strings.ReplaceAll(encoded, "%2f", "/")
}

func encode[T any](value T) json.RawMessage {
	data, err := json.Marshal(value)
	must(err)
	return data
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
