package render

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/messages"
)

// FitReport shortens a report until its JSON, apart from its files, gaps and verdicts, is
// at most limit bytes. A host needs all of those, and the text sums them up.
func FitReport(r *messages.Report, limit int) {
	files, gaps, verdicts := r.Files, r.Gaps, r.Verdicts
	defer func() { r.Files, r.Gaps, r.Verdicts = files, gaps, verdicts }()
	r.Files, r.Gaps, r.Verdicts = nil, nil, nil
	if fits(r, limit) {
		return
	}
	// Without its total, a report whose problems are cut would read as whole.
	r.Truncated, r.Total = true, max(r.Total, len(r.Diagnostics))
	f := fitter{func() bool { return fits(r, limit) }}
	r.Note, _ = plain.Cut(r.Note, limit/16)
	r.Drifted = r.Drifted[:min(len(r.Drifted), shownDrift)]
	r.Unresolved = r.Unresolved[:min(len(r.Unresolved), shownDrift)]
	// One problem always stays, since what is cut waits for a later report.
	if all := slices.Clone(r.Diagnostics); len(all) > 0 {
		f.keep(len(all)-1, func(n int) { r.Diagnostics = all[:1+n] })
	}
	shorten(f, &r.Drifted)
	shorten(f, &r.Caveats)
	if len(r.Diagnostics) > 0 {
		f.cut(&r.Diagnostics[0].Message)
	}
}

// FitText leaves out the last problems of a report until its text is at most limit bytes. One always
// stays.
func FitText(r *messages.Report, limit int) {
	f := fitter{func() bool { return len(r.String()) <= limit }}
	all := r.Diagnostics
	if len(all) < 2 || f.fits() {
		return
	}
	r.Truncated, r.Total = true, max(r.Total, len(all))
	f.keep(len(all)-1, func(n int) { r.Diagnostics = all[:1+n] })
}
