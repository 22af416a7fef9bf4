package hook

import (
	"testing"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestWhatAToolIsTakenFor(t *testing.T) {
	dir := t.TempDir()
	kit.Write(t, dir, "cart/cart.go", "")
	const write, command = service.AfterWrite, service.AfterCommand
	for _, c := range []struct {
		agent, tool, input string
		want               service.Op
	}{
		{"gemini", "replace", `{"file_path":"cart/cart.go","old_string":"a"}`, write},
		{"gemini", "replace", `{"file_path":"new.go","old_string":""}`, write},
		{"gemini", "write_file", `{"file_path":"new.go"}`, write},
		{"gemini", "replace", `{"file_path":"cart.go","old_string":"a"}`, command},
		{"gemini", "write_file", `{"file_path":"@cart/cart.go"}`, command},
		{"claude", "NotebookEdit", `{"notebook_path":"a.ipynb"}`, command},
		{"gemini", "write_todos", `{}`, ""},
		// There it can only be the tool "todos" of an MCP server called "write".
		{"opencode", "write_todos", `{}`, command},
	} {
		a, err := Named(c.agent)
		kit.Check(t, err)
		var r service.Request
		a.forTool(&r, envelope{Dir: dir, Tool: c.tool, Input: []byte(c.input)}, false)
		kit.Equal(t, c.agent+" "+c.tool+" "+c.input, r.Op, c.want)
	}
}
