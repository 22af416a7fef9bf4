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

// embed is the manual's example.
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

func TestManualsExample(t *testing.T) {
	source, err := os.ReadFile("example_test.go")
	kit.Check(t, err)
	page, err := os.ReadFile("docs/embedding.md")
	kit.Check(t, err)
	_, example, _ := strings.Cut(string(source), "\nfunc embed")
	example, _, _ = strings.Cut(example, "\n}\n")
	if !strings.Contains(string(page), example) {
		t.Error("the manual's example differs from this one")
	}

	text := printedBy(t, "package main\n\nfunc main() { greet() }\n", func() { kit.Check(t, embed(t.Context())) })
	// The first is the tool's answer. The second only a checked report can hold.
	outline, report, _ := strings.Cut(text, "main.go:3:15")
	kit.Contains(t, outline, "func", "main")
	kit.Contains(t, report, "undefined: greet")
}

// printedBy runs an example with gopls on PATH, in a module with the given main.go.
func printedBy(t *testing.T, mainGo string, example func()) string {
	t.Setenv("PATH", filepath.Dir(kit.Program(t, "gopls"))+string(filepath.ListSeparator)+os.Getenv("PATH"))
	t.Chdir(kit.Workspace(t, "-- go.mod --\nmodule example.com/m\n\ngo 1.26\n-- main.go --\n"+mainGo))
	printed, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	kit.Check(t, err)
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = printed
	example()
	kit.Check(t, printed.Close())
	text, err := os.ReadFile(printed.Name())
	kit.Check(t, err)
	return string(text)
}

// The examples that need a server have no Output comment, since go test could not
// skip them where it is not installed.
func TestExamplesOnGopls(t *testing.T) {
	for name, c := range map[string]struct {
		example func()
		prints  string
	}{
		"Query":      {ExampleSession_Query, "func greet(name string)"},
		"Call":       {ExampleTool_Call, "main.go:3:15"},
		"AfterWrite": {ExampleSession_AfterWrite, "checked\nmain.go:3: not enough arguments"},
		"Remember":   {ExampleSession_Remember, "checked, 1 new\n"},
	} {
		t.Run(name, func(t *testing.T) {
			text := printedBy(t, "package main\n\nfunc main() { greet(\"you\") }\n-- greet.go --\npackage main\n\nfunc greet(name string) {}\n", c.example)
			kit.Contains(t, text, c.prints)
		})
	}
}
