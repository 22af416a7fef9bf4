package servers_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/bare"
	"github.com/lspfleet/lspfleet/test/kit"
)

// This benchmark holds a server's peak memory against that of the bare client's. It edits files
// of a checkout, and puts them back. With no flags, the project is a copy of cobra.
var (
	memoryRoot   = flag.String("memory-root", "", "a Git checkout with its packages installed")
	memoryServer = flag.String("memory-server", "gopls", "the preset of its server")
	memoryFiles  = flag.String("memory-files", "*.go", "a Git pathspec for the files to edit")
	memoryCount  = flag.Int("memory-count", 20, "how many of those to edit")
	memoryUsed   = flag.String("memory-used", "args.go:func NoArgs", "a file, and a declaration in it up to its name, which is renamed")
)

// declarations has a sound line for each kind of file, with %d for a number.
var declarations = map[string]string{".go": "func benchmark%d() {}", ".ts": "export const benchmark%d = 1;", ".py": "benchmark%d = 1"}

// A memoryEdit is a new text for a file.
type memoryEdit struct {
	file, before, text string
	// isChecked says that the server takes the file. broken are the others in which the rename made
	// errors, and dependents counts those that the engine checked.
	isChecked  bool
	broken     []string
	dependents int
}

// memoryEdits adds a line to files from all over a project, and then renames a declaration and renames it back.
func memoryEdits(b *testing.B, root string) (edits []memoryEdit, restore func()) {
	originals := map[string]string{}
	read := func(file string) string {
		text, err := os.ReadFile(filepath.Join(root, file))
		kit.Check(b, err)
		originals[file] = string(text)
		return string(text)
	}
	listing, err := exec.Command("git", "-C", root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", *memoryFiles).Output()
	kit.Check(b, err)
	files := strings.FieldsFunc(string(listing), func(r rune) bool { return r == 0 })
	count := min(*memoryCount, len(files))
	for i := range count {
		file := files[i*len(files)/count]
		line := fmt.Sprintf(declarations[filepath.Ext(file)], i)
		text := read(file)
		edits = append(edits, memoryEdit{file: file, before: text, text: text + "\n" + line + "\n"})
	}
	file, declaration, _ := strings.Cut(*memoryUsed, ":")
	text := read(file)
	renamed := strings.Replace(text, declaration, declaration+"Renamed", 1)
	edits = append(edits, memoryEdit{file: file, before: text, text: renamed}, memoryEdit{file: file, before: renamed, text: text})
	return edits, func() {
		for file, text := range originals {
			kit.Write(b, root, file, text)
		}
	}
}

// ourPeak has the default limits on memory, and the project's checker behind the server. It fills in the edits.
func ourPeak(p *project, edits []memoryEdit) float64 {
	server := p.config(p.t)
	server.Checker = ""
	limits := lspfleet.Limits{TimeoutSeconds: 300, WriteWaitSeconds: 300, MaxDiagnostics: 10_000, MaxOutputBytes: 1 << 24}
	p.engine = kit.Engine(p.t, lspfleet.Config{Servers: []lspfleet.ServerConfig{server}, Limits: limits})
	p.session = kit.Session(p.t, p.engine, p.root)
	peak := kit.WatchMemory(func() (pids []int) {
		for _, live := range p.engine.Load().Servers {
			if !live.Checker {
				pids = append(pids, kit.Children(live.PID)...) // the first process is the sandbox's own
			}
		}
		return pids
	})
	defer peak()
	var broken []string
	for i, edit := range edits {
		report := p.writeText(edit.file, edit.text)
		if testing.Verbose() {
			p.t.Logf("%s: %d MB, dependents %+v", edit.file, p.engine.Load().MemoryBytes>>20, report.Dependents)
		}
		for _, d := range report.Diagnostics {
			if i == len(edits)-2 && d.Path != edit.file && !slices.Contains(broken, d.Path) {
				broken = append(broken, d.Path)
			}
		}
		edits[i].isChecked = report.Files[0].Status == messages.Checked
		edits[i].broken = broken
		if report.Dependents != nil {
			edits[i].dependents = report.Dependents.Checked
		}
	}
	if broken == nil {
		p.t.Fatal("the rename broke no other file; choose another -memory-used")
	}
	p.wantStarts(1)
	size := peak()
	kit.Check(p.t, p.engine.Close())
	return size
}

// onlyBroken knows beforehand which files an edit breaks, as no real client can.
func onlyBroken(edit memoryEdit) []string { return edit.broken }

// dependentsIn gives the files that can see an edit, as many as the engine checked.
func dependentsIn(p *project) func(memoryEdit) []string {
	_, s, install := command(p)
	files, err := workspace.Open(p.root, workspace.Policy{MaxFileBytes: s.Limits.MaxDocumentBytes})
	kit.Check(p.t, err)
	graph := imports.New(files, s.Limits.MaxWorkspaceEntries, lang.Stores())
	server := imports.Server{Language: lang.Imports(s.Imports), Handles: s.Handles, Build: imports.Build{Env: install.Env}}
	return func(edit memoryEdit) []string {
		change := imports.Edit{Path: edit.file, Before: imports.Known(edit.before), After: imports.Known(edit.text)}
		reach, err := graph.Reach(p.t.Context(), server, []imports.Edit{change})
		kit.Check(p.t, err)
		all := slices.Concat(reach.Likely, reach.Rest)
		return all[:min(len(all), edit.dependents)]
	}
}

// barePeak pulls each edited file, and some others.
func barePeak(p *project, edits []memoryEdit, others func(memoryEdit) []string) float64 {
	cmd, s, install := command(p)
	client := bare.Start(p.t, cmd, p.root, install.Options, install.Settings, *s.DynamicRegistration)
	peak := kit.WatchMemory(func() []int { return []int{cmd.Process.Pid} })
	defer peak()
	own := lang.Quirks(s.Server).Pull
	isOpen := map[string]bool{}
	for _, edit := range edits {
		kit.Write(p.t, p.root, edit.file, edit.text)
		if !edit.isChecked {
			continue
		}
		if isOpen[edit.file] {
			client.Change(lsp.URI(filepath.Join(p.root, edit.file)), edit.text)
		}
		// One at a time: the bare client reads nothing while it writes, so a server's answers could fill the pipe.
		for _, file := range slices.Concat([]string{edit.file}, others(edit)) {
			uri := lsp.URI(filepath.Join(p.root, file))
			if !isOpen[file] {
				text, err := os.ReadFile(filepath.Join(p.root, file))
				kit.Check(p.t, err)
				client.Open(uri, s.Language(file), string(text))
				isOpen[file] = true
			}
			if own == nil {
				client.Await(client.Send("textDocument/diagnostic", lsp.DocumentParams{TextDocument: lsp.Document{URI: uri}}))
				continue
			}
			for _, request := range own.Requests(uri) {
				client.Await(client.Send(request.Method, request.Params))
			}
		}
	}
	return peak()
}

// The server must start only once. least is a bare client that checks no file in vain.
// All three servers begin with empty caches.
func BenchmarkPeakMemory(b *testing.B) {
	root := *memoryRoot
	if root == "" {
		root = kit.Cobra(b)
		kit.Check(b, exec.Command("git", "init", "-q", root).Run())
	}
	edits, restore := memoryEdits(b, root)
	defer restore()
	p := &project{server: named(*memoryServer), t: b, root: root}
	var oursMB, bareMB, leastMB float64
	for b.Loop() {
		oursMB = ourPeak(p, edits)
		restore()
		bareMB = barePeak(p, edits, dependentsIn(p))
		restore()
		leastMB = barePeak(p, edits, onlyBroken)
		restore()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(oursMB, "ours-MB")
	b.ReportMetric(bareMB, "bare-MB")
	b.ReportMetric(leastMB, "least-MB")
	b.ReportMetric(oursMB/bareMB, "ours/bare")
	b.ReportMetric(oursMB/leastMB, "ours/least")
}
