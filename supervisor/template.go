package supervisor

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/engine/scratch"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/tree/git"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file makes a repository's template in the background, so that its next session need not load the
// dependencies from nothing.
//
// A session's own scratch will not do, since its server has seen what nobody committed. So a child session
// warms a server on a copy of the last commit. It is shown only the few files that the session's server was,
// begins when that work is over, runs at low priority, and has a slot that anybody may take.

const (
	// The fleet is looked at after each quietGap, until nothing is at work. One that is never quiet
	// needs the template most, so the wait ends.
	quietGap      = 3 * time.Second
	maxQuietLooks = 20
	// exportBatch is how many files are in memory at once.
	exportBatch = 256
)

// considerTemplate follows a load. What that has left in the scratch shows whether a template would save work.
func (s *Session) considerTemplate(load Load) {
	if s.spec.Catalog.Strict {
		return // the host would be asked to approve a start that it did not cause
	}
	done, isClaimed := s.scratches[load.Server.Index].ClaimTemplate()
	if !isClaimed {
		return
	}
	isStarted := s.routines.Go(func() {
		defer done()
		host := s.beginCall("template")
		host.Server = load.Server.Name
		host.end(s.makeTemplate(s.ctx, load))
	})
	if !isStarted {
		done()
	}
}

func (s *Session) makeTemplate(ctx context.Context, load Load) (err error) {
	if err := s.fleet.awaitQuiet(ctx); err != nil {
		return err
	}
	repository := scratch.RepositoryOf(s.spec.Workspace)
	if repository == nil {
		return fail.New(messages.CodeUnavailable, "the workspace is no longer a checkout")
	}
	folder := s.fleet.host.Store.NewDir()
	defer func() { _ = folder.Remove() }() // what is left goes with the engine's folder
	if err := cmp.Or(folder.Reserve(), os.MkdirAll(folder.Path(), 0o700)); err != nil {
		return err
	}
	commit, exported, err := s.export(ctx, load.Server, folder.Path())
	if err != nil {
		return err
	}
	child, err := s.openExport(folder.Path())
	if err != nil {
		return err
	}
	child.isWarming = true
	child.templateFor = repository.At(commit)
	defer func() {
		closeErr := child.Close()
		err = cmp.Or(err, closeErr)
	}()

	server := child.spec.Catalog.Servers[load.Server.Index]
	files := slices.DeleteFunc(slices.Clone(load.Files), func(file string) bool { return !slices.Contains(exported, file) })
	if len(files) == 0 {
		sample := child.sample(server, exported)
		files = sample[:min(len(sample), len(load.Files))]
	}
	return child.warm(ctx, server, files, func(messages.WarmProgress) {})
}

func (f *Fleet) awaitQuiet(ctx context.Context) error {
	for range maxQuietLooks {
		if err := actorkit.SleepUntil(ctx, time.Now().Add(quietGap)); err != nil {
			return fail.Context(ctx)
		}
		if stats := f.Load(); stats.Live == stats.Idle && stats.Queued == 0 {
			break
		}
	}
	return nil
}

// export copies into dir the files of the last commit that a server reads, and lists them in order.
func (s *Session) export(ctx context.Context, server *catalog.Server, dir string) (commit git.ID, paths []string, err error) {
	repo, err := git.Open(ctx, s.root())
	if err != nil {
		return "", nil, err
	}
	commit, err = repo.Commit(ctx, "HEAD")
	if err != nil {
		return "", nil, err
	}
	files, err := repo.Tree(ctx, commit)
	if err != nil {
		return "", nil, err
	}
	w, language := s.spec.Workspace, lang.Imports(server.Imports)
	maps.DeleteFunc(files, func(path string, _ git.ID) bool {
		isRead := server.Handles(path) || server.IsProjectFile(path) || imports.IsInput(language, path)
		return !isRead || w.Protects(w.Abs(path))
	})
	paths = slices.Sorted(maps.Keys(files))
	room := int64(server.Limits.ScratchLimitMB) << 20
	for batch := range slices.Chunk(paths, exportBatch) {
		ids := make([]git.ID, len(batch))
		for i, path := range batch {
			ids[i] = files[path]
		}
		texts, err := repo.Read(ctx, ids, server.Limits.MaxDocumentBytes)
		if err != nil {
			return "", nil, err
		}
		for _, path := range batch {
			text := texts[files[path]] // one that is too large stays empty
			room -= max(int64(len(text)), scratch.EntryBytes)
			if room < 0 {
				return "", nil, fail.New(messages.CodeLimitExceeded, "the commit is larger than scratch_limit_mb")
			}
			target := filepath.Join(dir, path)
			if err := cmp.Or(os.MkdirAll(filepath.Dir(target), 0o700), os.WriteFile(target, []byte(text), 0o600)); err != nil {
				return "", nil, err
			}
		}
	}
	return commit, paths, nil
}

// openExport opens a child session on a copy. As a child, it ends with this session and takes no program from its root.
func (s *Session) openExport(dir string) (*Session, error) {
	limits := s.spec.Catalog.Limits
	w, err := workspace.Open(dir, workspace.Policy{
		Protected: s.spec.Workspace.Protected, MaxFileBytes: limits.MaxDocumentBytes, MaxEntries: limits.MaxWorkspaceEntries,
	})
	if err != nil {
		return nil, err
	}
	return s.fleet.Open(s, job.Session{
		Workspace: w, Catalog: s.spec.Catalog.Patient().In(w.Root), Labels: s.spec.Labels, Variables: s.spec.Variables, SinceCommit: true,
	})
}
