package share

import (
	"context"
	"errors"
	"sync"

	"github.com/lspfleet/lspfleet/internal/verdict"
)

// This file records a job's commands, and plays them back. That is all or nothing, since one command
// may read what an earlier one has left in the session's caches.

// A transcript has what each command printed, each time that it was run. It has no session's paths.
type transcript map[string][]verdict.Output

func (p places) nameOf(c verdict.Command) string {
	return p.describe(c.Dir, c.Program) + p.describe(c.Args...)
}

// A recording is a [verdict.Runner] in front of the real one.
type recording struct {
	places places
	runner verdict.Runner

	mu         sync.Mutex
	transcript transcript
	bytes      int
	isSpoiled  bool
}

func newRecording(p places) *recording { return &recording{places: p, transcript: transcript{}} }

// of returns the job with its commands recorded.
func (r *recording) of(job verdict.Job) verdict.Job {
	run := job.Run
	job.Run = func(ctx context.Context, runner verdict.Runner) (verdict.Answer, error) {
		r.runner = runner
		return run(ctx, r)
	}
	return job
}

func (r *recording) Exec(ctx context.Context, c verdict.Command) (verdict.Output, error) {
	output, err := r.runner.Exec(ctx, c)
	p := r.places
	name := p.nameOf(c)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.bytes += len(name) + len(output.Stdout) + len(output.Stderr)
	r.isSpoiled = r.isSpoiled || err != nil || r.bytes > maxBytes/2 || !p.canHide(output.Stdout) || !p.canHide(output.Stderr)
	if !r.isSpoiled {
		kept := verdict.Output{Stdout: p.hide(output.Stdout), Stderr: p.hide(output.Stderr), ExitCode: output.ExitCode}
		r.transcript[name] = append(r.transcript[name], kept)
	}
	return output, err
}

// canBeShared is asked once the job has ended.
func (r *recording) canBeShared() bool { return !r.isSpoiled }

// A playback is a [verdict.Runner] that runs nothing.
type playback struct {
	places     places
	transcript transcript

	mu        sync.Mutex
	played    map[string]int
	hasMissed bool
}

func newPlayback(t transcript, p places) *playback {
	return &playback{places: p, transcript: t, played: map[string]int{}}
}

func (p *playback) Exec(_ context.Context, c verdict.Command) (verdict.Output, error) {
	name := p.places.nameOf(c)
	p.mu.Lock()
	defer p.mu.Unlock()
	outputs := p.transcript[name][p.played[name]:]
	if len(outputs) == 0 {
		p.hasMissed = true
		return verdict.Output{}, errors.New("the command is not in the transcript")
	}
	p.played[name]++
	output := outputs[0]
	output.Stdout = p.places.fill(output.Stdout)
	output.Stderr = p.places.fill(output.Stderr)
	return output, nil
}

// wasWhole reports whether the job, which has ended, asked for just the commands that were recorded.
func (p *playback) wasWhole() bool {
	for name, outputs := range p.transcript {
		if p.played[name] != len(outputs) {
			return false
		}
	}
	return !p.hasMissed
}
