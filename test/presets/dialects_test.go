package presets_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// TestDialects plays each testdata/dialects-PRESET.txtar of a language's folder. A file that is named
// "PATH: OUTCOME" is written by the session, in order. Any other is there from the start.
func TestDialects(t *testing.T) {
	kit.Slow(t)
	archives, err := filepath.Glob("../../internal/lang/*/testdata/dialects-*.txtar")
	kit.Check(t, err)
	kit.Equal(t, "there are archives", len(archives) > 0, true)
	for _, path := range archives {
		name := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(path), "dialects-"), ".txtar")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			kit.Check(t, err)
			playDialects(t, name, archive.Files)
		})
	}
}

func playDialects(t *testing.T, preset string, files []txtar.File) {
	server := lspfleet.ServerConfig{Preset: preset, TimeoutSeconds: *patience}
	known, _ := lspfleet.PresetOf(server)
	kit.Program(t, known.Command)
	dir := kit.Workspace(t, "")
	for _, f := range files {
		if !strings.Contains(f.Name, ": ") {
			kit.Write(t, dir, f.Name, string(f.Data))
		}
	}
	cfg := lspfleet.Config{Servers: []lspfleet.ServerConfig{server}, Limits: lspfleet.Limits{WriteWaitSeconds: float64(*patience)}}
	session := kit.Session(t, kit.Engine(t, cfg), dir)

	for i, f := range files {
		path, want, isWritten := strings.Cut(f.Name, ": ")
		if !isWritten {
			continue
		}
		kit.Check(t, session.BeforeWrite(t.Context(), path))
		kit.Write(t, dir, path, string(f.Data))
		report, err := session.AfterWrite(t.Context(), path)
		kit.Check(t, err)
		if got := outcomeOf(report, path); got != want {
			t.Errorf("%s: got %s, want %s:\n%s", path, got, want, report)
		}
		followsSkipped := i > 0 && strings.HasSuffix(files[i-1].Name, ": skipped")
		if want == "skipped" && followsSkipped && report.Standing == 0 {
			expectNoNagging(t, session, report)
		}
	}
}

// outcomeOf is a status other than "checked", the gravest severity in a file, or "clean".
func outcomeOf(report messages.Report, path string) string {
	if report.Status != messages.Checked {
		return string(report.Status)
	}
	for _, d := range report.Diagnostics {
		if d.Path == path {
			return string(d.Severity)
		}
	}
	return "clean"
}

// expectNoNagging is for the second file in a row that is skipped.
func expectNoNagging(t *testing.T, session *lspfleet.Session, report messages.Report) {
	kit.Contains(t, report.String(), "not checked by ")
	kit.Equal(t, "whether this is quiet: "+report.String(), report.Quiet(), true)
	review, err := session.Review(t.Context())
	kit.Check(t, err)
	kit.Equal(t, "whether this is quiet and complete: "+review.String(), review.Quiet() && review.Complete(), true)
	_, err = session.Query(t.Context(), messages.Query{Action: messages.Diagnostics, Path: report.Files[0].Path})
	kit.Equal(t, "the code of a query", kit.Code(err), messages.CodeUnavailable)
}
