package verdict

import (
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

func TestStatesShareTheirListOfFiles(t *testing.T) {
	w, err := workspace.Open(t.TempDir(), workspace.Policy{Protected: []string{"private"}})
	if err != nil {
		t.Fatal(err)
	}
	files := []string{"a", "b"}
	present := NewState(w, files)
	if edited := present.With(map[string]*string{"a": new("")}); &edited.Files()[0] != &files[0] {
		t.Error("a state with the same names has its own list")
	}
	if got := present.With(map[string]*string{"a": nil, "c": new("")}).Files(); strings.Join(got, " ") != "b c" {
		t.Errorf("an earlier state has %q", got)
	}

	shared := []string{"a", "private/x", "z"}
	if got := NewState(w, shared).Files(); strings.Join(got, " ") != "a z" || shared[1] != "private/x" {
		t.Errorf("with a protected file it has %q, and the others have %q", got, shared)
	}

	has := present.SetOf(slices.Values([]string{"b", "ignored"}))
	if has("a") || !has("b") || !has("ignored") || has("z") {
		t.Error("the set is wrong")
	}
}
