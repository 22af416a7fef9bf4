package snapshot

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/git"
)

// A Source is a workspace, and the bounds on reading it.
type Source struct {
	// Root is absolute and free of symbolic links.
	Root                     string
	MaxEntries, MaxFileBytes int
}

func (s Source) abs(path string) string { return filepath.Join(s.Root, path) }

const (
	// maxKeptBytes bounds the texts in one snapshot.
	maxKeptBytes = 64 << 20
	// fewFiles are quicker to keep than to look up in Git's index.
	fewFiles = 32
)

type snapshot struct {
	top *folder
	// repo is nil outside a repository.
	repo     *git.Repository
	position git.Position
}

// A recorder takes the snapshots of one source, for all of its sessions.
type recorder struct {
	Source
	// turn guards last.
	turn chan struct{}
	last snapshot
}

func newRecorder(source Source) *recorder {
	return &recorder{Source: source, turn: make(chan struct{}, 1), last: snapshot{top: empty}}
}

func (r *recorder) take(ctx context.Context) (*snapshot, error) {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return nil, fail.Context(ctx)
	}
	now := r.last
	top, fresh, err := scanTree(ctx, r.Source, now.top)
	if err != nil {
		return nil, err
	}
	if now.top = top; fresh != nil {
		room := maxKeptBytes - top.kept()
		var index git.Index
		if r.last.top == empty || len(fresh) > fewFiles || room < maxKeptBytes/2 {
			// Without Git, or with an index that it cannot read, texts are kept.
			if now.repo == nil {
				now.repo, _ = git.Open(ctx, r.Root)
			}
			if now.repo != nil {
				index, _ = now.repo.Index(ctx)
			}
		}
		r.fill(ctx, fresh, index, room)
	}
	if now.repo != nil {
		now.position, _ = now.repo.Since(ctx, now.position)
	}
	if ctx.Err() != nil {
		return nil, fail.Context(ctx)
	}
	r.last = now
	return &now, nil
}

// fill finds the contents of fresh files: in the index, or else on disk for as
// many as there is room, the small ones first.
func (r *recorder) fill(ctx context.Context, fresh []freshFile, index git.Index, room int) {
	var unread []freshFile
	for _, f := range fresh {
		if info := f.observe(r.abs(f.path)); info != nil {
			if f.id = index.Unchanged(f.path, info); f.id == "" {
				unread = append(unread, f)
			}
		}
	}
	slices.SortFunc(unread, func(a, b freshFile) int { return cmp.Compare(a.size, b.size) })
	for _, f := range unread {
		tracked := index.Files[f.path].ID
		if ctx.Err() != nil || tracked == "" && f.size > int64(room) {
			continue
		}
		if r.load(f.path, f.file); f.text != nil && tracked.Names(f.text) {
			f.id, f.text = tracked, nil
		} else if len(f.text) > room {
			f.text = nil
		}
		room -= len(f.text)
	}
}

// load reads a file into f, and reports whether it exists.
func (s Source) load(path string, f *file) bool {
	info := f.observe(s.abs(path))
	if info != nil {
		f.text = read(s.abs(path), info, s.MaxFileBytes)
	}
	return info != nil
}
