package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
)

// This file decodes a configuration file. That has two spellings for a server: an
// [[lsp_servers]] table, and one under [capabilities.lsp.servers].

// file is a configuration file, in both of its spellings.
type file struct {
	Config
	List         []serverTable  `toml:"lsp_servers"`
	CheckerList  []checkerTable `toml:"checkers"`
	Capabilities struct {
		LSP struct {
			Enabled        *bool                  `toml:"enabled"`
			MaxDiagnostics *int                   `toml:"max_diagnostics"`
			TimeoutSecs    *float64               `toml:"timeout_secs"`
			Servers        map[string]serverTable `toml:"servers"`
		} `toml:"lsp"`
	} `toml:"capabilities"`

	meta toml.MetaData
}

// serverTable adds the keys whose TOML form differs from their Go form.
type serverTable struct {
	Server
	Enabled     *bool      `toml:"enabled"`
	Timeout     *int       `toml:"timeout_seconds"`
	Memory      *int       `toml:"memory_limit_mb"`
	Options     jsonObject `toml:"initialization_options"`
	Config      jsonObject `toml:"settings"`
	CodeOptions jsonObject `toml:"workspace_code_options"`
	// The decoder would take a list or a string for an empty map.
	Vars stringTable `toml:"env"`
	IDs  stringTable `toml:"language_ids"`
}

type stringTable map[string]string

func (t *stringTable) UnmarshalTOML(value any) error {
	var object jsonObject
	if object.UnmarshalTOML(value) != nil || json.Unmarshal(object, t) != nil {
		return errors.New(`give a table of strings, such as { name = "value" }`)
	}
	return nil
}

// jsonObject is a free-form table, kept as the JSON that a server gets.
type jsonObject json.RawMessage

func (j *jsonObject) UnmarshalTOML(value any) (err error) {
	if _, ok := value.(map[string]any); !ok {
		return errors.New("give a table, such as { key = true }")
	}
	*j, err = json.Marshal(value)
	return err
}

// Parse reads a configuration file. It leaves the checks that need presets to
// package catalog.
func Parse(data []byte) (Config, error) {
	f, err := decode(data, MaxFileBytes)
	if err != nil {
		return Config{}, err
	}
	if limit := f.Limits.MaxConfigBytes; limit != 0 && len(data) > limit {
		return Config{}, tooLarge(limit)
	}
	lsp := f.Capabilities.LSP
	for _, table := range f.List {
		if err := f.add(table, f.switchedOff()); err != nil {
			return Config{}, err
		}
	}
	for _, name := range f.serverNames() {
		table := lsp.Servers[name]
		if table.Name != "" && table.Name != name {
			return Config{}, fmt.Errorf("capabilities.lsp.servers.%s has a name key; remove it, since the table's name is the server's", name)
		}
		table.Name = name
		for i, extension := range table.Extensions {
			table.Extensions[i] = strings.TrimPrefix(extension, ".")
		}
		if err := f.add(table, lsp.Enabled == nil || f.switchedOff()); err != nil {
			return Config{}, err
		}
	}
	for _, table := range f.CheckerList {
		if err := f.addChecker(table); err != nil {
			return Config{}, err
		}
	}
	if lsp.Enabled != nil && *lsp.Enabled && len(f.Servers)+len(f.Checkers) == 0 {
		f.warn("capabilities.lsp is enabled, but no server is configured; add [capabilities.lsp.servers.NAME] or [[lsp_servers]]")
	}
	return f.Config, nil
}

func decode(data []byte, limit int) (*file, error) {
	if len(data) > limit {
		return nil, tooLarge(limit)
	}
	f := new(file)
	err := checkDepth(data)
	if err != nil {
		return nil, err
	}
	f.meta, err = toml.Decode(string(data), f)
	if err != nil {
		return nil, fmt.Errorf("%w; correct that line, and save the file as TOML in UTF-8", err)
	}
	if err := cmp.Or(f.checkKeys(), f.foldAliases()); err != nil {
		return nil, err
	}
	// In a file, 0 is a mistake and not a way to ask for the default.
	return f, cmp.Or(
		checkDefined(f, "limits", limitCounts(&f.Limits)), checkDefined(f, "limits", limitWaits(&f.Limits)),
		checkDefined(f, "fleet", fleetCounts(&f.Fleet)), checkDefined(f, "fleet", fleetWaits(&f.Fleet)))
}

// ErrTooLarge reports a file over its limit.
var ErrTooLarge = errors.New("the file is too large")

func tooLarge(limit int) error {
	return fmt.Errorf("%w: the limit is %d bytes (max_config_bytes); shorten it", ErrTooLarge, limit)
}

func checkDefined[T int | float64](f *file, table string, bounds []bound[T]) error {
	for _, b := range bounds {
		if err := b.check(table + "."); err != nil && f.defines(table, b.key) {
			return err
		}
	}
	return nil
}

// defines reports whether the file has a key, or one below it. Like the decoder,
// it ignores letter case.
func (f *file) defines(path ...string) bool {
	return slices.ContainsFunc(f.meta.Keys(), func(key toml.Key) bool { return under(key, path...) })
}

func under(key toml.Key, path ...string) bool {
	return len(key) >= len(path) && slices.EqualFunc(key[:len(path)], path, strings.EqualFold)
}

