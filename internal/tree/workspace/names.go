package workspace

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// This file is for systems on which one file has several spellings.

const onWindows = runtime.GOOS == "windows"

// isPlainName reports whether an absolute path can only name an ordinary file. On Windows
// a colon names a stream, NUL and its like are devices in every folder, and a final dot
// or space is dropped.
func isPlainName(abs string) bool {
	return !onWindows || !slices.ContainsFunc(strings.Split(abs[len(filepath.VolumeName(abs)):], `\`), func(name string) bool {
		return name != "" && (!filepath.IsLocal(name) || strings.TrimRight(name, ". ") != name)
	})
}

// realPath resolves an existing path's links, and spells it as its folders do.
// [filepath.EvalSymlinks] does both on Windows, and only the first on macOS.
func realPath(abs string) (string, error) {
	target, err := filepath.EvalSymlinks(abs)
	if err == nil && runtime.GOOS == "darwin" {
		target = trueCase(target)
	}
	return target, err
}

// trueCase also goes by the folders for accents, of which macOS takes both forms for one.
func trueCase(abs string) string {
	if abs == filepath.Dir(abs) {
		return abs
	}
	dir, name := trueCase(filepath.Dir(abs)), filepath.Base(abs)
	var names []string
	if folder, err := os.Open(dir); err == nil {
		names, _ = folder.Readdirnames(0)
		_ = folder.Close()
	}
	if slices.Contains(names, name) {
		return filepath.Join(dir, name)
	}
	isSameName := func(other string) bool { return strings.EqualFold(norm.NFC.String(other), norm.NFC.String(name)) }
	if i := slices.IndexFunc(names, isSameName); i >= 0 {
		name = names[i]
	}
	return filepath.Join(dir, name)
}
