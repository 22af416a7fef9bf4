package lang

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/lang/common/filename"
	"github.com/lspfleet/lspfleet/internal/lang/common/language"
)

// This file finds a file's language by its extension.

// FileType finds the type of an extension, which is in lower case and has no dot. Its ID is
// "" for one that is not listed, which is then its own id.
func FileType(extension string) language.FileType {
	if l, fileType := owner(extension); l != nil {
		return fileType
	}
	return language.FileType{ID: otherIDs[extension]}
}

// SyntaxOf is the syntax of a file's language, or the usual one.
func SyntaxOf(file string) language.Syntax {
	if l, _ := owner(filename.Extension(file)); l != nil {
		return l.Syntax
	}
	return language.Syntax{}
}

// ComponentOf is nil unless a file is markup with scripts in it.
func ComponentOf(file string) *language.Component {
	return FileType(filename.Extension(file)).Component
}

// owner finds the language that lists an extension, or returns nil.
func owner(extension string) (*language.Language, language.FileType) {
	for i := range languages {
		for _, fileType := range languages[i].FileTypes {
			if slices.Contains(fileType.Extensions, extension) {
				return &languages[i], fileType
			}
		}
	}
	return nil, language.FileType{}
}

// otherIDs has the protocol's ids for languages that have no folder here.
var otherIDs = map[string]string{
	"fs": "fsharp", "rb": "ruby", "pl": "perl", "kt": "kotlin", "kts": "kotlin",
	"ps1": "powershell", "md": "markdown", "ex": "elixir", "exs": "elixir", "erl": "erlang",
	"hs": "haskell", "ml": "ocaml", "clj": "clojure", "tex": "latex", "tf": "terraform", "txt": "plaintext",
}
