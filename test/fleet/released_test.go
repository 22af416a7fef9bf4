//go:build linux

package fleet

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/test/kit"
)

// A watcher is a backend that passes on what each start is given.
type watcher struct {
	sandbox.Namespaces
	specs chan sandbox.Spec
}

func (w watcher) Start(ctx context.Context, spec sandbox.Spec) (sandbox.Process, error) {
	w.specs <- spec
	return w.Namespaces.Start(ctx, spec)
}

// A template's label covers the program's path and time, so no fixed archive can
// serve here. This one is written as 8bf81dd wrote it, and the file in testdata has
// the bytes which that commit hashed for the gopls preset.
func TestTemplateOfTheFirstReleaseIsUsed(t *testing.T) {
	cfg := goplsConfig(t)
	cfg.Fleet.CacheDir = t.TempDir()
	program := cfg.Servers[0].Command
	info, err := os.Stat(program)
	kit.Check(t, err)
	server, err := os.ReadFile("testdata/released-gopls.json")
	kit.Check(t, err)
	label := sha256.Sum256(append(fmt.Appendln(nil, program, info.Size(), info.ModTime().UnixNano()), server...))
	names := sha256.Sum256([]byte("\".\" true\n\"cached\" false\n"))

	file, err := os.Create(filepath.Join(cfg.Fleet.CacheDir, "gopls.template.zip"))
	kit.Check(t, err)
	archive := zip.NewWriter(file)
	kit.Check(t, archive.SetComment(fmt.Sprintf("lspfleet template 1 %x %x", label, names)))
	kit.Check(t, archive.AddFS(fstest.MapFS{"cached": {Data: []byte("warm"), Mode: 0o600}}))
	kit.Check(t, archive.Close())
	kit.Check(t, file.Close())

	backend := watcher{specs: make(chan sandbox.Spec, 1)}
	session := kit.Session(t, kit.Engine(t, cfg, lspfleet.WithBackend(backend)), kit.Workspace(t, "-- go.mod --\nmodule m\n"))
	kit.Check(t, session.Start(t.Context(), "gopls"))
	cached, err := os.ReadFile(filepath.Join((<-backend.specs).Template, "cached"))
	kit.Check(t, err)
	kit.Equal(t, "the template's file", string(cached), "warm")
}
