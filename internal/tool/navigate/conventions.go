package navigate

import (
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/text/position"
)

// This file asks the table of languages where installed packages lie and what a stub is called. It also
// has the few keywords that most languages share.

// isInstalled reports whether a path of the workspace lies where packages are kept.
func isInstalled(file string) bool {
	folders, _ := path.Split(file)
	return slices.ContainsFunc(strings.Split(folders, "/"), lang.HoldsInstalledCode)
}

// installedFolders lists the folders that one of files marks as installed. Each ends in a slash.
func installedFolders(files []string) (folders []string) {
	for _, file := range files {
		folder, _ := path.Split(file)
		if folder != "" && lang.MarksInstalledCode(file) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// isStubPair reports whether one of two files has the other's types, as money.pyi has
// those of money.py, and money.d.ts those of money.js.
func isStubPair(a, b string) bool {
	stemA, isStubA := stem(a)
	stemB, isStubB := stem(b)
	return isStubA != isStubB && stemA == stemB
}

// stem is what the paths of a file and its stub have in common.
func stem(file string) (stem string, isStub bool) {
	for _, suffix := range lang.SyntaxOf(file).StubSuffixes {
		if rest, found := strings.CutSuffix(file, suffix); found {
			return rest, true
		}
	}
	return strings.TrimSuffix(file, path.Ext(file)), false
}

func isImport(line string) bool { return position.FindWord(line, "import") >= 0 }

// isStructural reports whether a type with this signature can have subtypes that do not name it.
func isStructural(file, signature string) bool {
	base := lang.SyntaxOf(file).StructuralBase
	return base != "" && position.FindWord(signature, base) >= 0
}

// hasTypeKeyword reports whether a text has a word that starts the declaration of a type with bases.
func hasTypeKeyword(text string) bool {
	return strings.Contains(text, "class ") || strings.Contains(text, "interface ") || strings.Contains(text, "struct ")
}
