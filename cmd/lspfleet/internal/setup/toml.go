package setup

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/lspfleet/lspfleet/internal/lang"
)

// This file edits Codex's TOML settings. No library keeps a file's comments and layout, so it
// works on the text, and parses the result to be sure of it.

const codexServers = "mcp_servers"

var errInline = errors.New("its " + codexServers + " are not each in a table with a [header]")

// codexVariables are those that the command and the toolchains depend on. Codex
// passes on few by itself.
func codexVariables() []string {
	return append([]string{"XDG_CONFIG_HOME", "XDG_CACHE_HOME"}, lang.Variables()...)
}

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
	isAsWanted := func(table map[string]any) bool {
		if o.Remove {
			return table == nil
		}
		return table["command"] == want["command"] && reflect.DeepEqual(table["args"], want["args"])
	}
	if isAsWanted(ours) {
		return text, nil
	}
	edited, err := o.rewriteCodexTable(string(text), wanted)
	if err != nil {
		return nil, err
	}
	if ours == nil {
		if edited != "" {
			edited = strings.TrimSuffix(edited, "\n") + "\n\n"
		}
		edited += fmt.Sprintf("[%s.%s]\n%senv_vars = %s\n", codexServers, serverName, wanted, encode(codexVariables()))
	}
	restNow, oursNow, err := splitCodex(edited)
	if err != nil || !reflect.DeepEqual(restNow, rest) || !isAsWanted(oursNow) {
		return nil, errInline
	}
	if edited == "" {
		return nil, nil
	}
	return []byte(edited), nil
}

// rewriteCodexTable removes the tool's table, or else replaces its command and arguments with
// the lines wanted.
func (o Options) rewriteCodexTable(text, wanted string) (edited string, err error) {
	var table toml.Key
	for _, s := range statements(text) {
		if s.header {
			table = s.key
		}
		if table == nil && slices.Equal(s.key, toml.Key{codexServers}) {
			// No table can be added to an inline one.
			return "", errInline
		}
		isOurs := len(table) >= 2 && table[0] == codexServers && table[1] == serverName
		isSubtable := len(table) > 2
		switch {
		case !isOurs || s.key == nil:
			edited += s.text
		case o.Remove:
			// The blank line before a header goes with it.
			if s.header && strings.HasSuffix(edited, "\n\n") {
				edited = edited[:len(edited)-1]
			}
		case isSubtable:
			edited += s.text
		case s.header:
			edited += strings.TrimSuffix(s.text, "\n") + "\n" + wanted
		case s.key[0] != "command" && s.key[0] != "args":
			edited += s.text
		}
	}
	return edited, nil
}

// splitCodex parses a configuration, and takes the tool's table out of it.
func splitCodex(text string) (rest, ours map[string]any, err error) {
	rest = map[string]any{}
	if _, err := toml.Decode(text, &rest); err != nil {
		return nil, nil, err
	}
	servers, _ := rest[codexServers].(map[string]any)
	ours, _ = servers[serverName].(map[string]any)
	delete(servers, serverName)
	if servers != nil && len(servers) == 0 {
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
			s.key = slices.Clone(keys[0])
			s.header = strings.HasPrefix(strings.TrimSpace(s.text), "[")
		}
		all = append(all, s)
		s = statement{}
	}
	return all
}
