package render

import (
	"encoding/json"
	"slices"
	"sort"

	"github.com/lspfleet/lspfleet/internal/plain"
	"github.com/lspfleet/lspfleet/messages"
)

// shownDrift is how many drifted paths an overlong result keeps.
const shownDrift = 8

// FitReport shortens a report until its JSON is at most limit bytes. Files that
// need no attention go first. The top status still speaks for them all.
func FitReport(r *messages.Report, limit int) {
	if fits(r, limit) {
		return
	}
	// Without its total, a report whose problems are all cut would read as clean.
	r.Truncated, r.Total = true, max(r.Total, len(r.Diagnostics))
	f := fitter{func() bool { return fits(r, limit) }}
	r.Note, _ = plain.Cut(r.Note, limit/16)
	r.Drifted = r.Drifted[:min(len(r.Drifted), shownDrift)]
	byStatus := map[messages.CheckStatus][]messages.FileStatus{}
	rest := []messages.FileStatus{}
	for _, file := range r.Files {
		if file.Error != nil {
			short := *file.Error
			short.Message, _ = plain.Cut(short.Message, limit/16)
			file.Error = &short
		}
		if file.Status == messages.Pending || file.Status == messages.Unavailable {
			byStatus[file.Status] = append(byStatus[file.Status], file)
		} else {
			rest = append(rest, file)
		}
	}
	troubled := slices.Concat(byStatus[messages.Unavailable], byStatus[messages.Pending])
	all := slices.Insert(rest, 0, troubled...)
	floor := min(len(all), max(1, min(len(troubled), shownDrift)))
	f.keep(len(all)-floor, func(n int) { r.Files = all[:floor+n] })
	shorten(f, &r.Diagnostics)
	shorten(f, &r.Drifted)
	if len(troubled) == 0 {
		shorten(f, &r.Files)
		return
	}
	// The text of a report tells of trouble only through its files, so the worst
	// of them stays, if need be with a part of its path.
	f.keep(len(r.Files)-1, func(n int) { r.Files = all[:1+n] })
	worst := &all[0]
	f.cut(&worst.Path)
	if worst.Error != nil {
		f.cut(&worst.Error.Message)
	}
}

func fits[T messages.Result | messages.Report](value *T, limit int) bool {
	data, err := json.Marshal(value)
	return err == nil && len(data) <= limit
}

type fitter struct{ fits func() bool }

// keep calls set with the largest n, up to size, that fits, or else with 0.
func (f fitter) keep(size int, set func(n int)) {
	if set(size); size == 0 || f.fits() {
		return
	}
	set(sort.Search(size, func(n int) bool {
		set(n + 1)
		return !f.fits()
	}))
}

func (f fitter) cut(text *string) {
	whole := *text
	f.keep(len(whole), func(n int) { *text, _ = plain.Cut(whole, max(n, 1)) })
}

func shorten[T any](f fitter, list *[]T) {
	whole := *list
	f.keep(len(whole), func(n int) { *list = whole[:n] })
}
