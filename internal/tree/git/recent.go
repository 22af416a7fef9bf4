package git

import (
	"context"
	"strconv"
	"strings"
)

// This file finds where a repository's work has lately been done.

// maxFocusedFiles tells a commit that shows where work is done from a sweep over the repository.
const maxFocusedFiles = 15

// RecentFiles lists the files that the last few commits changed, once for each, the newest first. It leaves out sweeps.
func (r *Repository) RecentFiles(ctx context.Context, commits int) (files []string, err error) {
	// Unlike git log, these two take no program from the repository's configuration.
	ids, err := r.output(ctx, "rev-list", "--no-merges", "--max-count="+strconv.Itoa(commits), "HEAD", "--")
	if err != nil {
		return nil, err
	}
	out, err := r.pipe(ctx, ids, "diff-tree", "--stdin", "-r", "-z", "--name-only", "--relative")
	var changed []string
	// Each commit's ID comes before its files, and an empty name ends the last.
	for name := range strings.SplitSeq(out, "\x00") {
		if name != "" && !ID(name).IsValid() {
			changed = append(changed, name)
			continue
		}
		if len(changed) <= maxFocusedFiles {
			files = append(files, changed...)
		}
		changed = nil
	}
	return files, err
}
