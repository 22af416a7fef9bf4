// Package share lets the sessions of a fleet use each other's runs of a checker, where those
// would be the same run.
//
// What is shared is a transcript: each command of a job, and what it printed. Another session
// plays its own job against that, and so reads the output, withholds secrets and assigns blame
// for itself. It may do so only if two digests are equal. The recipe has the programs, their
// environment and the protections (recipe.go). The inputs are all that the programs can read,
// ignored files too (inputs.go). Whatever cannot be put into those is not shared.
package share

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/sandbox"
)

const (
	// lifetime is short because the system's folders are not looked through.
	lifetime = 10 * time.Minute
	// maxRuns and maxBytes bound the transcripts that are kept.
	maxRuns  = 256
	maxBytes = 16 << 20
)

type digest [sha256.Size]byte

// A Pool has the runs of one fleet. The zero value is ready, and is safe for concurrent use.
type Pool struct {
	contents contents

	mu sync.Mutex
	// runs has the newest last.
	runs []*run
}

type run struct {
	by             *Member
	ended          time.Time
	recipe, inputs digest
	transcript     transcript
	bytes          int
}

// A Member is one checker of one session. It asks one question at a time.
type Member struct {
	pool *Pool
	// hasRunWorkspaceCode says that its scratch may hold anything, which no digest shows.
	hasRunWorkspaceCode bool
	// isTooLarge spares it further lists of its inputs.
	isTooLarge bool
	// entries counts its inputs as they were last listed, and took is the time of its last run.
	entries int
	took    time.Duration
}

// isWorthOffering reports whether its runs take much longer than it does to list their inputs.
func (m *Member) isWorthOffering() bool {
	const freeEntries, timePerEntry = 1000, 200 * time.Microsecond
	return m.took >= time.Duration(m.entries-freeEntries)*timePerEntry
}

// Join makes a member.
func (p *Pool) Join() *Member { return &Member{pool: p} }

// A Question is a job on a state, with all that protects it.
type Question struct {
	Job     verdict.Job
	State   *verdict.State
	Checker *verdict.Checker
	Backend sandbox.Backend
	Hidden  []sandbox.Secret
	// Scratch holds all that is the session's own.
	Scratch string
}

// Answer plays a job against another member's run, or else has it really run, and offers that to the others.
func (m *Member) Answer(ctx context.Context, q Question, reallyRun func(verdict.Job) (verdict.Answer, error)) (verdict.Answer, error) {
	// With any other backend, a program can read files that no list has, or learn that they exist.
	_, seesOnlyItsInputs := q.Backend.(sandbox.Namespaces)
	if !seesOnlyItsInputs || m.isTooLarge {
		return reallyRun(q.Job)
	}
	recipe := q.recipe()
	offered := m.pool.offeredTo(m, recipe)
	timedRun := func(job verdict.Job) (verdict.Answer, error) {
		began := time.Now()
		defer func() { m.took = time.Since(began) }()
		m.hasRunWorkspaceCode = m.hasRunWorkspaceCode || job.RunsWorkspaceCode
		return reallyRun(job)
	}
	mayOffer := !m.hasRunWorkspaceCode && m.isWorthOffering()
	if len(offered) == 0 && !mayOffer {
		return timedRun(q.Job)
	}
	before, err := q.listInputs(ctx)
	m.isTooLarge = errors.Is(err, tree.ErrTooMany)
	m.entries = len(before.inside) + len(before.outside)
	isListed := err == nil
	if isListed && len(offered) > 0 {
		if answer, isEqual := m.replay(ctx, q, before, offered); isEqual {
			return answer, nil
		}
	}

	recording := newRecording(q.places())
	answer, err := timedRun(recording.of(q.Job))
	// A gap is about the machine, which the user is about to put right.
	isWhole := err == nil && len(answer.Gaps) == 0 && recording.canBeShared()
	if isListed && mayOffer && isWhole && m.isWorthOffering() {
		m.offer(ctx, q, before, &run{by: m, ended: time.Now(), recipe: recipe, transcript: recording.transcript, bytes: recording.bytes})
	}
	return answer, err
}

func (m *Member) replay(ctx context.Context, q Question, listed inputs, offered []*run) (answer verdict.Answer, isEqual bool) {
	sum, err := q.digestOf(ctx, listed, &m.pool.contents)
	if err != nil {
		return answer, false
	}
	for _, other := range slices.Backward(offered) {
		if other.inputs != sum {
			continue
		}
		// The commands may still differ, since a job checks only what the session's changes can reach.
		playback := newPlayback(other.transcript, q.places())
		answer, err = q.Job.Run(ctx, playback)
		if err == nil && playback.wasWhole() {
			return answer, true
		}
	}
	return verdict.Answer{}, false
}

// offer keeps a run, unless its inputs may have changed while it ran.
func (m *Member) offer(ctx context.Context, q Question, before inputs, r *run) {
	if !before.areSettled() {
		return
	}
	after, err := q.listInputs(ctx)
	if err != nil || !before.equal(after) {
		return
	}
	p := m.pool
	r.inputs, err = q.digestOf(ctx, before, &p.contents)
	if err != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.runs = append(p.runs, r)
	bytes := 0
	for i, kept := range slices.Backward(p.runs) {
		bytes += kept.bytes
		if bytes > maxBytes || len(p.runs)-i > maxRuns {
			p.runs = slices.Delete(p.runs, 0, i+1)
			return
		}
	}
}

// offeredTo leaves out a member's own runs: when it asks again, it has some reason to doubt them.
func (p *Pool) offeredTo(m *Member, recipe digest) (offered []*run) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.runs = slices.DeleteFunc(p.runs, func(r *run) bool { return time.Since(r.ended) > lifetime })
	for _, r := range p.runs {
		if r.by != m && r.recipe == recipe {
			offered = append(offered, r)
		}
	}
	return offered
}
