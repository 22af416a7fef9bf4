package imports

import (
	"iter"
	"maps"
	"path/filepath"
	"slices"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file links the files of one language by their keys. refresh.go keeps them up to date.

// A File is one file of an index, or one version of an edited file.
type File struct {
	Path string
	// Source is nil while the file waits to be imported.
	Source   *Source
	Provides []Key
	Needs    []Need
	// previous spares the parsing of an edit's earlier text.
	previous *Source
	// stamp is that of the text that Source is of, or zero. It spares the reading of a file that may have changed, and has not.
	stamp workspace.Stamp
}

// offers are the keys under which a file is found.
func (f *File) offers() []Key {
	if f.Source.isGlobal() {
		return append(slices.Clip(f.Provides), GlobalKey)
	}
	return f.Provides
}

// An Index is the graph of one language. Rules that are given one may read it until they return.
type Index struct {
	rules              *Rules
	listing            *listing
	files              map[string]*File
	needers, providers filesByKey
	// borrowers counts the files that borrow or alias each word.
	borrowers map[Word]int

	// layout is nil when it must be made again. It comes from the names of projectFiles, and the texts that it consulted.
	layout       Layout
	projectFiles map[string]bool
	consulted    map[string]Digest

	// stale are the paths that have changed, and unread the files to be read.
	stale  map[string]bool
	unread map[*File]bool

	// lastVersions are those of the last batch.
	lastVersions versions
}

type filesByKey map[Key]map[*File]struct{}

func (m filesByKey) add(key Key, f *File) {
	if m[key] == nil {
		m[key] = map[*File]struct{}{}
	}
	m[key][f] = struct{}{}
}

func (m filesByKey) remove(key Key, f *File) {
	delete(m[key], f)
	if len(m[key]) == 0 {
		delete(m, key)
	}
}

func newIndex(rules *Rules, l *listing) *Index {
	x := &Index{
		rules:        rules,
		listing:      l,
		files:        map[string]*File{},
		borrowers:    map[Word]int{},
		projectFiles: map[string]bool{},
		stale:        map[string]bool{},
		unread:       map[*File]bool{},
	}
	for file := range l.files {
		x.stale[file] = true
	}
	return x
}

// Layout is the one that the rules made from the present project files.
func (x *Index) Layout() Layout { return x.layout }

// Providers yields the files that provide a key.
func (x *Index) Providers(key Key) iter.Seq[*File] { return maps.Keys(x.providers[key]) }

// Needers yields the files that need a key.
func (x *Index) Needers(key Key) iter.Seq[*File] { return maps.Keys(x.needers[key]) }

// IsNeeded reports whether any file needs a key.
func (x *Index) IsNeeded(key Key) bool { return len(x.needers[key]) > 0 }

// Paths yields all files of the workspace, of any kind.
func (x *Index) Paths() iter.Seq[string] { return maps.Keys(x.listing.files) }

// Exists reports whether the workspace has a file.
func (x *Index) Exists(file string) bool {
	_, exists := x.listing.files[file]
	return exists
}

// IsIgnored reports whether a file exists and is ignored.
func (x *Index) IsIgnored(file string) bool { return x.listing.files[file] }

// configures reports whether a file is a project file, by name or by use.
func (x *Index) configures(file string) bool {
	_, isConsulted := x.consulted[file]
	return isConsulted || x.rules.isProject(file)
}

// resolve gives a file its keys under a layout.
func (x *Index) resolve(f *File, layout Layout) *File {
	for _, name := range x.listing.names(f.Path) {
		f.Provides = append(f.Provides, layout.Provides(name, f.Source)...)
		if f.Source != nil {
			f.Needs = append(f.Needs, layout.Needs(name, f.Source)...)
		}
	}
	if x.rules.SearchesAbove {
		fromAbove := filepath.Base(x.listing.ws.Root) + "/" + f.Path
		f.Provides = append(f.Provides, layout.Provides(fromAbove, f.Source)...)
	}
	f.Provides = SortedSet(f.Provides)
	if f.Source == nil {
		return f
	}
	f.Needs = append(f.Needs, Need{Key: GlobalKey})
	if f.Source.SeesAll {
		f.Needs = append(f.Needs, Need{AnyKey, Whole(Everything)})
	}
	return f
}

// link enters a file under its keys. A waiting file that is now imported is marked to be read.
func (x *Index) link(f *File) {
	x.resolve(f, x.layout)
	for _, key := range f.offers() {
		x.providers.add(key, f)
		if f.Source == nil && key != GlobalKey && x.IsNeeded(key) {
			x.unread[f] = true
		}
	}
	for _, need := range f.Needs {
		if need.Key != GlobalKey && !x.IsNeeded(need.Key) {
			x.wakeProviders(need.Key)
		}
		x.needers.add(need.Key, f)
	}
}

func (x *Index) wakeProviders(key Key) {
	for provider := range x.providers[key] {
		if provider.Source == nil {
			x.unread[provider] = true
		}
	}
}

func (x *Index) unlink(f *File) {
	x.providers.remove(GlobalKey, f)
	for _, key := range f.Provides {
		x.providers.remove(key, f)
	}
	for _, need := range f.Needs {
		x.needers.remove(need.Key, f)
	}
	f.Provides, f.Needs = nil, nil
}
