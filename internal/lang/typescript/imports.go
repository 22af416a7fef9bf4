package typescript

// This file finds what sources import. It parses nothing: a string that follows one of a few
// words counts, even in a comment, since one import too many only costs a run.

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lspfleet/lspfleet/internal/workspace"
)

type imports struct {
	// places are where relative imports lead, from the root. names are the other imports.
	places, names []string
	// optsIn says that a file asks to be checked, though it may be JavaScript.
	optsIn bool
}

func isRelative(name string) bool {
	return name == "." || name == ".." || strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../")
}

// importWords come before the name of a module. The last is the end of a comment, as bundlers
// take inside import().
var importWords = []string{"from", "import", "require", "module", "types=", "src=", "*/"}

func scanImports(file, text string) imports {
	found := imports{optsIn: strings.Contains(text, "@ts-check")}
	for i := range len(text) {
		quote := text[i]
		if quote != '"' && quote != '\'' && quote != '`' {
			continue
		}
		before := strings.TrimRight(text[max(0, i-80):i], " \t\r\n(")
		isReference := strings.HasSuffix(before, "reference path=")
		if !isReference && !slices.ContainsFunc(importWords, func(word string) bool { return strings.HasSuffix(before, word) }) {
			continue
		}
		name, _, closed := strings.Cut(text[i+1:min(len(text), i+500)], string(quote))
		switch {
		case !closed || name == "" || strings.Contains(name, "\n"):
		case isReference || isRelative(name):
			found.places = append(found.places, path.Join(path.Dir(file), name))
		default:
			found.names = append(found.names, strings.Clone(name))
		}
	}
	return found
}

// scans remembers the imports of files on disk, so that a plan reads only those that changed.
var scans struct {
	sync.Mutex
	byFile map[rootedFile]scan
}

type rootedFile struct{ root, file string }

type scan struct {
	stamp workspace.Stamp
	imports
}

// maxScans bounds what is remembered, for all workspaces together.
const maxScans = 50_000

// readImports gives the imports of a source. A symbolic link imports its target.
func (l *layout) readImports(file string) imports {
	if _, changed := slices.BinarySearch(l.changed, file); changed && isSource(file) {
		return scanImports(file, l.Text(file)) // the disk may have another state's text
	}
	now := time.Now()
	info, err := os.Lstat(l.Abs(file))
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		target, _ := filepath.EvalSymlinks(l.Abs(file))
		return imports{places: []string{relative(l.Workspace.Root, target)}}
	}
	if err != nil || !isSource(file) {
		return imports{}
	}
	key, stamp := rootedFile{l.Workspace.Root, file}, workspace.StampOf(info)
	scans.Lock()
	known, ok := scans.byFile[key]
	scans.Unlock()
	if ok && known.stamp == stamp {
		return known.imports
	}
	found := scanImports(file, l.Text(file))
	if stamp.SettledAt(now) {
		remember(key, scan{stamp, found})
	}
	return found
}

func remember(key rootedFile, s scan) {
	scans.Lock()
	defer scans.Unlock()
	if scans.byFile == nil || len(scans.byFile) >= maxScans {
		scans.byFile = map[rootedFile]scan{}
	}
	scans.byFile[key] = s
}

// importsAt gathers the imports that lead out of a stem's files.
func (l *layout) importsAt(stem string) imports {
	all, known := l.imported[stem]
	if known {
		return all
	}
	for _, file := range l.filesAt(stem) {
		if !isSource(file) && extension(file) != "" {
			continue
		}
		found := l.readImports(file)
		all.names = append(all.names, found.names...)
		for _, place := range found.places {
			if !strings.HasPrefix(place, stem+"/") {
				all.places = append(all.places, place)
			}
		}
	}
	slices.Sort(all.places)
	slices.Sort(all.names)
	all.places, all.names = slices.Compact(all.places), slices.Compact(all.names)
	l.imported[stem] = all
	return all
}
