package account

import (
	"hash/maphash"

	"github.com/lspfleet/lspfleet/internal/account/pending"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/messages"
)

// This file keeps a file's problems in the baseline, so that a server is seldom asked for them twice.

// A baseline is a file's problems with the session's writes undone. The session's
// own writes do not outdate it.
type baseline struct {
	problems []messages.Diagnostic
	// text is kept only if there are problems. sum stands for it either way.
	text       string
	sum        uint64
	errorsOnly bool
	// isUnknown is set if the server could not say.
	isUnknown bool
	// epoch is the server's when it was asked.
	epoch int
	// fetchedFor is the answer that it was asked for, if any. For that one it always holds.
	fetchedFor *Finding
}

var seed = maphash.MakeSeed()

func sum(text imports.Text) uint64 {
	content, _ := text.Content()
	return maphash.String(seed, content)
}

func newBaseline(found *Finding, epoch int) *baseline {
	b := &baseline{
		problems: found.Diagnostics, sum: sum(found.text()), errorsOnly: found.ErrorsOnly,
		isUnknown: found.Err != nil && !found.Skipped, epoch: epoch,
	}
	if len(b.problems) > 0 {
		b.text = found.File.Text
	}
	return b
}

// holdsFor reports whether an answer can be compared with a baseline, which should be of a text.
func (b *baseline) holdsFor(answer *Finding, text imports.Text, epoch int) bool {
	if b.fetchedFor == answer {
		return true
	}
	isAsThorough := !b.errorsOnly || answer.ErrorsOnly
	return b.epoch == epoch && b.sum == sum(text) && isAsThorough
}

// baselineOf returns the baseline of a file with an answer, or nil if the server must be asked.
func (s *serverAccount) baselineOf(f *file) *baseline {
	text := f.text.From.Start
	if f.text.From == f.text {
		text = f.text.Baseline(f.answer.text())
	}
	if !text.Exists() || f.progress.Doubt() == pending.DoubtText {
		return new(baseline)
	}
	if f.baseline != nil && f.baseline.holdsFor(f.answer, text, s.epoch) {
		return f.baseline
	}
	// With nothing to undo, an answer is about the baseline too.
	if text == f.answer.text() && s.isUntouched() {
		f.baseline = newBaseline(f.answer, s.epoch)
		return f.baseline
	}
	return nil
}
