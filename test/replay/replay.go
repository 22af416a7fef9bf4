package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
)

// A run is one replay. The session and the checker have a copy each, so that
// neither sees what the other leaves on disk.
type run struct {
	options
	language
	log          io.Writer
	engine       *lspfleet.Engine
	ours, theirs tree
	warmed       bool
	outcomes     []outcome
}

// replay returns the outcomes so far even when it fails.
func replay(ctx context.Context, o options, log io.Writer) (_ []outcome, err error) {
	r := &run{options: o, log: log}
	if r.language, err = languageOf(o.preset); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "replay-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := r.start(ctx, dir); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.engine.Close()) }()
	err = r.walk(ctx)
	return r.outcomes, err
}

// configuration lifts the limits that could cut a report or end a slow check. The
// write's wait stays as users have it.
const configuration = `
[[lsp_servers]]
preset = %q
command = %q
%s
[limits]
timeout_seconds = 300
max_diagnostics = 1_000_000
max_output_bytes = 1_000_000_000
`

func (r *run) start(ctx context.Context, dir string) error {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	if r.ours, err = copyCheckout(ctx, r.checkout, filepath.Join(dir, "session")); err != nil {
		return err
	}
	if r.theirs, err = copyCheckout(ctx, r.checkout, filepath.Join(dir, "checker")); err != nil {
		return err
	}
	cfg, err := lspfleet.ParseConfig(fmt.Appendf(nil, configuration, r.preset, cmp.Or(r.server, pinnedServer(r.preset)), r.settings))
	if err == nil {
		r.engine, err = lspfleet.New(cfg)
	}
	return err
}

// walk goes back through the history until it has enough edits.
func (r *run) walk(ctx context.Context) error {
	history, err := commits(ctx, r.checkout, r.from)
	if err != nil {
		return err
	}
	only := strings.Fields(r.only)
	if len(only) > 0 {
		history, r.edits, r.reaching, r.perCommit = nil, len(only), 0, len(only)
		for _, name := range only {
			if commit, _, _ := strings.Cut(name, ":"); !slices.Contains(history, commit) {
				history = append(history, commit)
			}
		}
	}
	for _, commit := range history {
		edits, err := editsOf(ctx, r.checkout, commit, r.extensions)
		if err != nil {
			return err
		}
		edits = slices.DeleteFunc(edits, func(e edit) bool { return len(only) > 0 && !slices.Contains(only, e.String()) || !r.tries(e) })
		if len(edits) == 0 {
			continue
		}
		if err := r.replayCommit(ctx, edits); err != nil {
			return fmt.Errorf("at commit %s: %w", commit, err)
		}
		if len(r.outcomes) >= r.edits {
			return nil
		}
	}
	return fmt.Errorf("the history has only %d of the %d edits; fetch more of it, or ask for others", len(r.outcomes), r.edits)
}

// takesAny reports whether there is room for an edit that breaks no other file.
func (r *run) takesAny() bool {
	return len(r.outcomes)-summarize(r.outcomes).reaching < r.edits-r.reaching
}

// tries reports whether an edit is worth a run of the checker.
func (r *run) tries(e edit) bool {
	return len(r.outcomes) < r.edits && (e.linked || r.thorough || r.takesAny())
}