// isFreeForm reports whether a key lies in a table that goes to a server as it is.
func isFreeForm(key toml.Key) bool {
	switch {
	case under(key, "lsp_servers"):
		key = key[1:]
	case under(key, "capabilities", "lsp", "servers") && len(key) > 4:
		key = key[4:]
	default:
		return false
	}
	return under(key, "settings") || under(key, "initialization_options") || under(key, "workspace_code_options")
}

// checkKeys refuses an unknown key in our tables. The top level is shared with
// the host, so a stray key there can only be warned of.
func (f *file) checkKeys() error {
	for _, key := range f.meta.Keys() {
		if len(key) == 3 && under(key, "capabilities", "lsp", "servers") && f.meta.Type(key...) != "Hash" {
			return fmt.Errorf("%s is not a table; write each server as [capabilities.lsp.servers.NAME]", key)
		}
	}
	for _, key := range f.meta.Undecoded() {
		table := strings.ToLower(key[0])
		switch {
		case table == "capabilities" && !under(key, "capabilities", "lsp"), isFreeForm(key):
		case slices.Contains([]string{"capabilities", "lsp_servers", "checkers", "limits", "fleet", "sandbox"}, table):
			return fmt.Errorf("unknown key %.200s; check its spelling and its table against docs/configuration.md, or remove it", key)
		case len(key) == 1 && lookalike(table) != "":
			f.warn("the top-level key %s is ignored; did you mean %s?", key, lookalike(table))
		}
	}
	return nil
}

// lookalike names the key of ours that a top-level key may be a slip for: one
// with the same letters, give or take a plural, or one that lost its table.
func lookalike(key string) string { return lookalikes()[letters(key)] }

var lookalikes = sync.OnceValue(func() map[string]string {
	byLetters := map[string]string{}
	for _, ours := range strings.Fields(`safety extra_actions report_hints library_locations allow_hardlinks
		lsp_servers lsp_servers.run_workspace_code checkers limits fleet fleet.user_caches
		fleet.scratch_dir fleet.cache_dir fleet.max_servers limits.memory_limit_mb sandbox.accept_gaps`) {
		byLetters[letters(ours[strings.Index(ours, ".")+1:])] = ours
	}
	return byLetters
})

func letters(key string) string {
	b := slices.DeleteFunc([]byte(key), func(c byte) bool { return c == '_' || c == '-' || c == 's' })
	slices.Sort(b)
	return string(b)
}

// foldAliases moves the second spelling's two bounds into the limits.
func (f *file) foldAliases() error {
	lsp := f.Capabilities.LSP
	return cmp.Or(
		alias(f, "max_diagnostics", lsp.MaxDiagnostics, &f.Limits.MaxDiagnostics, limitCounts(&f.Limits)),
		alias(f, "timeout_secs", lsp.TimeoutSecs, &f.Limits.WriteWaitSeconds, limitWaits(&f.Limits)))
}

func alias[T int | float64](f *file, key string, value, target *T, bounds []bound[T]) error {
	if value == nil {
		return nil
	}
	b := bounds[slices.IndexFunc(bounds, func(b bound[T]) bool { return b.value == target })]
	if f.defines("limits", b.key) {
		return fmt.Errorf("capabilities.lsp.%s and limits.%s are the same setting; keep one", key, b.key)
	}
	*target = *value
	b.key = key
	return b.check("capabilities.lsp.")
}

func (f *file) switchedOff() bool {
	enabled := f.Capabilities.LSP.Enabled
	return enabled != nil && !*enabled
}

// serverNames lists the second spelling's servers in the order of the file.
func (f *file) serverNames() (names []string) {
	seen := map[string]bool{}
	for _, key := range f.meta.Keys() {
		if len(key) > 3 && under(key, "capabilities", "lsp", "servers") && !seen[key[3]] {
			seen[key[3]] = true
			names = append(names, key[3])
		}
	}
	return names
}

func (f *file) add(t serverTable, off bool) error {
	s := t.Server
	s.Disabled = off || t.off()
	s.Env = t.Vars
	s.LanguageIDs = t.IDs
	s.InitializationOptions = json.RawMessage(t.Options)
	s.Settings = json.RawMessage(t.Config)
	s.WorkspaceCodeOptions = json.RawMessage(t.CodeOptions)
	where := fmt.Sprintf("server %q: ", Name(s))
	var badTimeout, badMemory error
	if t.Timeout != nil {
		s.TimeoutSeconds = *t.Timeout
		badTimeout = timeoutBound("timeout_seconds", t.Timeout, 0).check(where)
	}
	if t.Memory != nil {
		s.MemoryLimitMB = *t.Memory
		badMemory = memoryBound(t.Memory, 0).check(where)
	}
	f.Servers = append(f.Servers, s)
	return cmp.Or(badTimeout, badMemory)
}

func (t serverTable) off() bool { return t.Enabled != nil && !*t.Enabled }

// Name is the name that a server goes by.
func Name(s Server) string {
	if strings.EqualFold(s.Preset, NoPreset) {
		return s.Name
	}
	return cmp.Or(s.Name, strings.ToLower(s.Preset))
}

func (c *Config) warn(format string, operands ...any) {
	if text := fmt.Sprintf(format, operands...); !slices.Contains(c.Warnings, text) {
		c.Warnings = append(slices.Clip(c.Warnings), text)
	}
}
