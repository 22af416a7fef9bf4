package render

import (
	"encoding/json"
	"sort"

	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/messages"
)

// This file shortens the parts of a value until the whole fits a limit. It tries sizes by halves, and
// measures the whole after each try.

func fits[T messages.Result | messages.Report](value *T, limit int) bool {
	data, err := json.Marshal(value)
	return err == nil && len(data) <= limit
}

// A fitter shortens one value. Its function fits measures that value as it is now.
type fitter struct{ fits func() bool }

// keep calls set with the largest n, up to size, that fits, or else with 0.
func (f fitter) keep(size int, set func(n int)) {
	set(size)
	if size == 0 || f.fits() {
		return
	}
	largest := sort.Search(size, func(n int) bool {
		set(n + 1)
		return !f.fits()
	})
	set(largest)
}

// cut shortens a text of the value, to one character at least.
func (f fitter) cut(text *string) {
	whole := *text
	f.keep(len(whole), func(n int) { *text, _ = plain.Cut(whole, max(n, 1)) })
}

// shorten drops entries from the end of a list of the value.
func shorten[T any](f fitter, list *[]T) {
	whole := *list
	f.keep(len(whole), func(n int) { *list = whole[:n] })
}

// firstFew keeps the start of a list of names, in a value that is too long.
func firstFew(names []string) []string {
	const shown = 8
	return names[:min(len(names), shown)]
}
