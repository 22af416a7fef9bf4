package setup

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

const codexServers = "mcp_servers"

var errInline = errors.New("its " + codexServers + " are not each in a table with a [header]")

// codexVariables are those that the command and the toolchains depend on. Codex
// passes on few by itself.
var codexVariables = []string{"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "GOPATH", "GOMODCACHE", "GOFLAGS", "CARGO_HOME", "RUSTUP_HOME", "VIRTUAL_ENV"}

// codexTool edits the table [mcp_servers.lspfleet], statement by statement, and then
// makes sure that the rest of the file means what it did.
func (o Options) codexTool(text []byte) ([]byte, error) {
	rest, ours, err := splitCodex(string(text))
	if err != nil {
		return nil, err
	}
	command := o.tool()
	wanted := fmt.Sprintf("command = %s\nargs = %s\n", encode(command[0]), encode(command[1:]))
	var want map[string]any
	if _, err := toml.Decode(wanted, &want); err != nil {
		return nil, err
	}
	if o.Remove && ours == nil || !o.Remove && ours["command"] == want["command"] && reflect.DeepEqual(ours["args"], want["args"]) {
		return text, nil
	}
	var edited string
	var table toml.Key
	for _, s := range statements(string(text)) {
		if s.header {
			table = s.key
		}
		inside := len(table) >= 2 && table[0] == codexServers && table[1] == serverName
		switch {
		case table == nil && slices.Equal(s.key, toml.Key{codexServers}):
			// No table can be added to an inline one.
			return nil, errInline
		case !inside || s.key == nil:
			edited += s.text
		case o.Remove && s.header && strings.HasSuffix(edited, "\n\n"):
			edited = edited[:len(edited)-1]
		case o.Remove, len(table) == 2 && !s.header && (s.key[0] == "command" || s.key[0] == "args"):
		case len(table) == 2 && s.header:
			edited += strings.TrimSuffix(s.text, "\n") + "\n" + wanted
		default:
			edited += s.text
		}
	}
	if ours == nil {
		if edited != "" {
			edited = strings.TrimSuffix(edited, "\n") + "\n\n"
		}
		edited += fmt.Sprintf("[%s.%s]\n%senv_vars = %s\n", codexServers, serverName, wanted, encode(codexVariables))
	}
	if now, ours, err := splitCodex(edited); err != nil || !reflect.DeepEqual(now, rest) || o.Remove != (ours == nil) || !o.Remove && !reflect.DeepEqual(ours["args"], want["args"]) {
		return nil, errInline
	}
	if edited == "" {
		return nil, nil
	}
	return []byte(edited), nil
}

// splitCodex parses a configuration, and takes the tool's table out of it.
func splitCodex(text string) (rest, ours map[string]any, err error) {
	rest = map[string]any{}
	if _, err := toml.Decode(text, &rest); err != nil {
		return nil, nil, err
	}
	servers, _ := rest[codexServers].(map[string]any)
	ours, _ = servers[serverName].(map[string]any)
	if delete(servers, serverName); servers != nil && len(servers) == 0 {
		delete(rest, codexServers)
	}
	return rest, ours, nil
}

// A statement is a header, a key with its value, or else a blank line or a comment.
type statement struct {
	text   string
	key    toml.Key
	header bool
}

// statements splits a valid text. A statement ends with the first line at which it parses.
func statements(text string) (all []statement) {
	var s statement
	for line := range strings.Lines(text) {
		s.text += line
		meta, err := toml.Decode(s.text, &struct{}{})
		if err != nil {
			continue
		}
		if keys := meta.Keys(); len(keys) > 0 {
			s.key, s.header = slices.Clone(keys[0]), strings.HasPrefix(strings.TrimSpace(s.text), "[")
		}
		all, s = append(all, s), statement{}
	}
	return all
}
