package checker

// This file reads a compilation database.

import (
	"encoding/json"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/c/environment"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

type database struct {
	state *verdict.State
	file  string
	units []*unit
	// folders are those that hold a unit's source, at any depth.
	folders map[string]bool
	// isMadeByMake says that the project has no better build file than a Makefile.
	isMadeByMake bool
}

// A unit is one command for a source of the workspace.
type unit struct {
	// source is relative to the root, and dir is absolute.
	source, dir string
	compiler    string
	flags       []flag
	// responses are its response files, relative to the root. One that cannot be read is in unread.
	responses []string
	unread    string
}

func readDatabase(state *verdict.State, file string) (*database, error) {
	var entries []struct {
		Directory, File, Command string
		Arguments                []string
	}
	if err := json.Unmarshal([]byte(state.Text(file)), &entries); err != nil {
		return nil, err
	}
	db := &database{state: state, file: file, folders: map[string]bool{}}
	db.isMadeByMake = state.Named("CMakeLists.txt") == nil && state.Named("meson.build") == nil
	for _, entry := range entries {
		u := &unit{dir: absolute(state.Abs(path.Dir(file)), entry.Directory)}
		words := entry.Arguments
		if words == nil {
			words = splitWords(entry.Command)
		}
		for len(words) > 0 && slices.Contains(environment.Launchers, programName(words[0])) {
			words = words[1:]
		}
		u.source = db.relative(absolute(u.dir, entry.File))
		if len(words) == 0 || !isSource(u.source) {
			continue
		}
		u.compiler = words[0]
		u.flags = groupFlags(db.expand(u, words[1:]))
		db.units = append(db.units, u)
		for dir := path.Dir(u.source); !db.folders[dir]; dir = path.Dir(dir) {
			db.folders[dir] = true
		}
	}
	return db, nil
}

func programName(program string) string { return strings.TrimSuffix(filepath.Base(program), ".exe") }

func absolute(dir, file string) string {
	if filepath.IsAbs(file) {
		return filepath.Clean(file)
	}
	return filepath.Join(dir, file)
}

// relative is an absolute path as the workspace names it, or "" if it lies outside.
func (db *database) relative(abs string) string {
	rel, inside := db.state.Workspace.Rel(abs)
	if !inside {
		// The build may have been set up by way of a link to the root.
		rel, _ = db.state.Workspace.Resolve(abs)
	}
	return rel
}

// maxResponses bounds the response files of a command, which may name each other.
const maxResponses = 16

// expand puts the words of each @file in its place, so that no flag gets past unread.
func (db *database) expand(u *unit, words []string) (expanded []string) {
	for _, word := range words {
		name, isResponse := strings.CutPrefix(word, "@")
		if !isResponse {
			expanded = append(expanded, word)
			continue
		}
		file := db.relative(absolute(u.dir, name))
		if file != "" && db.state.Exists(file) && len(u.responses) < maxResponses {
			u.responses = append(u.responses, file)
			expanded = append(expanded, db.expand(u, splitWords(db.state.Text(file)))...)
		} else if path.Ext(name) != ".modmap" { // CMake writes that one only as it builds
			u.unread = name
		}
	}
	return expanded
}

// splitWords splits a command as a shell would, but expands nothing.
func splitWords(command string) (words []string) {
	var word strings.Builder
	var quote byte
	inWord := false
	for i := 0; i < len(command); i++ {
		c := command[i]
		switch {
		case c == '\\' && i+1 < len(command) && isEscaped(command[i+1], quote):
			i++
			word.WriteByte(command[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && strings.IndexByte(" \t\r\n", c) >= 0:
			if inWord {
				words = append(words, word.String())
			}
			word.Reset()
			inWord = false
			continue
		default:
			word.WriteByte(c)
		}
		inWord = true
	}
	if inWord {
		words = append(words, word.String())
	}
	return words
}

// isEscaped reports whether a backslash before c only protects it.
func isEscaped(c, quote byte) bool {
	if runtime.GOOS == "windows" {
		return c == '"'
	}
	return quote == 0 || quote == '"' && strings.IndexByte("\"\\$`", c) >= 0
}
