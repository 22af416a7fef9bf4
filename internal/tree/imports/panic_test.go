package imports_test

import (
	"slices"
	"strings"
	"testing"

	typescript "github.com/lspfleet/lspfleet/internal/lang/typescript/source"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/imports/importstest"
)

func tripOver(text string) {
	if strings.Contains(text, "poison") {
		panic("a fault in a language's rules")
	}
}

type trippingLayout struct{ imports.Layout }

func (l trippingLayout) Needs(file string, src *imports.Source) []imports.Need {
	for _, imported := range src.Imports {
		tripOver(imported.Name)
	}
	return l.Layout.Needs(file, src)
}

func TestPanicReachesEverything(t *testing.T) {
	sound := typescript.Rules
	for name, spoil := range map[string]func(*imports.Rules){
		"lexer": func(r *imports.Rules) {
			r.Contained = func(file, before, after string) bool {
				tripOver(before + after)
				return sound.Contained(file, before, after)
			}
			r.Parse = func(file, text string) *imports.Source {
				tripOver(text)
				return sound.Parse(file, text)
			}
		},
		"layout": func(r *imports.Rules) {
			r.Layout = func(root string, projects []string, read func(string) string) imports.Layout {
				return trippingLayout{sound.Layout(root, projects, read)}
			}
			r.Review, r.Omits = nil, nil
		},
		"review": func(r *imports.Rules) {
			r.Review = func(b *imports.Batch, revision *imports.Revision) imports.Effect {
				tripOver(strings.Join(revision.ChangedImports(), " "))
				return sound.Review(b, revision)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			rules := *sound
			spoil(&rules)
			w := importstest.New(t, &rules, chain+"-- other/package.json --\n{}\n-- other/e.ts --\nexport {}\n")
			const everything = "whole a.ts b.ts c/c.ts other/e.ts"
			poisoned := w.Replace("d.ts", "export", "import { p } from './poison'\nexport")
			w.Expect(everything, poisoned)
			seen, err := w.Graph.Sees(t.Context(), w.Server.Language, []string{"a.ts"}, []imports.Edit{poisoned})
			if err != nil || len(seen) != 1 {
				t.Errorf("a.ts sees %v (%v), want the edit", seen, err)
			}

			reach := w.Reach(w.Replace("a.ts", "1", "2"))
			if got := slices.Concat(reach.Likely, reach.Rest); !slices.Contains(got, "b.ts") || !slices.Contains(got, "c/c.ts") {
				t.Errorf("beside the file that panics, an edit reaches %q", got)
			}
			w.Expect(everything, w.Write("d.ts", "export const d = 1\n"))
			w.Expect("b.ts c/c.ts", w.Replace("a.ts", "2", "3"))
		})
	}
}

func TestPanicContainsNothing(t *testing.T) {
	language := imports.LanguageOf(&imports.Rules{
		Sources:   []string{".x"},
		Projects:  []string{"x.toml"},
		Contained: func(_, _, _ string) bool { panic("lexer") },
		Problems:  func(_, _ string) ([]imports.Problem, bool) { panic("syntax") },
		Settings:  func(_, _ string) (imports.Digest, bool) { panic("settings") },
	})
	for _, file := range []string{"a.x", "x.toml"} {
		if imports.Contained(language, imports.Edit{Path: file, Before: imports.Known("a"), After: imports.Known("b")}) {
			t.Errorf("an edit of %s is contained", file)
		}
	}
	if problems, checked := language.Problems("x.toml", ""); checked || problems != nil {
		t.Errorf("got %v, %v; want the file not checked", problems, checked)
	}
}

// Nothing recovers from a stack that overflows, so nesting must stop the readers that recurse.
func TestDeepNestingIsASyntaxError(t *testing.T) {
	nested := strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000)
	for file, text := range map[string]string{"a.ts": "f(" + nested + ")", "tsconfig.json": `{"a": ` + nested + "}"} {
		edit := imports.Edit{Path: file, Before: imports.Known(text), After: imports.Known(text + " // why")}
		if imports.Contained(imports.LanguageOf(typescript.Rules), edit) {
			t.Errorf("%s was read to the bottom", file)
		}
	}
}
