package git

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file lists the files of a commit, of a stash and of the index.

// isRegular tells the mode of a file from that of a link or a submodule.
func isRegular(mode string) bool { return strings.HasPrefix(mode, "100") }

func isLink(mode string) bool { return mode == "120000" }

// Tree lists the regular files of a commit.
func (r *Repository) Tree(ctx context.Context, commit ID) (map[string]ID, error) {
	return r.list(ctx, commit, isRegular)
}

// Links lists the symbolic links of a commit. The content of each is the path that it leads to.
func (r *Repository) Links(ctx context.Context, commit ID) (map[string]ID, error) {
	return r.list(ctx, commit, isLink)
}

func (r *Repository) list(ctx context.Context, commit ID, hasKind func(mode string) bool) (map[string]ID, error) {
	out, err := r.output(ctx, "ls-tree", "-r", "-z", string(commit))
	files := map[string]ID{}
	for record := range strings.SplitSeq(out, "\x00") {
		header, path, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(header); len(fields) == 3 && hasKind(fields[0]) && filepath.IsLocal(path) {
			files[path] = ID(fields[2])
		}
	}
	return files, err
}

// Stashed lists the regular files of a stash, those that were untracked among them.
func (r *Repository) Stashed(ctx context.Context, stash ID) (map[string]ID, error) {
	files, err := r.Tree(ctx, stash)
	untracked, _ := r.Tree(ctx, stash+"^3") // most stashes have none
	maps.Copy(files, untracked)
	return files, err
}

// Find returns what each of some commits has at each of some paths: for each commit, a list
// in the order of the paths. An ID is empty where a commit has no such file.
func (r *Repository) Find(ctx context.Context, commits []ID, paths []string) (map[ID][]ID, error) {
	var input strings.Builder
	for _, commit := range commits {
		for _, path := range paths {
			// No name in a line can hold a newline, so such a file is not found.
			input.WriteString(string(commit) + ":./" + strings.ReplaceAll(path, "\n", "?") + "\n")
		}
	}
	out, err := r.pipe(ctx, input.String(), "cat-file", "--batch-check=%(objectname)")
	lines := strings.Split(out, "\n")
	found := map[ID][]ID{}
	for i, commit := range commits {
		found[commit] = make([]ID, len(paths))
		for j := range paths {
			if at := i*len(paths) + j; at < len(lines) && ID(lines[at]).IsValid() {
				found[commit][j] = ID(lines[at])
			}
		}
	}
	return found, err
}

// Untracked lists the files that are neither in the index nor ignored.
func (r *Repository) Untracked(ctx context.Context) ([]string, error) {
	out, err := r.output(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// An Index is what Git last saw of each tracked file and symbolic link.
type Index struct {
	Files, Links map[string]Tracked
	written      time.Time
}

// Tracked is one file of an [Index].
type Tracked struct {
	ID ID
	// Sparse is set if the checkout leaves the file out on purpose.
	Sparse bool
	// seen is the rest of the record, with the file's times and size.
	seen string
}

// MayBeSparse reports whether the worktree has rules that leave tracked files out.
func (r *Repository) MayBeSparse() bool { return exists(r.dir, "info/sparse-checkout") }

// Index reads the index.
func (r *Repository) Index(ctx context.Context) (Index, error) {
	index := Index{Files: map[string]Tracked{}, Links: map[string]Tracked{}}
	if info, err := os.Stat(filepath.Join(r.dir, "index")); err == nil {
		index.written = info.ModTime()
	}
	out, err := r.output(ctx, "ls-files", "-z", "-t", "--stage", "--debug")
	// A record is "TAG MODE ID STAGE\tPATH\x00", and then indented lines.
	for out != "" {
		record, rest, _ := strings.Cut(out, "\x00")
		for out = rest; strings.HasPrefix(out, " "); {
			_, out, _ = strings.Cut(out, "\n")
		}
		header, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(header)
		if len(fields) != 4 || !filepath.IsLocal(path) {
			continue
		}
		// An ID outlives the listing, and must not keep it in memory.
		tracked := Tracked{ID(strings.Clone(fields[2])), fields[0] == "S", rest[:len(rest)-len(out)]}
		if isRegular(fields[1]) {
			index.Files[path] = tracked
		} else if isLink(fields[1]) {
			index.Links[path] = tracked
		}
	}
	return index, err
}

// Unchanged returns the ID of a working file if its times and size prove, with no
// need to read it, that it is as Git last saw it. Otherwise it returns "".
func (x Index) Unchanged(path string, info fs.FileInfo) ID {
	f, at := x.Files[path], info.ModTime()
	if f.ID != "" && workspace.StampOf(info).SettledAt(x.written) &&
		strings.Contains(f.seen, fmt.Sprintf("mtime: %d:%d\n", at.Unix(), at.Nanosecond())) &&
		strings.Contains(f.seen, fmt.Sprintf("size: %d\t", info.Size())) {
		return f.ID
	}
	return ""
}
