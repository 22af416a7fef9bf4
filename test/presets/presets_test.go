// Package presets_test proves each preset on its real server, in the sandbox, with
// one suite and a small sample project for each.
package presets_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/preset"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

var (
	edits    = flag.Int("edits", 3, "how many seeded edits each preset gets")
	seed     = flag.Uint64("seed", 1, "the seed of those edits")
	patience = flag.Int("patience", 240, "the seconds that a server has for each answer")
)

func TestMain(m *testing.M) {
	pinned := []string{filepath.Join(kit.ToolsDir(), "bin"), filepath.Join(npmPackages, ".bin"), filepath.Join(kit.ToolsDir(), "languages", "bin")}
	_ = os.Setenv("PATH", strings.Join(append(pinned, os.Getenv("PATH")), string(filepath.ListSeparator)))
	goleak.VerifyTestMain(m)
}

func TestPreset(t *testing.T) {
	kit.Slow(t)
	for _, p := range lspfleet.Presets() {
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			// The first thing that a cold server is asked about is broken.
			r := start(t, p, state{fault: 1})
			r.anOldErrorIsNotNew()
			r.aCleanFileIsClean()
			r.aPlantedErrorIsFoundAndItsCureSeen()
			if r.User != "" {
				r.aBrokenUserIsReported()
				r.aDeletionIsReported()
			}
			if !p.DiagnosticsOnly {
				r.navigationWorks()
			}
			r.seededEditsAreEachSeen()
			if r.Lacking != nil {
				r.aMissingDependencyIsUnresolved()
			}
			r.nothingIsLeft()
		})
	}
}

// A run is one server on its sample.
type run struct {
	*testing.T
	*sample
	dir, scratch string
	engine       *lspfleet.Engine
	session      *lspfleet.Session
	now          state
	// restarts says that a new or deleted file takes a new server.
	restarts bool
}

func start(t *testing.T, p lspfleet.Preset, at state) *run {
	r := &run{T: t, sample: readSample(t, p.Name), scratch: t.TempDir(), now: at}
	kit.Program(t, p.Command)
	// With no checker, a review is the server's own word.
	server := lspfleet.ServerConfig{Preset: p.Name, Checker: "server", TimeoutSeconds: *patience}
	keys, _ := preset.Named(p.Name)
	r.restarts = keys.ProjectReload == config.ReloadSources
	server.RunWorkspaceCode = keys.NeedsWorkspaceCode != nil
	cfg := lspfleet.Config{Servers: []lspfleet.ServerConfig{server}}
	cfg.Limits.WriteWaitSeconds, cfg.Fleet.ScratchDir = float64(*patience), r.scratch
	r.dir, r.engine = r.write(t, at), kit.Engine(t, cfg)
	r.session = kit.Session(t, r.engine, r.dir)
	return r
}

func (r *run) edit(to state) messages.Report {
	r.Helper()
	r.now = to
	return r.replace(r.File, r.text(to))
}

// replace writes a file, and returns all that is told of that.
func (r *run) replace(path, text string) messages.Report {
	r.Helper()
	kit.Check(r, r.session.BeforeWrite(r.Context(), path))
	kit.Write(r, r.dir, path, text)
	report, err := r.session.AfterWrite(r.Context(), path)
	kit.Check(r, err)
	if report.Dependents != nil && report.Dependents.Remaining > 0 {
		rest, err := r.session.Flush(r.Context())
		kit.Check(r, err)
		report.Diagnostics = append(report.Diagnostics, rest.Diagnostics...)
	}
	if report.Status != messages.Checked || report.Unproven || report.Stale || report.Unresolved != nil {
		r.Fatalf("%s was not fully checked:\n%s", path, report)
	}
	return report
}

func (r *run) ask(q messages.Query) messages.Result {
	r.Helper()
	result, err := r.session.Query(r.Context(), q)
	kit.Check(r, err)
	return result
}

// expect fails unless a list has the fault, on its line, if fault is set, and a
// problem in the user if user is. It may have no other error or warning.
func (r *run) expect(what string, list []messages.Diagnostic, fault, user bool) {
	r.Helper()
	var hasFault, hasUser, hasOther bool
	for _, d := range list {
		switch {
		case d.Path == r.File && d.Line == r.faultLine(r.now) && d.Severity != messages.SeverityHint:
			hasFault = true
		case d.Severity != messages.SeverityError && d.Severity != messages.SeverityWarning:
		case d.Path == r.User:
			hasUser = true
		default:
			hasOther = true
		}
	}
	if hasFault != fault || hasUser != user || hasOther {
		r.Fatalf("%s: want the fault: %t, and a broken user: %t; got %v for:\n%s", what, fault, user, list, r.text(r.now))
	}
}

func (r *run) diagnostics(path string) []messages.Diagnostic {
	r.Helper()
	return r.ask(messages.Query{Action: messages.Diagnostics, Path: path}).Diagnostics
}

func (r *run) anOldErrorIsNotNew() {
	report := r.edit(state{fault: 1, blanks: 1})
	if r.expect("moving an old error", report.Diagnostics, false, false); report.Unchanged == 0 {
		r.Fatalf("a cold server missed the old error:\n%s", report)
	}
	r.expect("moving it back", r.edit(state{fault: 1}).Diagnostics, false, false)
}

// aCleanFileIsClean has somebody else mend the old error, so that from here on every
// error is the session's.
func (r *run) aCleanFileIsClean() {
	r.now = state{}
	kit.Write(r, r.dir, r.File, r.text(r.now))
	kit.Check(r, r.session.Rescan(r.Context()))
	r.expect("a clean file", r.diagnostics(r.File), false, false)
	r.expect("an edit that leaves it clean", r.edit(state{blanks: 1}).Diagnostics, false, false)
}