func (r *run) replayCommit(ctx context.Context, edits []edit) error {
	for _, t := range []tree{r.ours, r.theirs} {
		if err := t.moveTo(ctx, edits[0].commit, r.prepare); err != nil {
			return err
		}
	}
	check, err := r.newChecker(ctx, r.theirs, cmp.Or(r.checker, r.program))
	if err != nil {
		return err
	}
	before, err := check(ctx, "")
	if err != nil {
		return err
	}
	var session *lspfleet.Session
	// A session that is not closed here ends with the engine, which reports any failure.
	discard := func() {
		if session != nil {
			_ = session.Close()
			session = nil
		}
	}
	defer discard()
	limit := len(r.outcomes) + r.perCommit
	for _, e := range edits {
		if len(r.outcomes) == limit || !r.tries(e) {
			continue
		}
		if !r.ours.holds(e.path, e.later) || e.later != nil && !before.judged[e.path] {
			r.printf("%s left out: the checker does not read it, or -prepare changed it\n", e)
			continue
		}
		after, took, err := r.judge(ctx, check, e)
		if err != nil {
			return err
		}
		if e.later == nil && !after.judged[e.path] {
			r.printf("%s left out: the checker does not read it\n", e)
			continue
		}
		o := outcome{edit: e, checkerTime: took, comparison: newProblems(before.problems, after.problems, e)}
		if o.elsewhere() == 0 && !r.takesAny() {
			continue
		}
		if session == nil {
			if session, err = r.open(ctx, edits, before); err != nil {
				return err
			}
		}
		if o.back, err = r.write(ctx, session, e.path, e.earlier); err != nil {
			return err
		}
		if o.forward, err = r.write(ctx, session, e.path, e.later); err != nil {
			return err
		}
		o.compare(after.judged, o.back.first, o.back.complete)
		r.record(o)
		if !o.mended() {
			// What is left would be counted against each later edit.
			discard()
		}
	}
	return nil
}

// judge times the checker on an edit, and leaves it as it was before.
func (r *run) judge(ctx context.Context, check checker, e edit) (after verdict, took time.Duration, err error) {
	if err := r.theirs.put(e.path, e.earlier); err != nil {
		return after, 0, err
	}
	began := time.Now()
	after, err = check(ctx, e.path)
	took = time.Since(began)
	if err = errors.Join(err, r.theirs.put(e.path, e.later)); err == nil && r.incremental {
		_, err = check(ctx, "")
	}
	return after, took, err
}

// open starts a session, and warms its server as the checker has been warmed: on
// the commit's own texts, never on those of an edit. For that it adds a declaration
// to one file, and takes it out again.
func (r *run) open(ctx context.Context, edits []edit, before verdict) (*lspfleet.Session, error) {
	if r.warms && !r.warmed {
		if err := r.engine.Warm(ctx, string(r.ours)); err != nil {
			return nil, err
		}
		r.warmed = true
	}
	session, err := r.engine.NewSession(string(r.ours))
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(edits, func(e edit) bool { return before.judged[e.path] && r.ours.holds(e.path, e.later) })
	if i < 0 {
		return session, session.Start(ctx, r.preset)
	}
	for _, text := range [][]byte{fmt.Appendf(nil, "%s\n%s\n", edits[i].later, r.declaration), edits[i].later} {
		if _, err := r.write(ctx, session, edits[i].path, text); err != nil {
			return nil, err
		}
	}
	return session, nil
}

// An answer is what a session says of one write, and how long after the write began.
type answer struct {
	first, complete         messages.Report
	firstTime, completeTime time.Duration
}

func (r *run) write(ctx context.Context, session *lspfleet.Session, file string, text []byte) (a answer, err error) {
	began := time.Now()
	if err := errors.Join(session.BeforeWrite(ctx, file), r.ours.put(file, text)); err != nil {
		return a, err
	}
	if a.first, err = session.AfterWrite(ctx, file); err != nil {
		return a, err
	}
	a.firstTime = time.Since(began)
	a.complete, err = session.Review(ctx)
	a.completeTime = time.Since(began)
	return a, err
}

func (r *run) record(o outcome) {
	r.outcomes = append(r.outcomes, o)
	r.printf("%s\n", o)
	if faults := o.faults(); faults != "" {
		r.printf("%s  to repeat it, add: -v -only %s\n", faults, o.edit)
	}
	if r.verbose {
		r.printf("-- AfterWrite\n%s\n-- Review\n%s\n-- forward, AfterWrite\n%s\n-- forward, Review\n%s\n", o.back.first, o.back.complete, o.forward.first, o.forward.complete)
	}
}

func (r *run) printf(format string, args ...any) { _, _ = fmt.Fprintf(r.log, format, args...) }
