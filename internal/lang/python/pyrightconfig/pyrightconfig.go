// Package pyrightconfig reads pyright's settings. They say which files are judged, where the packages
// lie, and which other files configure a project, so three parts of the language need them.
package pyrightconfig

import (
	"cmp"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"
)

// Settings are those of pyright or basedpyright. Each path has forward slashes, and has
// been resolved against the file that holds it.
type Settings struct {
	Extends                  string
	Include, Exclude, Ignore []string
	ExtraPaths               []string
	StubPath, VenvPath, Venv string
	TypeCheckingMode         string
	FailOnWarnings           *bool

	// Files are those that were read: the first, and then each that is extended.
	Files []string `json:"-" toml:"-"`
}

// A Reader reads as much as it can of the settings. It is for the checker to say what is wrong with them.
type Reader struct {
	// Read returns "" for a file that is missing.
	Read func(file string) string
	// IsBased has basedpyright's table of a pyproject.toml count before pyright's.
	IsBased bool
}

// Load reads a file, over the ones that it extends.
func (r Reader) Load(file string) Settings { return r.load(filepath.ToSlash(file), nil) }

// maxExtended ends a chain that leads back to itself through links.
const maxExtended = 16

func (r Reader) load(file string, extending []string) Settings {
	if file == "" || slices.Contains(extending, file) || len(extending) > maxExtended {
		return Settings{}
	}
	own := r.decode(file)
	resolve := func(name string) string {
		name = strings.ReplaceAll(name, `\`, "/")
		if name == "" || filepath.IsAbs(name) {
			return name
		}
		return path.Join(path.Dir(file), name)
	}
	base := r.load(resolve(own.Extends), append(extending, file))
	list := func(names, inherited []string) []string {
		if names == nil {
			return inherited
		}
		for i, name := range names {
			names[i] = resolve(name)
		}
		return names
	}
	return Settings{
		Include:          list(own.Include, base.Include),
		Exclude:          list(own.Exclude, base.Exclude),
		Ignore:           list(own.Ignore, base.Ignore),
		ExtraPaths:       list(own.ExtraPaths, base.ExtraPaths),
		StubPath:         cmp.Or(resolve(own.StubPath), base.StubPath),
		VenvPath:         cmp.Or(resolve(own.VenvPath), base.VenvPath),
		Venv:             cmp.Or(own.Venv, base.Venv),
		TypeCheckingMode: cmp.Or(own.TypeCheckingMode, base.TypeCheckingMode),
		FailOnWarnings:   cmp.Or(own.FailOnWarnings, base.FailOnWarnings),
		Files:            append([]string{file}, base.Files...),
	}
}

func (r Reader) decode(file string) (own Settings) {
	text := strings.TrimPrefix(r.Read(file), "\ufeff")
	if path.Ext(file) != ".toml" {
		if data, err := hujson.Standardize([]byte(text)); err == nil {
			_ = json.Unmarshal(data, &own)
		}
		return own
	}
	if !strings.Contains(text, "pyright") {
		return own
	}
	var manifest struct {
		Tool struct{ Pyright, Basedpyright *Settings }
	}
	_, _ = toml.Decode(text, &manifest)
	if !r.IsBased {
		manifest.Tool.Basedpyright = nil
	}
	return *cmp.Or(manifest.Tool.Basedpyright, manifest.Tool.Pyright, &own)
}

// Extended lists the files that the first extends.
func (p Settings) Extended() []string { return p.Files[min(1, len(p.Files)):] }

// Virtualenv is the folder that the settings name, or "". One of the two keys alone has no effect.
func (p Settings) Virtualenv() string {
	if p.VenvPath == "" || p.Venv == "" {
		return ""
	}
	return filepath.Join(p.VenvPath, p.Venv)
}