func (r *run) aPlantedErrorIsFoundAndItsCureSeen() {
	r.expect("a planted error", r.edit(state{fault: 2}).Diagnostics, true, false)
	if report := r.edit(state{}); report.Resolved == 0 || report.Standing+len(report.Diagnostics) > 0 {
		r.Fatalf("the error was mended, but the report is:\n%s", report)
	}
}

func (r *run) aBrokenUserIsReported() {
	r.expect("a changed declaration", r.edit(state{changed: true}).Diagnostics, false, true)
	r.edit(state{})
	r.expect("the change undone", r.review(), false, false)
	if r.Input == nil {
		return
	}
	path, text := r.Input[0], r.files[r.Input[0]]
	r.expect("a change to "+path, r.replace(path, strings.Replace(text, r.Input[1], r.Input[2], 1)).Diagnostics, false, true)
	r.replace(path, text)
	r.expect("that change undone", r.review(), false, false)
}

// aDeletionIsReported needs the server to see, in the earlier state, a file that is gone.
func (r *run) aDeletionIsReported() {
	kit.Check(r, r.session.BeforeWrite(r.Context(), r.File))
	kit.Check(r, os.Remove(filepath.Join(r.dir, r.File)))
	_, err := r.session.AfterWrite(r.Context(), r.File)
	kit.Check(r, err)
	r.expect("a deleted file", r.review(), false, true)
	r.edit(state{})
	r.expect("the file restored", r.review(), false, false)
}

func (r *run) review() []messages.Diagnostic {
	r.Helper()
	report, err := r.session.Review(r.Context())
	kit.Check(r, err)
	kit.Equal(r, "the status of "+report.String(), report.Status, messages.Checked)
	return report.Diagnostics
}

func (r *run) navigationWorks() {
	symbols := r.ask(messages.Query{Action: messages.Symbols, Path: r.File}).Symbols
	if r.NoOutline {
		kit.Equal(r, "symbols", len(symbols), 0)
	} else if !slices.ContainsFunc(symbols, func(s messages.Symbol) bool {
		return strings.HasPrefix(s.Name, r.Symbol) || strings.HasSuffix(s.Name, "."+r.Symbol)
	}) {
		r.Fatalf("%s is not among %+v", r.Symbol, symbols)
	}
	if r.User == "" {
		return
	}
	text := r.files[r.User]
	line := strings.Count(text[:strings.LastIndex(text, r.Symbol)], "\n") + 1
	found := r.ask(messages.Query{Action: messages.Definition, Path: r.User, Line: line, Symbol: r.Symbol})
	if !slices.ContainsFunc(found.Locations, func(l messages.Location) bool { return l.Path == r.File }) {
		r.Fatalf("the definition of %s is not in %s:\n%s", r.Symbol, r.File, found)
	}
}

// seededEditsAreEachSeen moves the fault with every edit, so that an answer about
// any earlier text has it on the wrong line.
func (r *run) seededEditsAreEachSeen() {
	random := rand.New(rand.NewPCG(*seed, 0))
	for i := range *edits {
		was, next := r.now, state{blanks: (r.now.blanks + 1 + random.IntN(4)) % 5, changed: r.User != "" && random.IntN(3) == 0}
		if random.IntN(2) == 0 {
			next.fault = 3 + i
		}
		if random.IntN(3) == 0 || i == 1 {
			r.somebodyAddsAFile(i)
		}
		what, report := fmt.Sprintf("edit %d, from %+v to %+v", i, was, next), r.edit(next)
		if was.fault == 0 && !was.changed {
			r.expect(what, report.Diagnostics, next.fault != 0, next.changed)
		}
		r.expect(what+", in review", r.review(), next.fault != 0, next.changed)
	}
}

// somebodyAddsAFile gives the server a project to load anew, just before an edit.
func (r *run) somebodyAddsAFile(n int) {
	first, _, _ := strings.Cut(r.files[r.File], "\n")
	kit.Write(r, r.dir, filepath.Join(filepath.Dir(r.File), fmt.Sprint("extra", n, filepath.Ext(r.File))), first+"\n")
	kit.Check(r, r.session.Rescan(r.Context()))
}

// aMissingDependencyIsUnresolved edits a file whose import is not installed.
func (r *run) aMissingDependencyIsUnresolved() {
	path, text, name := r.Lacking[0], r.files[r.Lacking[0]], r.Lacking[1]
	if !r.Declared {
		kit.Write(r, r.dir, path, text)
		kit.Check(r, r.session.Rescan(r.Context()))
	}
	kit.Check(r, r.session.BeforeWrite(r.Context(), path))
	kit.Write(r, r.dir, path, text+"\n")
	report, err := r.session.AfterWrite(r.Context(), path)
	kit.Check(r, err)
	if !strings.Contains(strings.Join(report.Unresolved, " "), name) || len(report.Diagnostics) > 0 || report.Caveats == nil {
		r.Fatalf("%s should be unresolved, with a cure:\n%s", name, report)
	}
}

// nothingIsLeft knows the server's processes by the scratch in their environment.
func (r *run) nothingIsLeft() {
	running := func() (found []string) {
		environments, _ := filepath.Glob("/proc/[0-9]*/environ")
		for _, path := range environments {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(r.scratch)) {
				found = append(found, path)
			}
		}
		return found
	}
	kit.Equal(r, "a process runs", running() != nil, true)
	kit.Equal(r, "it was started again", r.ask(messages.Query{Action: messages.Status}).Servers[0].Starts > 1, r.restarts)
	kit.Check(r, r.engine.Close())
	if left := running(); left != nil {
		r.Fatalf("still running: %v", left)
	}
}
