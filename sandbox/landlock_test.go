//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"os"
	"testing"

	"golang.org/x/sys/unix"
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

func TestLandlockLeavesSecretsOutOfItsRules(t *testing.T) {
	f := newFixture(t, Landlock{AcceptGaps: []Gap{GapSecretNames}})
	secrets := []string{".envrc", "node_modules/tls/test/server.key", "keys/id", "settings/real"}
	for _, name := range secrets {
		f.file("work/"+name, "secret")
	}
	f.link("work/alias", ".envrc")
	f.link("work/.env", "settings/real")
	for _, name := range []string{secrets[0], secrets[1], "keys", ".env"} {
		f.Secrets = append(f.Secrets, Secret{Path: f.path("work/" + name)})
	}
	open := []string{"a.ts", "src/b.ts", "node_modules/tls/index.js", "node_modules/tls/test/a.js", "settings/other"}
	for _, name := range open {
		f.file("work/"+name, "open")
	}
	p := f.start()
	for _, name := range append(secrets, "alias", ".env") {
		p.failsWith(unix.EACCES, "read", name)
	}
	f.file("work/a.ts", "open")
	f.file("work/src/later.ts", "open")
	for _, name := range append(open, "src/later.ts") {
		p.gets("open", "read", name)
	}
	p.gets("id", "list", "keys")

	outdated := p.Process.(interface{ Outdated() string }).Outdated
	if path := outdated(); path != "" {
		t.Errorf("%s is said to be out of reach", path)
	}
	check(t, os.Rename(f.file("saved", "open"), f.path("work/a.ts")))
	if path := outdated(); path != f.path("work/a.ts") {
		t.Errorf("after a file beside a secret was replaced, %q is said to be out of reach", path)
	}
	f.start().gets("open", "read", "a.ts")

	f.Secrets = append(f.Secrets, Secret{Path: f.file("state/scratch/key", "secret")})
	wantError(t, f.refusal(), `"readable-secrets"]`)
}
