package toolspec

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/messages"
)

func build(t *testing.T, cfg config.Config) *catalog.Catalog {
	t.Helper()
	c, err := catalog.Build(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestSchemaIsSmallAndTrue(t *testing.T) {
	const most = 1000
	for _, extra := range [][]messages.Action{nil, {"search", "implementation", "callers", "callees", "read", "tests"}} {
		data := Schema(build(t, config.Config{ExtraActions: extra}))
		var schema struct {
			Properties map[string]struct {
				Type string
				Enum []messages.Action
			}
		}
		if err := json.Unmarshal(data, &schema); err != nil || len(data) >= most || len(schema.Properties) != 6 {
			t.Fatalf("%d bytes, %v: %s", len(data), err, data)
		}
		want := append([]messages.Action{"status", "symbols", "definition", "references", "hover", "diagnostics", "stop"}, extra...)
		if got := schema.Properties["action"].Enum; !slices.Equal(got, want) {
			t.Errorf("the actions are %v", got)
		}
		for name, property := range schema.Properties {
			value := map[string]string{"string": `"x"`, "integer": "1"}[property.Type]
			if q, err := Decode([]byte(`{"`+name+`":`+value+`}`), limit); err != nil || q == (messages.Query{}) {
				t.Errorf("%s is not read: %v", name, err)
			}
		}
	}
}

func TestPromptNamesEachLanguageOnce(t *testing.T) {
	prompt := Prompt(build(t, config.Config{Servers: []config.Server{
		{Name: "a", Command: "a", Extensions: []string{"py", "PYI"}, Files: []string{"Dockerfile*"}},
		{Name: "b", Command: "b", Extensions: []string{"py"}, DiagnosticsOnly: new(true)},
		{Name: "c", Command: "c", Extensions: []string{"rs"}, Disabled: true},
	}}))
	if !strings.Contains(prompt, "for: python (.py .pyi), dockerfile (dockerfile*). ") {
		t.Error(prompt)
	}
}
