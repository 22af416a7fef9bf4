package account

import "testing"

// A quiet call delivers no answer, so one may wait for its report while files change.
func TestEvidenceIsNotOfEarlierTexts(t *testing.T) {
	s := newScript(t, world{"lib": "def x\ndef y\n", "broken": "use x 1\n", "sound": "use z 2\n"})
	unreported := func(path, text string) {
		c := s.write(path, text)
		for s.step() {
		}
		s.Abandon(c)
	}
	unreported("lib", "def y\ndef z\n")
	if got := s.Evidence("broken"); len(got) != 1 || !got[0].IsNew {
		t.Errorf("just after the check: %+v", got)
	}
	unreported("lib", "a comment\ndef y\ndef z\n")
	if got := s.Evidence("broken"); len(got) != 1 || got[0].IsNew {
		t.Errorf("after the lines of another file have moved: %+v", got)
	}

	s.world["sound"] = "a comment\nuse z 2\n"
	s.Foreign("sound")
	unreported("lib", "def y\ndef z\n")
	for _, got := range s.Evidence("sound") {
		if got.File.Text != s.world["sound"] {
			t.Errorf("after somebody else's edit: %q", got.File.Text)
		}
	}
}
