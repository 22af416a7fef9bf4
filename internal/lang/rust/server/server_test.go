package server

import (
	"slices"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestNamesInPathsLeaveOutComments(t *testing.T) {
	const text = "use a::b; // c::d\nfn e() { f::g::h(i) }\n"
	var got []string
	for _, span := range namesInPaths(text) {
		got = append(got, text[span.Start:span.End])
	}
	if want := []string{"a", "b", "f", "g", "h"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
