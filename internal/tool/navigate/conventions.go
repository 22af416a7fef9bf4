package navigate

import (
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/text/position"
)

// This file has all that the package assumes of languages: where installed packages lie, what a stub
// is called, and a few keywords.

// isInstalled reports whether a path of the workspace lies where packages are kept.
func isInstalled(file string) bool {
	folders, _ := path.Split(file)
	for folder := range strings.SplitSeq(folders, "/") {
		if lang.IsPackageStore(folder) || folder == ".venv" {
			return true
		}
	}
	return false
}

// installedFolders lists the folders that one of files marks as installed. Each ends in a slash.
func installedFolders(files []string) (folders []string) {
	markers := lang.EnvironmentMarkers()
	for _, file := range files {
		folder, name := path.Split(file)
		marksVendored := name == "modules.txt" && path.Base(folder) == "vendor"
		if folder != "" && (marksVendored || slices.Contains(markers, name)) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// isStubPair reports whether one of two files has the other's types, as money.pyi has
// those of money.py, and money.d.ts those of money.js.
func isStubPair(a, b string) bool { return isStub(a) != isStub(b) && stem(a) == stem(b) }

func isStub(file string) bool {
	return strings.HasSuffix(file, ".pyi") || strings.Contains(path.Base(file), ".d.")
}

// stem is what the paths of a file and its stub have in common.
func stem(file string) string {
	withoutExtension := strings.TrimSuffix(file, path.Ext(file))
	return strings.TrimSuffix(withoutExtension, ".d")
}

func isImport(line string) bool { return position.FindWord(line, "import") >= 0 }

// isStructural reports whether a type with this signature can have subtypes that do not name it.
func isStructural(signature string) bool { return position.FindWord(signature, "Protocol") >= 0 }

// hasTypeKeyword reports whether a text has a word that starts the declaration of a type with bases.
func hasTypeKeyword(text string) bool {
	return strings.Contains(text, "class ") || strings.Contains(text, "interface ") || strings.Contains(text, "struct ")
}
