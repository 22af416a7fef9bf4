package imports_test

import (
	"fmt"
	"sync"
	"testing"

	typescript "github.com/lspfleet/lspfleet/internal/lang/typescript/source"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/imports/importstest"
)

func TestRegistrySharesAmongEqualSessions(t *testing.T) {
	var graphs imports.Registry
	root := t.TempDir()
	hold := func(root string, maxEntries int, protected ...string) (*imports.Graph, func()) {
		return graphs.Hold(importstest.Open(t, typescript.Rules, root, protected...).Workspace, maxEntries)
	}
	first, releaseFirst := hold(root, 100, "a", "b")
	second, releaseSecond := hold(root, 100, "b", "a")
	if first != second {
		t.Error("two sessions that protect the same paths have two graphs")
	}
	otherRoot, _ := hold(t.TempDir(), 100, "a", "b")
	otherPaths, _ := hold(root, 100, "a")
	otherLimit, _ := hold(root, 10, "a", "b")
	if otherRoot == first || otherPaths == first || otherLimit == first {
		t.Error("sessions that differ share a graph")
	}

	releaseFirst()
	releaseFirst()
	third, releaseThird := hold(root, 100, "a", "b")
	if third != second {
		t.Error("the graph was forgotten while it was held")
	}
	releaseSecond()
	releaseThird()
	if fourth, _ := hold(root, 100, "a", "b"); fourth == first {
		t.Error("the graph outlived its holders")
	}
}

func TestSessionsOfOneGraphGetTheirOwnAnswers(t *testing.T) {
	var graphs imports.Registry
	root := t.TempDir()
	var sessions []func()
	for n := range 4 {
		w := importstest.Open(t, typescript.Rules, root)
		graph, release := graphs.Hold(w.Workspace, 1000)
		t.Cleanup(release)
		w.Graph = graph
		folder := fmt.Sprint("of", n)
		w.Write(folder+"/lib.ts", "export const a = 0\n")
		w.Write(folder+"/use.ts", "import { a } from './lib'\n")
		sessions = append(sessions, func() {
			for step := range 10 {
				graph.Changed(folder)
				w.Expect(folder+"/use.ts", w.Write(folder+"/lib.ts", fmt.Sprintf("export const a = %d\n", step+1)))
			}
		})
	}
	var running sync.WaitGroup
	for _, session := range sessions {
		running.Go(session)
	}
	running.Wait()
}
