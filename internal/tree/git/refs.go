package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file finds which commits a worktree stands on, and which have been made in it. It
// compares two states of the branches, so it needs no log of how one led to the other.

// Refs are where a worktree's HEAD and its repository's branches pointed at one moment.
type Refs struct {
	At time.Time `json:"at"`
	// Head is empty before the first commit. Merging is the other side of a merge that has
	// stopped at a conflict.
	Head    ID `json:"head,omitempty"`
	Merging ID `json:"merging,omitempty"`
	// Branches are the tips of the newest branches that this worktree can commit to. Elsewhere
	// are those of remotes, and of the branches that other worktrees have checked out.
	Branches  []ID `json:"branches,omitempty"`
	Elsewhere []ID `json:"elsewhere,omitempty"`
	Stashes   []ID `json:"stashes,omitempty"`
	// stamps are nil unless they prove, while they match, that nothing has moved.
	stamps []workspace.Stamp
}

// Bounds on what is read. Beyond them, the time of a commit says whether it is new.
const (
	maxBranches   = 64
	maxStashes    = 16
	maxNewCommits = 1000
)

// Refs reads the present state. It runs no program if nothing has moved since an earlier one.
func (r *Repository) Refs(ctx context.Context, earlier Refs) (Refs, error) {
	began := time.Now()
	stamps := r.refStamps()
	if slices.Equal(stamps, earlier.stamps) {
		earlier.At = began
		return earlier, nil
	}
	out, err := r.output(ctx, "for-each-ref", "--sort=-committerdate", "--count="+strconv.Itoa(maxBranches),
		"--format=%(objectname) %(HEAD)%(if)%(worktreepath)%(then)taken%(end) %(refname)", "refs/heads", "refs/remotes")
	if err != nil {
		return earlier, err
	}
	now := Refs{At: began}
	for line := range strings.Lines(out) {
		now.addBranch(strings.Fields(line))
	}
	// Each of these fails where there is no such commit.
	if now.Head == "" {
		now.Head, _ = r.Commit(ctx, "HEAD")
	}
	if exists(r.dir, "MERGE_HEAD") {
		now.Merging, _ = r.Commit(ctx, "MERGE_HEAD")
	}
	if exists(r.common, "logs/refs/stash") || exists(r.common, "reftable") {
		out, _ = r.output(ctx, "rev-list", "--walk-reflogs", "--max-count="+strconv.Itoa(maxStashes), "refs/stash", "--")
		now.Stashes = readIDs(out)
	}
	isRecent := func(stamp workspace.Stamp) bool { return stamp != workspace.Stamp{} && !stamp.SettledAt(began) }
	if !slices.ContainsFunc(stamps, isRecent) {
		now.stamps = stamps
	}
	return now, ctx.Err()
}

// addBranch takes a tip, perhaps a mark, and a name.
func (refs *Refs) addBranch(fields []string) {
	if len(fields) < 2 {
		return
	}
	tip := ID(fields[0])
	switch {
	case strings.HasPrefix(fields[1], "*"):
		refs.Head = tip
	case strings.HasPrefix(fields[1], "refs/heads/"):
		refs.Branches = append(refs.Branches, tip)
	default:
		refs.Elsewhere = append(refs.Elsewhere, tip)
	}
}

// refStamps stamps all that changes when a ref does. Git replaces a ref's file, and so
// changes its folder.
func (r *Repository) refStamps() (stamps []workspace.Stamp) {
	add := func(dir, name string) {
		stamp, _ := workspace.Lstamp(filepath.Join(dir, name)) // one that is missing has the zero stamp
		stamps = append(stamps, stamp)
	}
	for _, name := range []string{"HEAD", "MERGE_HEAD", "FETCH_HEAD", "reftable/tables.list"} {
		add(r.dir, name)
	}
	for _, name := range []string{"refs", "packed-refs", "logs/refs/stash", "reftable/tables.list"} {
		add(r.common, name)
	}
	_ = filepath.WalkDir(filepath.Join(r.common, "refs", "heads"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			add(path, "")
		}
		return nil
	})
	return stamps
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

func readIDs(text string) (ids []ID) {
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 0 && ID(fields[0]).IsValid() {
			ids = append(ids, ID(fields[0]))
		}
	}
	return ids
}

// own are the tips that a commit in this worktree can move.
func (refs Refs) own() []ID {
	tips := slices.Concat([]ID{refs.Head}, refs.Branches, refs.Stashes)
	return slices.DeleteFunc(tips, func(id ID) bool { return id == "" })
}

// Tips lists every commit that the refs point at.
func (refs Refs) Tips() []ID { return append(refs.own(), refs.Elsewhere...) }

// A Commit is one that has been made in a worktree.
type Commit struct {
	ID      ID   `json:"id"`
	Parents []ID `json:"parents,omitempty"`
	// committer is an address.
	committer string
}

// MadeBetween lists the commits that were made in the worktree between two states: those
// that the earlier one lacks, that are no older than it, and that no fetch has brought.
func (r *Repository) MadeBetween(ctx context.Context, earlier, now Refs) ([]Commit, error) {
	known := earlier.Tips()
	tips := slices.DeleteFunc(now.own(), func(id ID) bool { return slices.Contains(known, id) })
	commits, err := r.newCommits(ctx, tips, earlier)
	if err != nil || commits == nil {
		return nil, err
	}
	lastFetch, _ := workspace.ReadSmall(filepath.Join(r.dir, "FETCH_HEAD"))
	fetched, err := r.newCommits(ctx, readIDs(string(lastFetch)), earlier)
	if err != nil || fetched == nil {
		return commits, err
	}
	// A commit that was pushed comes back with the next fetch, under the user's own address.
	user, _ := r.output(ctx, "var", "GIT_COMMITTER_IDENT") // with none, no commit is theirs
	return slices.DeleteFunc(commits, func(c Commit) bool {
		isFetched := slices.ContainsFunc(fetched, func(other Commit) bool { return other.ID == c.ID })
		return isFetched && !strings.Contains(user, "<"+c.committer+">")
	}), nil
}

// newCommits lists what some tips reach, and an earlier state cannot have had.
func (r *Repository) newCommits(ctx context.Context, tips []ID, earlier Refs) (commits []Commit, err error) {
	if len(tips) == 0 {
		return nil, nil
	}
	var input strings.Builder
	for _, tip := range tips {
		input.WriteString(string(tip) + "\n")
	}
	for _, tip := range earlier.Tips() {
		input.WriteString("^" + string(tip) + "\n")
	}
	out, err := r.pipe(ctx, input.String(), "rev-list", "--ignore-missing", "--stdin", "--format=%ce\t%H %P",
		"--max-age="+strconv.FormatInt(earlier.At.Unix(), 10), "--max-count="+strconv.Itoa(maxNewCommits))
	for line := range strings.Lines(out) {
		committer, names, isCommit := strings.Cut(line, "\t")
		if ids := readIDs(strings.ReplaceAll(names, " ", "\n")); isCommit && ids != nil {
			commits = append(commits, Commit{ID: ids[0], Parents: ids[1:], committer: committer})
		}
	}
	return commits, err
}
