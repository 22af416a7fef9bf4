package lang

import (
	"slices"
	"testing"
)

func TestBoundHeapLeavesTheOperatorTheLastWord(t *testing.T) {
	given := []string{"GOMEMLIMIT=off", "NODE_OPTIONS=--max-old-space-size=7"}
	env := BoundHeap(given, 1000)
	want := []string{
		"DOTNET_GCHeapHardLimit=0x2ee00000", "JAVA_TOOL_OPTIONS=-XX:ErgoHeapSizeLimit=750m", "GOMEMLIMIT=off",
		"NODE_OPTIONS=--max-old-space-size=850 --max-old-space-size=7",
	}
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

func TestTheJVMsNoticeIsNoOutputOfAChecker(t *testing.T) {
	const notice = "Picked up JAVA_TOOL_OPTIONS: -XX:ErgoHeapSizeLimit=3072m"
	for stderr, want := range map[string]string{
		notice + "\n":   "",
		notice + "\r\n": "",
		notice + "\nA.java:1: error\n\n" + notice + "\ncrash": "A.java:1: error\n\ncrash",
	} {
		if got := WithoutHeapNotices(stderr); got != want {
			t.Errorf("%q became %q", stderr, got)
		}
	}
}
