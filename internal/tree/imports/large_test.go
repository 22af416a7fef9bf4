package imports_test

import (
	"fmt"
	"testing"
	"time"

	python "github.com/lspfleet/lspfleet/internal/lang/python/source"
	typescript "github.com/lspfleet/lspfleet/internal/lang/typescript/source"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/imports/importstest"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestALookAtEverythingKeepsWhatHasNotChanged(t *testing.T) {
	rules, layouts := *typescript.Rules, 0
	rules.Layout = func(root string, projects []string, read func(string) string) imports.Layout {
		layouts++
		return typescript.Rules.Layout(root, projects, read)
	}
	w := importstest.New(t, &rules, "-- tsconfig.json --\n{}"+chain)
	kit.Eventually(t, "the files have stamps that can be trusted", func() bool {
		stamp, err := workspace.Lstamp(w.Abs("d.ts"))
		return err == nil && stamp.SettledAt(time.Now())
	})
	edit := w.Replace("a.ts", "1", "''")
	w.Expect("b.ts c/c.ts", edit)

	w.Write("d.ts", "import { a } from './a'")
	w.Graph.Changed(".")
	w.Expect("b.ts c/c.ts d.ts", edit)
	kit.Equal(t, "layouts", layouts, 1)

	w.Write("tsconfig.json", `{"exclude": ["c"]}`)
	w.Graph.Changed(".")
	w.Expect("b.ts d.ts", edit)
}

// Each module passes on the names of all before it, which is too many to follow one by one.
func TestACodemodOnALongChainStillReachesItsEnd(t *testing.T) {
	const modules = 1200
	w := importstest.New(t, python.Rules, fmt.Sprintf("-- use.py --\nfrom m%d import f0\n-- alone.py --\n", modules-1))
	var edits []imports.Edit
	for i := range modules {
		text := func(parameter string) string {
			return fmt.Sprintf("from m%d import *\ndef f%d(%s): pass\n", i-1, i, parameter)
		}
		edit := w.Write(fmt.Sprintf("m%d.py", i), text("a"))
		edit.Before = imports.Known(text(""))
		edits = append(edits, edit)
	}
	w.Expect("use.py", edits...)
}
