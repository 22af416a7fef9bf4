package checker

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	goenv "github.com/lspfleet/lspfleet/internal/lang/golang/environment"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is for a go.work above the root, which the user's go command finds and the sandbox hides.

// notInWork is how the go command says that it runs outside the modules of its go.work.
const notInWork = "does not contain modules listed in go.work"

// outerWork is the absolute path of such a file, if the module imports another that it lists. Otherwise it is "",
// and the module is built alone.
func (m module) outerWork(state *verdict.State) string {
	dir, others := goenv.OuterWork(state.Workspace.Root, state.Abs(m.dir))
	if len(others) == 0 {
		return ""
	}
	for _, file := range state.Files() {
		if path.Ext(file) != ".go" || !verdict.Within(m.dir, file) {
			continue
		}
		text := state.Text(file)
		if slices.ContainsFunc(others, func(name string) bool { return strings.Contains(text, `"`+name) }) {
			return filepath.Join(dir, "go.work")
		}
	}
	return ""
}

func outerWorkGap(file, cure string) messages.Gap {
	return messages.Gap{Code: messages.GapUnresolved, Text: "the module is built with others by " + plain.Path(file), Cure: cure}
}
