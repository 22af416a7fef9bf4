//go:build linux && (amd64 || arm64)

package confine

import (
	"bytes"
	"go/build"
	"reflect"
	"slices"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestImportsKeepTheInitialiserEarly(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"runtime", "strconv", "syscall", "unsafe"}; !slices.Equal(pkg.Imports, want) {
		t.Errorf("the imports are %v, want %v", pkg.Imports, want)
	}
}

func TestPlanSurvivesEncoding(t *testing.T) {
	sent := Plan{
		Program: "/p", Args: []string{"", "\xff"}, Env: []string{"A=b"}, Dir: "/d", Scratch: "/s",
		FileLimitBytes: 1 << 40, Filter: "\x00\x01", Cgroups: 2, ProcessLimit: 7, HasOutOfMemory: true, UID: 1<<32 - 2, GID: 2,
		Nodes: []Node{{NodeLink, "/l", "t"}}, Mounts: []Mount{{MountOverlay, "/m", "/c", []string{"/a", "/b"}, "/u", "/w"}}, Nice: 10,
	}
	message := sent.Encode()
	var got Plan
	if err := decode(bytes.NewReader(message), got.code); err != nil || !reflect.DeepEqual(got, sent) {
		t.Errorf("got %+v, %v", got, err)
	}
	for size := range len(message) - wordBytes {
		cut := encode(func(c *codec) { c.data = append(c.data, message[wordBytes:][:size]...) })
		if decode(bytes.NewReader(cut), new(Plan).code) == nil {
			t.Errorf("the first %d bytes passed for a plan", size)
		}
	}
}
