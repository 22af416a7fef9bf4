package render

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// texts are of any length, and of characters that JSON makes longer.
var texts = rapid.Custom(func(t *rapid.T) string {
	return strings.Repeat(rapid.SampledFrom([]string{"a", "<", `"`, "😀", "\xff"}).Draw(t, "unit"), rapid.SampledFrom([]int{0, 1, 30, 300, 1000}).Draw(t, "size"))
})

func listOf[T any](t *rapid.T, item func(text string) T) (list []T) {
	for _, text := range rapid.SliceOfN(texts, 0, 12).Draw(t, "list") {
		list = append(list, item(text))
	}
	return list
}

func problem(text string) messages.Diagnostic { return messages.Diagnostic{Path: "a", Message: text} }

func encode(t *rapid.T, value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func checkLimits(t *testing.T, property func(t *rapid.T, limit int)) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "100")
	rapid.Check(t, func(t *rapid.T) { property(t, rapid.SampledFrom([]int{1024, 1500, 4096, 24 << 10}).Draw(t, "limit")) })
}

func TestResultsFit(t *testing.T) {
	checkLimits(t, func(t *rapid.T, limit int) {
		r := messages.Result{Action: messages.Diagnostics, IndexCompleteness: "unknown", Freshness: messages.FreshnessPushUnversioned, Note: texts.Draw(t, "note")}
		switch rapid.IntRange(0, 4).Draw(t, "kind") {
		case 0:
			r.Hover = texts.Draw(t, "hover")
		case 1:
			r.Locations = listOf(t, func(s string) messages.Location { return messages.Location{Path: s} })
		case 2:
			r.Symbols = listOf(t, func(s string) messages.Symbol { return messages.Symbol{Name: s} })
		case 3:
			r.Diagnostics = listOf(t, problem)
		case 4:
			r.Servers = listOf(t, func(s string) messages.ServerStatus { return messages.ServerStatus{LastError: s} })
		}
		r.Drifted = listOf(t, strings.Clone)
		whole, problems := encode(t, r), len(r.Diagnostics)
		FitResult(&r, limit)
		got := encode(t, r)
		if len(got) > limit || r.Truncated != (len(whole) > limit) || !r.Truncated && got != whole {
			t.Fatalf("%d bytes became %d: %s", len(whole), len(got), got)
		}
		if problems > 0 && strings.Contains(r.String(), "no diagnostics") {
			t.Fatalf("it reads as clean: %s", r)
		}
	})
}

func TestPagesHoldEveryEntryOnce(t *testing.T) {
	checkLimits(t, func(t *rapid.T, limit int) {
		var all, got []string
		for i, size := range rapid.SliceOfN(rapid.IntRange(0, 400), 1, 120).Draw(t, "sizes") {
			all = append(all, strings.Repeat("x", size)+string(rune('A'+i%26)))
		}
		isSource, most := rapid.Bool().Draw(t, "source"), rapid.IntRange(1, 60).Draw(t, "max_results")
		for offset := 0; offset > 0 || got == nil; {
			var r messages.Result
			if isSource {
				r.Source = &messages.Source{FirstLine: offset + 1, LastLine: len(all), Text: strings.Join(Page(&r, all, offset, len(all)), "\n")}
			} else {
				for _, text := range Page(&r, all, offset, most) {
					r.Locations = append(r.Locations, messages.Location{Text: text})
				}
			}
			if FitResult(&r, limit); len(encode(t, r)) > limit || r.Truncated != (r.NextOffset > 0) {
				t.Fatalf("the page at %d is %s", offset, encode(t, r))
			}
			for _, l := range r.Locations {
				got = append(got, l.Text)
			}
			if offset = r.NextOffset; isSource {
				got = append(got, strings.Split(r.Source.Text, "\n")...)
			}
		}
		if !slices.Equal(got, all) {
			t.Fatalf("%d entries became %d", len(all), len(got))
		}
	})
}

func TestCutReportsFitAndNeverReadAsClean(t *testing.T) {
	order := []messages.CheckStatus{messages.Checked, messages.Pending, messages.Unavailable}
	checkLimits(t, func(t *rapid.T, limit int) {
		worst := 0
		r := messages.Report{Diagnostics: listOf(t, problem), Drifted: listOf(t, strings.Clone), Note: texts.Draw(t, "note")}
		r.Files = listOf(t, func(path string) messages.FileStatus {
			rank := rapid.IntRange(0, 2).Draw(t, "status")
			worst = max(worst, rank)
			f := messages.FileStatus{Path: path, Server: "s", Status: order[rank]}
			if f.Status == messages.Unavailable {
				f.Error = &messages.Error{Code: messages.CodeTimeout, Message: texts.Draw(t, "error")}
			}
			return f
		})
		r.Status, r.Total = order[worst], len(r.Diagnostics)
		original, whole := r, encode(t, r)
		FitReport(&r, limit)
		bare, unfitted := r, original
		bare.Files, unfitted.Files = nil, nil
		// One problem always stays, and its path is never cut.
		if got := encode(t, bare); len(got) > limit && len(r.Diagnostics) != 1 || r.Truncated != (len(encode(t, unfitted)) > limit) || r.Status != original.Status || r.Total != original.Total {
			t.Fatalf("%d bytes became %d: %s", len(whole), len(got), got)
		}
		if encode(t, original) != whole || len(r.Files) != len(original.Files) || len(r.Diagnostics) < min(1, r.Total) {
			t.Fatal("the lists of the original were changed, or its files or all its problems were cut")
		}
		text := r.String()
		if strings.Contains(text, "no new problems") != (worst == 0 && r.Total == 0) || !strings.Contains(text, []string{"problem", "pending", "NOT checked"}[worst]) {
			t.Fatalf("%s with %d problems reads:\n%s", r.Status, r.Total, text)
		}
	})
}

func TestDiagnostics(t *testing.T) {
	list, err := lsp.DecodePublished([]byte(`[{"severity":4,"message":"hint"},{"severity":2,"message":" a\u001bb ","source":"x\ny","code":7},
		{"severity":9,"message":"far too long"},{"message":"same"},{"message":"same"}]`))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, d := range WithoutHints(Diagnostics(&workspace.File{Path: "a"}, "s", list, 5)) {
		got = append(got, d.String())
	}
	if want := []string{"a:1:1: error: far … [s]", "a:1:1: error: same [s]", "a:1:1: warning: ab [x y 7]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLocationsWithholdSortAndCut(t *testing.T) {
	w, err := workspace.Open(t.TempDir(), workspace.Policy{MaxFileBytes: 100})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a", "b", "c", ".env"} {
		if err := os.WriteFile(filepath.Join(w.Root, name), []byte("\ufeffon\x1b disk\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	list := []lsp.Location{{URI: "untitled:a"}}
	for _, name := range []string{"c", "b", "a", "a", ".env", "../a", "missing"} {
		list = append(list, lsp.Location{URI: lsp.URI(w.Abs(name))})
	}
	result, doubtful := PathsOf(w.WithLibraries(nil)).Locations(list, []*workspace.File{w.WithText("a", "as sent")}, 0, 2)
	FitResult(&result, 1024)
	if want := "a:1:1: as sent\nb:1:1: on disk\n(showing 2 of 3; next page: offset=2)\nthe rest: c 1\n(4 omitted: outside the workspace or protected)"; result.String() != want {
		t.Errorf("got:\n%s", result)
	}
	if len(doubtful) != 1 || doubtful[0].Path != "b" {
		t.Errorf("doubtful: %v", doubtful)
	}
}
