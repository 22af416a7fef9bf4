package config

import "testing"

// A host that bounds its results has bounded outlines too.
func TestOutlinesFollowMaxOutputBytes(t *testing.T) {
	usual, _ := FillLimits(Limits{})
	set, _ := FillLimits(Limits{MaxOutputBytes: 2000})
	both, _ := FillLimits(Limits{MaxOutputBytes: 2000, MaxOutlineBytes: 9000})
	lowered, _ := Lower(usual, Limits{MaxOutputBytes: 3000})
	got := [...]int{usual.MaxOutlineBytes, set.MaxOutlineBytes, both.MaxOutlineBytes, lowered.MaxOutlineBytes}
	if want := [...]int{48 * kib, 2000, 9000, 3000}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
