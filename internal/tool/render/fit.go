package render

import (
	"encoding/json"
	"sort"

	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/messages"
)

// shownDrift is how many drifted paths an overlong result keeps.
const shownDrift = 8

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
