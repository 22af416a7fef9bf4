package mcpserver

import (
	"io"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestOnlyGoodLinesReachTheLibrary(t *testing.T) {
	const ping, pong = `{"jsonrpc":"2.0","id":1,"method":"ping"}`, `{"jsonrpc":"2.0","id":2,"method":"ping"}`
	const hello = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26"}}` + "\n"
	const batch = "[" + ping + "," + pong + "]\n"
	for input, want := range map[string]struct{ passed, refusal string }{
		"\ufeff" + ping + " \r\n\n" + pong:    {ping + "\n" + pong + "\n", ""},
		"{\n" + ping + "\n":                   {ping + "\n", `"id":null,"error":{"code":-32700`},
		`{"id":"a","method":"ping"}`:          {"", `"id":"a","error":{"code":-32600`},
		"7\n":                                 {"", "-32600"},
		batch:                                 {"", "-32600"},
		hello + batch:                         {hello + batch, ""},
		hello + "[]":                          {hello, "-32600"},
		hello + "[" + ping + "," + ping + "]": {hello, "-32600"},
		ping + strings.Repeat(" ", maxLineBytes+10): {"", "longer than"},
	} {
		var out strings.Builder
		passed, err := io.ReadAll(newTransport(io.NopCloser(strings.NewReader(input)), &out).(*mcp.IOTransport).Reader)
		if err != nil || string(passed) != want.passed || !strings.Contains(out.String(), want.refusal) || strings.Count(out.String(), "\n") != min(len(want.refusal), 1) {
			t.Errorf("%.200q: passed %q, answered %q, %v", input, passed, out.String(), err)
		}
	}
}
