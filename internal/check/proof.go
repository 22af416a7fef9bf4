package check

import (
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file keeps a file that the server skips from passing for clean. Many servers say
// the same of both: nothing. So before a file is first called clean, the server is shown
// it with a fault planted in it, and must find that.

const (
	// guessPatience is the least time that a server which pushes is given to notice the
	// generic fault. One that misses it may never speak, and is not discarded for that.
	guessPatience = 3 * time.Second
	// maxProofs bounds the files that are remembered to be checked.
	maxProofs = 4096
)

// diagnoseWithProof is [diagnose] for files that may be reported to be clean.
func diagnoseWithProof(c *client, files []*workspace.File) ([]diagnosis, View, error) {
	began := time.Now()
	diagnoses, view, err := diagnose(c, files)
	fault := *c.Config.PlantedFault
	if err != nil || fault == "" || !c.TakesTexts() {
		return diagnoses, view, err
	}
	var doubtful []int
	var faulty []*workspace.File
	for i, d := range diagnoses {
		if looksClean(d) && !c.proofs.has(d.File) {
			doubtful = append(doubtful, i)
			faulty = append(faulty, c.Workspace.WithText(d.Path, d.File.Text+"\n"+fault))
		}
	}
	if len(doubtful) == 0 {
		return diagnoses, view, nil
	}

	planted, err := diagnoseFaulty(c, faulty, time.Since(began))
	if err != nil {
		return nil, view, err
	}
	if c.Config.GuessesFault || !c.Pulls(nil) {
		// It may have been loading when it first answered. And the push that follows the
		// real text must be in before the next edit, or it could pass for that one's.
		diagnoses, view, err = diagnose(c, files)
	} else {
		_, err = c.sync()
	}
	if err != nil {
		return nil, view, err
	}
	for n, i := range doubtful {
		judgeSilence(c.Setting, &diagnoses[i], planted[n])
	}
	return diagnoses, view, nil
}

// diagnoseFaulty shows the server faulty texts, and returns what it finds in each. took
// is how long it needed for the real ones.
func diagnoseFaulty(c *client, faulty []*workspace.File, took time.Duration) ([]diagnosis, error) {
	planter := c.showing(faulty)
	if c.Config.GuessesFault {
		wait := max(guessPatience, 2*took)
		longest := c.deadline.Sub(c.began) / 4
		planter.giveUp = time.Now().Add(min(wait, longest))
	}
	found, _, err := diagnose(planter, faulty)
	if errors.Is(err, errSilent) {
		return found, nil
	}
	return found, err
}

// judgeSilence decides what it means that a file looks clean, given the diagnosis of the
// same file with the fault.
func judgeSilence(s *Setting, d *diagnosis, planted diagnosis) {
	if !looksClean(*d) {
		return
	}
	switch {
	case hasProblems(planted):
		s.proofs.add(d.File)
	case s.Config.GuessesFault:
		d.unproven = true
	default:
		*d = skippedBy(s.Config.Name, d.Path, s.Config.UncheckedReason)
	}
}

func hasProblems(d diagnosis) bool { return len(render.WithoutHints(d.list)) > 0 }

func looksClean(d diagnosis) bool { return d.File != nil && !hasProblems(d) }

// proofs are the files in which a server has found a planted fault. A proof holds while
// the file's header stays the same. The zero value is ready, and is safe for concurrent use.
type proofs struct {
	mu      sync.Mutex
	headers map[string]string
}

func (p *proofs) has(f *workspace.File) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	header, proven := p.headers[f.Path]
	return proven && header == headerOf(f.Text)
}

func (p *proofs) add(f *workspace.File) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.headers == nil || len(p.headers) >= maxProofs {
		p.headers = map[string]string{}
	}
	p.headers[f.Path] = strings.Clone(headerOf(f.Text)) // a part of the text would keep it all
}

// headerOf returns the comments and attributes at the top of a text, which could turn
// its checks off.
func headerOf(text string) string {
	end := 0
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if trimmed != "" && !strings.HasPrefix(trimmed, "#") && !strings.HasPrefix(trimmed, "//") {
			break
		}
		end += len(line)
	}
	return strings.TrimSpace(text[:end])
}
