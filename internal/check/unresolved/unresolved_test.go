package unresolved

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/config"
	rust "github.com/lspfleet/lspfleet/internal/lang/rust/server"
	"github.com/lspfleet/lspfleet/messages"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func rules(t *testing.T, warning string, signs ...string) Rules {
	r, err := NewRules(config.Server{UnresolvedImports: signs, UnresolvedEffects: []string{"^effect: "}, UnresolvedWarning: warning, UnresolvedCure: "fetch"})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// lacking is the cure of an environment without some packages.
func lacking(names ...string) func(string) string {
	return func(name string) string {
		if slices.Contains(names, name) {
			return "install"
		}
		return ""
	}
}

func outcome(kept []messages.Diagnostic, imports, cures []string) string {
	var texts []string
	for _, d := range kept {
		texts = append(texts, d.Message)
	}
	return fmt.Sprint(texts, imports, cures)
}

func TestBadSignsAreRefused(t *testing.T) {
	for _, sign := range []string{"", "(", "(a)(b)"} {
		if _, err := NewRules(config.Server{UnresolvedImports: []string{sign}}); err == nil || !strings.Contains(err.Error(), "unresolved_imports") {
			t.Errorf("%q gave %v", sign, err)
		}
	}
}

func TestOnlyTheEnvironmentsFaultsAreTakenOut(t *testing.T) {
	r := rules(t, "", `^7: no module (\S+)`)
	list := []messages.Diagnostic{
		{Code: "7", Message: "no module b"}, {Code: "7", Message: "no module a"}, {Code: "7", Message: "no module a"},
		{Code: "7", Message: "no module typo"}, {Code: "8", Message: "no module a"},
	}
	if got, want := outcome(r.Sift(File{Diagnostics: list, Cure: lacking("a", "b")})), "[no module typo no module a] [a b] [install]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := r.ImportOf(messages.Diagnostic{Code: "7", Message: "no module a\x1b[2J"}); got != "a[2J" {
		t.Errorf("the import is %q", got)
	}
	if got := (Rules{}).ImportOf(list[0]); got != "" {
		t.Errorf("with no rules, the import is %q", got)
	}
}

func TestEffectsGoOnlyWithTheirCause(t *testing.T) {
	effect := messages.Diagnostic{Code: "effect", Message: "unknown", Range: messages.Range{Line: 2, Column: 1}}
	f := File{Text: "use own::m;\nm!();", Warning: "no metadata", Diagnostics: []messages.Diagnostic{effect, {Code: "7", Message: "no module a"}}}
	f.Paths = rust.Quirks.Paths
	for _, c := range []struct{ warning, lacks, want string }{
		{"", "a", "[] [a] [install]"},
		{"", "b", "[unknown no module a] [] []"},
		{"no metadata", "b", "[no module a] [own] [fetch]"},
	} {
		f.Cure = lacking(c.lacks)
		if got := outcome(rules(t, c.warning, `^7: no module (\S+)`).Sift(f)); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestEffectsThatNameTheirImport(t *testing.T) {
	r, err := NewRules(config.Server{UnresolvedEffects: []string{`^1: undefined: (\w+)`}})
	if err != nil {
		t.Fatal(err)
	}
	const name = "example.com/go-dep/v2"
	f := File{Lacking: []string{name}, Cure: lacking(name), Diagnostics: []messages.Diagnostic{{Code: "1", Message: "undefined: dep"}, {Code: "1", Message: "undefined: de"}}}
	if got, want := outcome(r.Sift(f)), "[undefined: de] ["+name+"] [install]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestImportsThatOnlyTheSourceNames(t *testing.T) {
	const text = "use dep::{a::B,\n  make};\nuse typo::X;\nextern crate old as o;\nfn f() { make(); dep::m!(); other(); quiet::g(); }\n"
	f := File{Text: text, Paths: rust.Quirks.Paths, Cure: lacking("dep", "old", "quiet", "unused")}
	for _, place := range []struct {
		line int
		text string
	}{{2, "make"}, {3, "typo"}, {4, "extern"}, {5, "make"}, {5, "m!"}, {5, "other"}} {
		column := strings.Index(strings.Split(text, "\n")[place.line-1], place.text) + 1
		f.Diagnostics = append(f.Diagnostics, messages.Diagnostic{Code: "E1", Message: place.text, Range: messages.Range{Line: place.line, Column: column}})
	}
	r := rules(t, "no metadata", "^E1: ")
	if got, want := outcome(r.Sift(f)), "[make typo extern make m! other] [] []"; got != want {
		t.Errorf("with every dependency loaded: got %s, want %s", got, want)
	}
	f.Warning = "there is no metadata"
	if got, want := outcome(r.Sift(f)), "[typo other] [dep old quiet] [install]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
