package c

// This file reads a compilation database, and tells when it is out of date.

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/toolchain"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

const regenerate = "have the build write compile_commands.json again, as with `cmake -B build` or `bear -- make`"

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
		for len(words) > 0 && slices.Contains(toolchain.CLaunchers, programName(words[0])) {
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

// isBuildFile reports whether a file may have a say in the database's commands.
func (db *database) isBuildFile(file string) bool {
	isAboveSources := db.folders[path.Dir(file)]
	switch path.Base(file) {
	case "CMakeLists.txt", "meson.build", "meson.options", "meson_options.txt":
		return isAboveSources
	case "Makefile", "makefile", "GNUmakefile", "Makefile.am":
		return isAboveSources && db.isMadeByMake
	}
	return extension(file) == "cmake" && !db.isMadeByMake || extension(file) == "mk" && db.isMadeByMake
}

// staleGaps tells of a build file that was changed after the database was written.
func (db *database) staleGaps(changed []string) []messages.Gap {
	written, err := os.Stat(db.state.Abs(db.file))
	if err != nil {
		return nil
	}
	for _, file := range changed {
		// What is ignored is the build's own output.
		_, isListed := slices.BinarySearch(db.state.Files(), file)
		if !isListed || !db.isBuildFile(file) {
			continue
		}
		if info, err := os.Stat(db.state.Abs(file)); err == nil && info.ModTime().After(written.ModTime()) {
			text := db.file + " is older than " + file + ", so its flags may be out of date"
			return []messages.Gap{{Code: messages.GapNotJudged, Text: text, Cure: regenerate}}
		}
	}
	return nil
}

var (
	// ownFolder matches the ways in which a build file names the folder that it lies in.
	ownFolder = regexp.MustCompile(`^\$[{(](CMAKE_CURRENT_(SOURCE|LIST)_DIR|PROJECT_SOURCE_DIR|srcdir)[})]/`)
	buildWord = regexp.MustCompile(`(\$[{(]\w+[})]|[\w./+-])+`)
)

// stillNamed makes an error of each line of a build file that names one of some missing sources.
func (db *database) stillNamed(missing []string) (problems []messages.Diagnostic) {
	if len(missing) == 0 {
		return nil
	}
	for _, file := range db.state.Files() {
		if !db.isBuildFile(file) {
			continue
		}
		for i, line := range strings.Split(db.state.Text(file), "\n") {
			line, _, _ = strings.Cut(line, "#")
			for _, word := range buildWord.FindAllString(line, -1) {
				named := path.Join(path.Dir(file), ownFolder.ReplaceAllString(word, ""))
				if source := db.missingSource(named, missing); source != "" {
					problems = append(problems, messages.Diagnostic{
						Path: file, Range: messages.Range{Line: i + 1, Column: 1}, Severity: messages.SeverityError,
						Message: "the build names " + source + ", which does not exist",
					})
				}
			}
		}
	}
	return problems
}

// missingSource finds the missing source that a path stands for. A Makefile may name its object file.
func (db *database) missingSource(named string, missing []string) (source string) {
	if slices.Contains(missing, named) {
		return named
	}
	stem, isObject := strings.CutSuffix(named, ".o")
	if !isObject {
		return ""
	}
	for _, ext := range sourceExtensions {
		candidate := stem + "." + ext
		if db.state.Exists(candidate) {
			return ""
		} else if slices.Contains(missing, candidate) {
			source = candidate
		}
	}
	return source
}
