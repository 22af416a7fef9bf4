package messages

import "testing"

func TestResultString(t *testing.T) {
	for want, result := range map[string]Result{
		"no results":                               {Action: Definition},
		"no diagnostics (pull)":                    {Action: Diagnostics, Freshness: FreshnessPull},
		"(showing 0 of 2)":                         {Action: Diagnostics, Truncated: true, Total: 2},
		"text\n(truncated)":                        {Hover: "text", Truncated: true},
		`"a\nb":3:2: [f] g()`:                      {Locations: []Location{{Path: "a\nb", Range: start, Text: "\tg()", Name: "f"}}},
		"T:\n 3 method M":                          {Symbols: []Symbol{{Name: "M", Kind: "method", Container: "T", Range: start}}},
		"go: ready (1 start); last error: crashed": {Servers: []ServerStatus{{"go", StateReady, 1, "crashed"}}},

		"not fully checked: these imports cannot be resolved, so their uses are unchecked: a, b\nno diagnostics (pull)": {Action: Diagnostics, Freshness: FreshnessPull, Unresolved: []string{"a", "b"}},

		"(2 omitted: outside the workspace or protected)":         {Omitted: 2},
		problemText + "\n(push-unversioned-freshness-not-proven)": {Diagnostics: []Diagnostic{problem}, Freshness: FreshnessPushUnversioned},

		"no results\nchanged on disk since last seen: a, b\nstale: a file changed during the call; ask again\nnote: n": {Stale: true, Drifted: []string{"a", "b"}, Note: "n"},
	} {
		if got := result.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
