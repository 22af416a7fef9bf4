//go:build linux && (amd64 || arm64)

package view_test

import (
	"testing"

	"github.com/lspfleet/lspfleet/internal/verdict/view"
)

func TestOutputFolderIsEmptyInEachView(t *testing.T) {
	for _, s := range []setting{namespaces, landlock, unconfined} {
		t.Run(s.name, func(t *testing.T) {
			f := newFixture(t, s)
			f.write("work/app/out/stale", "")
			f.spec.Caches = []view.Cache{{Path: f.path("work/app/out"), IsOutput: true}}
			f.want("first", "touch app/out/first; ls app/out")
			f.want("second", "touch app/out/second; ls app/out")
		})
	}
}
