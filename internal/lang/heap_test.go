package lang

import (
	"slices"
	"testing"
)

func TestBoundHeapLeavesTheOperatorTheLastWord(t *testing.T) {
	given := []string{"GOMEMLIMIT=off", "NODE_OPTIONS=--max-old-space-size=7"}
	env := BoundHeap(given, 1000)
	want := []string{"JAVA_TOOL_OPTIONS=-XX:ErgoHeapSizeLimit=750m", "GOMEMLIMIT=off", "NODE_OPTIONS=--max-old-space-size=850 --max-old-space-size=7"}
	if !slices.Equal(env, want) {
		t.Errorf("got %q", env)
	}
	if given[1] != "NODE_OPTIONS=--max-old-space-size=7" {
		t.Errorf("the caller's list has changed: %q", given)
	}

	env = BoundHeap(nil, 1000)
	if !slices.Contains(env, "GOMEMLIMIT=800MiB") {
		t.Errorf("got %q", env)
	}
}
