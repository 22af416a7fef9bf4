package checker

// This file deals with the build files that a database was made from. They are never run, so
// all that can be known is whether the database has fallen behind them.

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/filename"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

const regenerate = "have the build write compile_commands.json again, as with `cmake -B build` or `bear -- make`"

// isBuildFile reports whether a file may have a say in the database's commands. One that is ignored is the build's own output.
func (db *database) isBuildFile(file string) bool {
	if _, isListed := slices.BinarySearch(db.state.Files(), file); !isListed {
		return false
	}
	isAboveSources := db.folders[path.Dir(file)]
	switch path.Base(file) {
	case "CMakeLists.txt", "meson.build", "meson.options", "meson_options.txt":
		return isAboveSources
	case "Makefile", "makefile", "GNUmakefile", "Makefile.am":
		return isAboveSources && db.isMadeByMake
	}
	return filename.Extension(file) == "cmake" && !db.isMadeByMake || filename.Extension(file) == "mk" && db.isMadeByMake
}

// staleGaps tells of a source that the database lacks, or of a build file that was changed
// after it was written.
func (db *database) staleGaps(changed, awaited []string) []messages.Gap {
	if awaited != nil {
		return []messages.Gap{{Code: messages.GapNotJudged, Text: db.file + " has no command for " + awaited[0], Cure: regenerate}}
	}
	written, err := os.Stat(db.state.Abs(db.file))
	if err != nil {
		return nil
	}
	for _, file := range changed {
		if !db.isBuildFile(file) {
			continue
		}
		if info, err := os.Stat(db.state.Abs(file)); err == nil && info.ModTime().After(written.ModTime()) {
			text := db.file + " is older than " + file + ", so its flags may be out of date"
			return []messages.Gap{{Code: messages.GapNotJudged, Text: text, Cure: regenerate}}
		}
	}
	return nil
}

// sourcePattern matches a build file's way to take in all the sources of a folder.
var sourcePattern = lazy.Regexp(`(?i)\*\.c|aux_source_directory`)

// awaitedSources picks the changed sources that have no unit, but may get one when the
// database is written again.
func (db *database) awaitedSources(changed []string) (awaited []string) {
	for _, source := range changed {
		hasUnit := slices.ContainsFunc(db.units, func(u *unit) bool { return u.source == source })
		if !isSource(source) || hasUnit || !db.state.Lists(source) {
			continue
		}
		object := strings.TrimSuffix(path.Base(source), path.Ext(source)) + ".o"
		takesIn := func(file string) bool {
			if !db.isBuildFile(file) && (path.Base(file) != "CMakeLists.txt" || !slices.Contains(changed, file)) {
				return false
			}
			text := db.state.Text(file)
			return strings.Contains(text, path.Base(source)) || strings.Contains(text, object) || sourcePattern.MatchString(text)
		}
		if slices.ContainsFunc(db.state.Files(), takesIn) {
			awaited = append(awaited, source)
		}
	}
	return awaited
}

// settings are the changed build files. The database is not kept with a commit, so that commit's
// flags are out of reach if more than the lists of sources has changed since.
func (db *database) settings(changed []string) (files []verdict.Dependency) {
	for _, file := range changed {
		if db.isBuildFile(file) {
			files = append(files, verdict.Dependency{Path: file, Part: withoutSources})
		}
	}
	return files
}

func withoutSources(text string) string {
	var words []string
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		words = append(words, buildWord.FindAllString(line, -1)...)
	}
	words = slices.DeleteFunc(words, func(word string) bool {
		return isSource(word) || isHeader(word) || filename.Extension(word) == "o"
	})
	return strings.Join(words, " ")
}

var (
	// ownFolder matches the ways in which a build file names the folder that it lies in.
	ownFolder = lazy.Regexp(`^\$[{(](CMAKE_CURRENT_(SOURCE|LIST)_DIR|PROJECT_SOURCE_DIR|srcdir)[})]/`)
	buildWord = lazy.Regexp(`(\$[{(]\w+[})]|[\w./+-])+`)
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
