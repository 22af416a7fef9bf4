//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"os"
	"testing"
)

// olderLandlock uses only what an earlier kernel has.
type olderLandlock struct {
	Landlock
	abi int
}

func (l olderLandlock) Start(ctx context.Context, spec Spec) (Process, error) {
	p, err := l.start(ctx, spec, l.abi)
	if err != nil {
		return nil, err
	}
	return p, nil
}

func TestOlderKernelsNeedTheirGapsAccepted(t *testing.T) {
	for _, c := range []struct {
		abi      int
		accepted []Gap
		want     string
	}{
		{5, nil, `accept_gaps = ["signals"]`},
		{3, []Gap{GapReadableSecrets}, `accept_gaps = ["readable-secrets", "signals"]`},
		{2, []Gap{GapSignals}, `accept_gaps = ["signals", "truncation"]`},
		{1, nil, `accept_gaps = ["signals", "truncation"]`},
	} {
		f := newFixture(t, olderLandlock{Landlock{AcceptGaps: c.accepted}, c.abi})
		wantError(t, f.refusal(), c.want)

		f.backend = olderLandlock{Landlock{AcceptGaps: Gaps()}, c.abi}
		p := f.start()
		p.cannot("append", f.file("work/file", "text"))
		p.cannot("read", f.file("outside", "text"))
		p.can("write", f.Scratch+"/file", "x")
	}
}

func TestLandlockRefusesAWorkspaceInTheScratch(t *testing.T) {
	f := newFixture(t, Landlock{})
	f.Workspace = f.folder("state/scratch/work")
	wantError(t, f.refusal(), f.Workspace, "read-only")
}

func TestCopyFollowsNoLinkInTheScratch(t *testing.T) {
	f := newFixture(t, Landlock{})
	f.Template = f.folder("template")
	f.file("template/folder/file", "warm")
	f.file("template/file", "warm")
	f.link("state/scratch/folder", f.folder("outside"))
	f.link("state/scratch/file", f.path("outside/file"))
	f.start()
	if entries := must(os.ReadDir(f.path("outside"))); len(entries) > 0 {
		t.Errorf("the copy wrote %v", entries)
	}
}
