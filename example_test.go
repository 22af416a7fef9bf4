package lspfleet_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/test/kit"
)

// embed is the README's example.
func embed(ctx context.Context) error {
	engine, err := lspfleet.New(lspfleet.Config{Servers: []lspfleet.ServerConfig{{Preset: "gopls"}}})
	if err != nil {
		return err
	}
	defer func() { _ = engine.Close() }()
	session, err := engine.NewSession(".") // one for each agent; starts no process
	if err != nil {
		return err
	}
	// Give the model the tool's Schema and PromptContext, and pass its calls on.
	result, err := session.Tool().Call(ctx, []byte(`{"action":"symbols","path":"main.go"}`))
	if err != nil {
		return err
	}
	fmt.Println(result)
	// After the agent writes a file, add the report to the write's result.
	report, err := session.AfterWrite(ctx, "main.go")
	fmt.Println(report)
	return err
}

func TestReadmeExample(t *testing.T) {
	source, err := os.ReadFile("example_test.go")
	kit.Check(t, err)
	readme, err := os.ReadFile("README.md")
	kit.Check(t, err)
	_, example, _ := strings.Cut(string(source), "\nfunc embed")
	example, _, _ = strings.Cut(example, "\n}\n")
	if !strings.Contains(string(readme), example) {
		t.Error("the README's example differs from this one")
	}

	t.Setenv("PATH", filepath.Dir(kit.Program(t, "gopls"))+string(filepath.ListSeparator)+os.Getenv("PATH"))
	t.Chdir(kit.Workspace(t, "-- go.mod --\nmodule example.com/m\n-- main.go --\npackage main\n\nfunc main() {}\n"))
	kit.Check(t, embed(t.Context()))
}
