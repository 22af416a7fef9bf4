package supervisor

import (
	"context"
	"slices"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/git"
)

// This file has a server load projects before the first write. Most servers load one only when they are
// asked about a file of it. So a few files are checked as if they had been written, and nothing is reported.

// Clues say where a session is likely to write.
type Clues struct {
	Files []string
	// Uncommitted files differ from the last commit. Recent has a file once for each late commit that changed it.
	Uncommitted, Recent []string
}

// recentCommits is how far back the clues go.
const recentCommits = 50

// Clues knows of uncommitted changes only once the session has looked at the workspace.
func (s *Session) Clues(ctx context.Context) (clues Clues, err error) {
	if err := s.usable(ctx); err != nil {
		return clues, err
	}
	seen, _ := s.blame.Save(ctx) // without it there are fewer clues
	if seen.HasLooked {
		clues.Files = s.blame.Files()
	}
	if clues.Files == nil {
		clues.Files, err = tree.Files(ctx, s.root(), s.spec.Catalog.Limits.MaxWorkspaceEntries)
	}
	for path, content := range seen.Differing {
		if seen.Commit != "" && content.Exists {
			clues.Uncommitted = append(clues.Uncommitted, path)
		}
	}
	slices.Sort(clues.Uncommitted)
	if repo, err := git.Open(ctx, s.root()); err == nil {
		clues.Recent, _ = repo.RecentFiles(ctx, recentCommits) // there may be no commit yet
	}
	return clues, err
}

// A Load is some files for one server.
type Load struct {
	Server *catalog.Server
	Files  []string
	// IsGuess says that no write of them has been announced.
	IsGuess bool
}

// Load starts a server, and shows it files, one at a time.
func (s *Session) Load(ctx context.Context, load Load) (err error) {
	server := load.Server
	if server.Lifetime == config.LifetimeQuery {
		return nil // the write would get another process
	}
	if err := s.Start(ctx, server.Name); err != nil {
		return err
	}
	host := s.beginCall("preload")
	defer func() { host.end(err) }()
	isChecked := func(file string) bool { return role(s.spec.Catalog, server, file) == account.Source }
	if !slices.ContainsFunc(load.Files, isChecked) {
		return nil
	}
	for _, file := range load.Files {
		c := s.newPreload(server, file)
		c.isGuess = load.IsGuess
		if _, err := s.gather(ctx, host, []*call{c}); err != nil {
			return err
		}
	}
	if load.IsGuess {
		s.considerTemplate(load)
	}
	// The supervisor holds the graph for as long as it has the server.
	graph, release := s.holdGraph()
	defer release()
	// The caller's context may never end, and a large graph must not outlast the session.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := context.AfterFunc(s.ctx, cancel)
	defer stop()
	return graph.Preload(ctx, lang.Imports(server.Imports))
}

// newPreload has a server do for some files what a write of them would call for.
func (s *Session) newPreload(server *catalog.Server, files ...string) *call {
	check := &account.Check{AtOnce: len(files)}
	isWhole := !leavesAnalysis(s.spec.Catalog, server)
	for _, file := range files {
		check.Files = append(check.Files, account.Wanted{Path: file, Whole: isWhole, IsChanged: true})
	}
	return &call{server: server, Call: job.Call{Preload: &job.Check{Check: check}}}
}

// admitPreload reports whether a preload is still worth its time, and if so gives it the server's turn for a check.
// None starts a server again that has lost its slot, and no guess is made once the real work has begun.
func (a *sessionActor) admitPreload(c *call) bool {
	if a.isWarming {
		// To pass it over would leave a template with nothing in it.
		c.Preload.Graph = a.importGraph()
		return true
	}
	server := &a.servers[c.server.Index]
	in, file := server.instance, c.Preload.Files[0].Path
	if in == nil || in.phase != ready || in.drain != "" || server.check != nil || server.isPreloading() {
		return false
	}
	if c.isGuess && in.hasChecked || in.preloads[file] != nil {
		return false
	}
	if in.preloads == nil {
		in.preloads = map[string]*call{}
	}
	in.preloads[file] = c
	server.preload = c
	c.Preload.Graph = a.importGraph()
	return true
}

// usePreloads spares a session's first write the check of its baseline. It comes at the notice of that write,
// when every earlier change has been reported: a preload that has seen one would make its errors look old.
// After the first notice, an announced write may be on disk with no report yet.
func (a *sessionActor) usePreloads(m expect) {
	if a.hasHadNotice {
		return
	}
	a.hasHadNotice = true
	text, _ := m.text.Content()
	for i := range a.servers {
		in := a.servers[i].instance
		if in == nil || in.preloads[m.path] == nil {
			continue
		}
		c := in.preloads[m.path]
		isQuiet := c.changes == a.changes && a.runningCommands.Load() == 0 && len(a.openAccount().Changes()) == 0
		for _, found := range c.found {
			if isQuiet && found.File != nil && found.File.Text == text {
				a.openAccount().Observe(i, found)
			}
		}
	}
}

func (server *serverState) isPreloading() bool {
	return server.preload != nil && !server.preload.isAnswered
}
