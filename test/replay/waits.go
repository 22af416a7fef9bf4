package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// This file measures how long the agent waits: on lspfleet's hook, and on a plain hook that runs the project's check.
// The plain hook has a copy of the checkout, at a new path. A check's caches lie in its project or are keyed by
// its path, so each state is new to the check there, and what it learns does not reach lspfleet.

// A wait is what one way of checking cost the agent, and what it let pass.
type wait struct {
	name string
	took time.Duration
	// missedTurns counts the turns that broke files, and had no error shown in any of those.
	// missedErrors counts the new errors in files where none was shown.
	missedTurns, missedErrors int
}

// newWait is for one turn. shown has the files in which the agent was shown an error.
func newWait(name string, took time.Duration, fresh []problem, shown []string) wait {
	w := wait{name: name, took: took}
	for _, p := range fresh {
		// Any error may stand for one that has no file.
		isShown := slices.Contains(shown, p.path) || p.path == "" && len(shown) > 0
		if !isShown {
			w.missedErrors++
		}
	}
	if len(fresh) > 0 && w.missedErrors == len(fresh) {
		w.missedTurns = 1
	}
	return w
}

// sleep stands for the time in which the model thinks.
func sleep(ctx context.Context, pause time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
}

// moveCheckToCopy gives the check its own copy of the checkout, and warms the caches there. first is what the
// check found in the checkout itself. It returns what it finds in the copy, whose messages may name other paths.
func (r *replay) moveCheckToCopy(ctx context.Context, first truth) (truth, error) {
	temporary, err := filepath.EvalSymlinks(os.TempDir())
	if err != nil {
		return truth{}, err
	}
	root, err := os.MkdirTemp(temporary, "plain")
	if err != nil {
		return truth{}, err
	}
	r.plain = &checkout{root: root, tracked: r.checkout.tracked, created: slices.Clone(r.checkout.created)}
	if out, err := exec.CommandContext(ctx, "cp", "-a", r.checkout.root+"/.", root).CombinedOutput(); err != nil {
		return truth{}, fmt.Errorf("copying the checkout: %w: %s", err, out)
	}
	again, err := r.plain.runCheck(ctx, r.options.check)
	if err != nil {
		return truth{}, err
	}
	for _, p := range again.problems {
		if !slices.ContainsFunc(first.problems, func(old problem) bool { return old.place == p.place }) {
			return truth{}, fmt.Errorf("-plain needs a project that works at another path, but in a copy the check says:\n%s", again.output)
		}
	}
	return again, nil
}

func (r *replay) removeCopy() error {
	if r.plain == nil {
		return nil
	}
	return os.RemoveAll(r.plain.root)
}

// checked is the checkout that the check runs in.
func (r *replay) checked() *checkout {
	if r.plain != nil {
		return r.plain
	}
	return r.checkout
}

// checkTurn finds the truth of a turn that lspfleet has answered. With -plain it plays the turn in the copy, with
// a check after each tool, of which the last is the truth. It also returns the time of all those checks.
func (r *replay) checkTurn(ctx context.Context, t turn) (last truth, inAll time.Duration, err error) {
	// The pause before the next prompt comes here, so that what lspfleet still does cannot slow the check.
	sleep(ctx, r.options.pause)
	if r.plain == nil {
		last, err = r.checkout.runCheck(ctx, r.options.check)
		return last, last.took, err
	}
	for _, edits := range t.steps() {
		if err := r.plain.apply(edits...); err != nil {
			return last, 0, err
		}
		last, err = r.plain.runCheck(ctx, r.options.check)
		if err != nil {
			return last, 0, err
		}
		inAll += last.took
	}
	return last, inAll, nil
}

// steps groups a turn's edits by the use of a tool that makes them.
func (t turn) steps() [][]edit {
	if t.tool == "Bash" {
		return [][]edit{t.edits}
	}
	return slices.Collect(slices.Chunk(t.edits, 1))
}

// hookWaits compares the three hooks in one turn. The plain ones miss nothing, since they are the truth.
func (o outcome) hookWaits(ours, plain time.Duration) []wait {
	var shown []string
	for _, p := range reportedErrors(strings.Join(o.answer.reports, "\n") + "\n" + o.answer.text) {
		shown = append(shown, p.path)
	}
	return []wait{
		newWait("lspfleet", ours, o.fresh, shown),
		{name: "check after each write", took: plain},
		{name: "check at the end", took: o.truth.took},
	}
}

// describeWaits adds up the waits of all turns. It is empty without -plain.
func describeWaits(outcomes []outcome) string {
	if len(outcomes) == 0 || len(outcomes[0].waits) == 0 {
		return ""
	}
	totals := make([]wait, len(outcomes[0].waits))
	breaking, caused := 0, 0
	for _, o := range outcomes {
		breaking += min(1, len(o.fresh))
		caused += len(o.fresh)
		for i, w := range o.waits {
			totals[i].name = w.name
			totals[i].took += w.took
			totals[i].missedTurns += w.missedTurns
			totals[i].missedErrors += w.missedErrors
		}
	}
	text := "\nThe agent waited in all:\n"
	for _, w := range totals {
		text += fmt.Sprintf("  %-22s %7.1f s  ratio %5.2f  missed %d of %d breaking turns, %d of %d errors\n",
			w.name, w.took.Seconds(), totals[0].took.Seconds()/w.took.Seconds(), w.missedTurns, breaking, w.missedErrors, caused)
	}
	return text
}
