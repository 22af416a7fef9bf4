package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/internal/workspace"
)

// A Position is where HEAD stood at one moment.
type Position struct {
	// Head is empty before the first commit. Merging is the other side of a merge
	// that has stopped at a conflict.
	Head, Merging ID
	// steps is the length of the log of HEAD.
	steps int
	// stamps are zero unless they prove, while they match, that nothing has moved.
	stamps [4]workspace.Stamp
}

// A Step is one move of HEAD.
type Step struct {
	From, To ID
	// Action is Git's word for it, such as "commit", "checkout", "pull" or "reset".
	Action string
}

// Since returns the present position, and the steps that led there from an
// earlier one, oldest first. It runs no program if nothing has moved.
func (r *Repository) Since(ctx context.Context, earlier Position) (now Position, steps []Step) {
	began, settled := time.Now(), true
	for i, name := range []string{"logs/HEAD", "MERGE_HEAD", "reftable/tables.list", "."} {
		// The folder changes with every git status, so it counts only for want of a log.
		if name == "." && now.stamps != (Position{}).stamps {
			break
		}
		stamp, err := workspace.Lstamp(filepath.Join(r.dir, name))
		now.stamps[i], settled = stamp, settled && (err != nil || stamp.SettledAt(began))
	}
	if now.stamps == earlier.stamps {
		return earlier, nil
	}
	// Each of these fails in a repository that has no commit.
	now.Head, _ = r.Commit(ctx, "HEAD")
	if _, err := os.Lstat(filepath.Join(r.dir, "MERGE_HEAD")); err == nil {
		now.Merging, _ = r.Commit(ctx, "MERGE_HEAD")
	}
	out, _ := r.output(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
	if !settled || ctx.Err() != nil {
		now.stamps = Position{}.stamps
	}
	lines := strings.FieldsFunc(out, func(r rune) bool { return r == '\n' })
	now.steps = len(lines)
	from := earlier.Head
	for i := now.steps - earlier.steps - 1; i >= 0; i-- {
		to, subject, _ := strings.Cut(lines[i], " ")
		action, _, _ := strings.Cut(strings.ReplaceAll(subject, ":", " "), " ")
		steps, from = append(steps, Step{from, ID(to), action}), ID(to)
	}
	return now, steps
}
