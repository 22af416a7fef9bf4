package catalog

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lspfleet/lspfleet/internal/lang"
)

// This file says which files are a server's, and under which language id it is shown them.

// Handles reports whether s can be shown a file. [Catalog.ServersFor] says whether it is the one to check it.
func (s *Server) Handles(file string) bool { return s.fit(file) > 0 }

// IsProjectFile reports whether a file configures the projects that s serves.
func (s *Server) IsProjectFile(file string) bool {
	return matchAny(s.ProjectFiles, strings.ToLower(file))
}

const globFit = math.MaxInt

// fit ranks the claim of s to a file: a glob, then a longer extension, then a
// shorter one. It is 0 for no claim.
func (s *Server) fit(file string) int {
	file = strings.ToLower(file)
	if matchAny(s.ExceptFiles, file) {
		return 0
	}
	if matchAny(s.Files, file) {
		return globFit
	}
	return max(fitOf(s.Extensions, file), fitOf(s.hosted, file))
}

func fitOf(extensions []string, file string) (fit int) {
	for _, extension := range extensions {
		if stem, ok := strings.CutSuffix(file, extension); ok && strings.HasSuffix(stem, ".") {
			fit = max(fit, len(extension))
		}
	}
	return fit
}

// onlyHosts reports whether s takes a file only beside its own components.
func (s *Server) onlyHosts(file string) bool {
	return s.hosted != nil && fitOf(s.Extensions, strings.ToLower(file)) == 0
}

// isWrittenFor reports whether the operator gave s a file's extension.
func (s *Server) isWrittenFor(file string) bool {
	return fitOf(s.writtenExtensions, strings.ToLower(file)) > 0
}

// excepts reports whether s would navigate a file, but for its except_files.
func (s *Server) excepts(file string) bool {
	file = strings.ToLower(file)
	return !s.Companion() && fitOf(s.Extensions, file) > 0 && matchAny(s.ExceptFiles, file)
}

// joinChoice has s take part in its language's choice of a server, if there is one.
func (s *Server) joinChoice() {
	if s.Companion() {
		return
	}
	s.choice = lang.ChoiceAmong(s.PresetName)
	if s.choice != nil && slices.Contains(s.choice.Hosts, s.PresetName) && len(s.Files) == 0 {
		s.hosted = s.choice.Extensions
	}
}

// canBeToldFrom reports whether a language can choose between two servers for some extension.
func (s *Server) canBeToldFrom(other *Server, extension string) bool {
	choice := cmp.Or(s.choice, other.choice)
	return choice != nil && slices.Contains(choice.Extensions, extension) && s.PresetName != other.PresetName
}

// matchAny matches a glob without a slash against the file's name, at any depth.
func matchAny(globs []string, file string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		if !strings.Contains(glob, "/") {
			return doublestar.MatchUnvalidated(glob, path.Base(file))
		}
		return doublestar.MatchUnvalidated(glob, file)
	})
}

// Language is the language id of a file.
func (s *Server) Language(file string) string {
	name := strings.ToLower(path.Base(file))
	for _, glob := range s.namedLanguages {
		if matchAny([]string{glob}, strings.ToLower(file)) {
			return s.LanguageIDs[glob]
		}
	}
	extension := strings.TrimPrefix(path.Ext(name), ".")
	fileType := lang.FileType(extension)
	usual := cmp.Or(fileType.ID, extension)
	isKnown := fileType.ID != "" || slices.Contains(s.Extensions, extension)
	if extension == "" || !isKnown && s.routesByName(name) {
		// Routed by name, as Dockerfile.dev is: the name tells the language.
		usual, _, _ = strings.Cut(strings.TrimLeft(name, "."), ".")
	}
	if s.LanguageID == fileType.DialectOf {
		return cmp.Or(s.LanguageIDs[extension], usual)
	}
	return cmp.Or(s.LanguageIDs[extension], s.LanguageID, usual)
}

// routesByName tells a glob such as Dockerfile.* from one such as src/*.lua.
func (s *Server) routesByName(name string) bool {
	return slices.ContainsFunc(s.Files, func(glob string) bool {
		glob = path.Base(glob)
		return !strings.HasPrefix(glob, "*") && doublestar.MatchUnvalidated(glob, name)
	})
}
