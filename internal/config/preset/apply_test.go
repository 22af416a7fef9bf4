package preset_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/preset"
)

// with is a server that has one field set, to a value made from word.
func with(field int, word string) (s config.Server) {
	value := reflect.ValueOf(&s).Elem().Field(field)
	for _, sample := range []any{word, &word, len(word), []string{word}, new(word == "preset"), map[string]string{"k": word}, json.RawMessage(`{"k":"` + word + `"}`)} {
		if reflect.TypeOf(sample) == value.Type() {
			value.Set(reflect.ValueOf(sample))
		}
	}
	return s
}

func TestEveryKeyComesFromThePresetAndYieldsToTheOperator(t *testing.T) {
	operators := []string{"Name", "Preset", "Disabled", "RunWorkspaceCode", "TimeoutSeconds", "MemoryLimitMB"}
	for i, field := range reflect.VisibleFields(reflect.TypeFor[config.Server]()) {
		if slices.Contains(operators, field.Name) {
			continue
		}
		of := func(s config.Server) any { return reflect.ValueOf(s).Field(i).Interface() }
		p, own := with(i, "preset"), with(i, "own")
		if got := of(preset.Apply(config.Server{}, p)); reflect.ValueOf(p).IsZero() || !reflect.DeepEqual(got, of(p)) {
			t.Errorf("%s does not come from the preset: %v", field.Name, got)
		}
		want := of(own)
		if field.Name == "ReadPaths" {
			want = []string{"preset", "own"}
		}
		if got := of(preset.Apply(own, p)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s is %v, want %v", field.Name, got, want)
		}
	}
	if preset.Apply(config.Server{}, config.Server{RunWorkspaceCode: true}).RunWorkspaceCode {
		t.Error("a preset can turn on run_workspace_code")
	}
}

func TestOptionsAreMergedAtAnyDepth(t *testing.T) {
	p := config.Server{
		InitializationOptions: []byte(`{"cargo":{"scripts":false}}`), WorkspaceCodeOptions: []byte(`{"cargo":{"scripts":true}}`),
		Settings: []byte(`{"other":{"a":1}}`), OptionsSection: "ra",
	}
	for keys, want := range map[string]string{
		``: `{"cargo":{"scripts":false}} {"other":{"a":1}}`,
		`initialization_options.cargo.b = 2, settings.other.b = 2`:     `{"cargo":{"b":2,"scripts":false}} {"other":{"a":1,"b":2}}`,
		`settings.ra.cargo.b = 2`:                                      `{"cargo":{"b":2,"scripts":false}} {"other":{"a":1}}`,
		`workspace_code_options.b = 2`:                                 `{"cargo":{"scripts":false}} {"other":{"a":1}}`,
		`run_workspace_code = true, workspace_code_options.b = 2`:      `{"b":2,"cargo":{"scripts":true}} {"other":{"a":1}}`,
		`run_workspace_code = true, settings.ra.cargo.scripts = false`: `{"cargo":{"scripts":false}} {"other":{"a":1}}`,
	} {
		cfg, err := config.Parse([]byte("lsp_servers = [{" + keys + "}]"))
		if err != nil {
			t.Fatal(err)
		}
		if s := preset.Apply(cfg.Servers[0], p); string(s.InitializationOptions)+" "+string(s.Settings) != want {
			t.Errorf("%s: got %s %s, want %s", keys, s.InitializationOptions, s.Settings, want)
		}
	}
}
