package imports

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file reads into an index the files that have changed, and those that they newly import.

// maxReaders bounds the files that are read and parsed at once.
const maxReaders = 8

// refresh reads what has changed. The wanted files are read even if nothing imports them.
func (x *Index) refresh(ctx context.Context, wanted []string) error {
	unlinked := x.takeStale()
	if x.layout == nil {
		x.makeLayout()
		unlinked = slices.Collect(maps.Values(x.files))
	}
	for _, f := range unlinked {
		f.Provides, f.Needs = nil, nil
		// One that is about to be read for the first time is linked then.
		if f.Source != nil || !x.unread[f] {
			x.link(f)
		}
	}
	for _, file := range wanted {
		f := x.files[file]
		if f != nil && f.Source == nil {
			x.unread[f] = true
		}
	}
	for len(x.unread) > 0 {
		x.readUnread(ctx)
		if ctx.Err() != nil {
			return fail.Context(ctx)
		}
	}
	return nil
}

// takeStale takes in the changed paths, and returns the files that are new to the index.
func (x *Index) takeStale() (added []*File) {
	for file := range x.stale {
		if x.outdatesLayout(file) {
			x.layout = nil
		}
		switch {
		case !x.Exists(file):
			x.forget(file)
		case x.rules.isProject(file):
			x.projectFiles[file] = true
		case x.rules.IsSource(file) || x.rules.IncludesAnyFile:
			if x.files[file] == nil {
				x.files[file] = &File{Path: file}
				added = append(added, x.files[file])
			}
			x.markUnread(x.files[file])
		}
	}
	// A cleared map would keep its size, and each later loop would pay for it.
	x.stale = map[string]bool{}
	return added
}

func (x *Index) outdatesLayout(file string) bool {
	comesOrGoes := x.rules.isProject(file) && x.projectFiles[file] != x.Exists(file)
	earlier, isConsulted := x.consulted[file]
	return comesOrGoes || isConsulted && earlier != DigestOf(x.readText(file))
}

func (x *Index) markUnread(f *File) {
	if f.Source != nil || !x.rules.waits(f.Path, x.IsIgnored(f.Path)) {
		x.unread[f] = true
	}
}

func (x *Index) forget(file string) {
	delete(x.projectFiles, file)
	f := x.files[file]
	if f == nil {
		return
	}
	x.unlink(f)
	x.countBorrowed(f.Source, -1)
	delete(x.files, file)
	delete(x.unread, f)
}

// makeLayout reads the project files, and drops all links, since any key may now differ.
func (x *Index) makeLayout() {
	x.consulted = map[string]Digest{}
	x.layout = x.rules.Layout(x.listing.ws.Root, slices.Sorted(maps.Keys(x.projectFiles)), func(file string) string {
		text := x.readText(file)
		// If it changes between two reads, the layout still rests on the first.
		if _, isConsulted := x.consulted[file]; !isConsulted {
			x.consulted[file] = DigestOf(text)
		}
		return text
	})
	x.lastVersions = versions{}
	x.needers = filesByKey{}
	x.providers = filesByKey{}
}

func (x *Index) readText(file string) string {
	if !x.Exists(file) {
		return ""
	}
	return TextOf(x.listing.ws.Read(file)).content
}

// readUnread reads and links the unread files, which may make others unread.
func (x *Index) readUnread(ctx context.Context) {
	files := slices.Collect(maps.Keys(x.unread))
	sources := x.readAll(ctx, files)
	x.unread = map[*File]bool{}
	var changed []*File
	for i, f := range files {
		switch sources[i] {
		case nil:
			x.unread[f] = true
		case f.Source:
		default:
			x.countBorrowed(f.Source, -1)
			x.countBorrowed(sources[i], +1)
			f.previous = f.Source
			f.Source = sources[i]
			changed = append(changed, f)
		}
	}
	for _, f := range changed {
		x.unlink(f)
		x.link(f)
	}
}

// readAll parses files side by side. A source is nil if ctx ended before its turn.
func (x *Index) readAll(ctx context.Context, files []*File) []*Source {
	sources := make([]*Source, len(files))
	var taken atomic.Int64
	work := func() {
		for {
			i := int(taken.Add(1)) - 1
			if i >= len(files) || ctx.Err() != nil {
				return
			}
			sources[i] = x.read(files[i])
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(files), maxReaders) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	return sources
}

// read returns what must become a file's source, and gives it the stamp that goes with that.
func (x *Index) read(f *File) *Source {
	ws := x.listing.ws
	if f.stamp.IsOf(ws.Abs(f.Path)) {
		return f.Source
	}
	now, err := ws.Read(f.Path)
	if err != nil {
		f.stamp = workspace.Stamp{}
		return unreadable()
	}
	f.stamp = now.Stamp()
	return x.sourceOf(f.Path, now.Text)
}

// sourceOf parses a text, unless the index has it already.
func (x *Index) sourceOf(file, text string) *Source {
	text = unixLines(text)
	sum := DigestOf(text)
	f := x.files[file]
	switch {
	case f == nil:
	case f.Source != nil && f.Source.text == sum:
		return f.Source
	case f.previous != nil && f.previous.text == sum:
		return f.previous
	}
	src := x.parse(file, text)
	src.text = sum
	for i := range src.Imports {
		// A part of the text would keep all of it in memory.
		src.Imports[i].Name = strings.Clone(src.Imports[i].Name)
	}
	return src
}

func (x *Index) parse(file, text string) (src *Source) {
	survive(func() { src = x.rules.Parse(file, text) })
	if src == nil {
		src = unreadable()
		src.hasPanicked = true
	}
	return src
}

func (x *Index) countBorrowed(src *Source, change int) {
	if src == nil {
		return
	}
	for _, w := range slices.Concat(src.Borrowed, src.Aliased) {
		x.borrowers[w] += change
		if x.borrowers[w] == 0 {
			delete(x.borrowers, w)
		}
	}
}
