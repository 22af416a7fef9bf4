package render

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/messages"
)

// This file shortens a write's report to a limit. One problem always stays: what is cut waits for a
// later report, so each report must deliver something.

// FitReport shortens a report until its JSON, apart from its files, gaps and verdicts, is
// at most limit bytes. A host needs all of those, and the text sums them up.
func FitReport(r *messages.Report, limit int) {
	measured := measuredPart(*r)
	if fits(&measured, limit) {
		return
	}
	shortenReport(&measured, limit)
	measured.Files = r.Files
	measured.Gaps = r.Gaps
	measured.Verdicts = r.Verdicts
	*r = measured
}

func measuredPart(r messages.Report) messages.Report {
	r.Files = nil
	r.Gaps = nil
	r.Verdicts = nil
	return r
}

// ReportFits reports whether neither [FitReport] nor [FitText] would shorten a report. A textLimit of 0 is none.
func ReportFits(r messages.Report, jsonLimit, textLimit int) bool {
	measured := measuredPart(r)
	return fits(&measured, jsonLimit) && (textLimit == 0 || len(r.String()) <= textLimit)
}

func shortenReport(r *messages.Report, limit int) {
	markTruncated(r)
	r.Note, _ = plain.Cut(r.Note, limit/16)
	r.Drifted = firstFew(r.Drifted)
	r.Unresolved = firstFew(r.Unresolved)
	f := fitter{func() bool { return fits(r, limit) }}
	if len(r.Diagnostics) > 0 {
		// The first message may be cut below, and the caller's list must not change.
		r.Diagnostics = slices.Clone(r.Diagnostics)
		f.dropLastProblems(r)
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
	if len(r.Diagnostics) < 2 || f.fits() {
		return
	}
	markTruncated(r)
	f.dropLastProblems(r)
}

// markTruncated also sets the total, without which a report whose problems are cut would read as whole.
func markTruncated(r *messages.Report) {
	r.Truncated = true
	r.Total = max(r.Total, len(r.Diagnostics))
}

// dropLastProblems needs a report with a problem, and keeps the first.
func (f fitter) dropLastProblems(r *messages.Report) {
	all := r.Diagnostics
	f.keep(len(all)-1, func(n int) { r.Diagnostics = all[:1+n] })
}
