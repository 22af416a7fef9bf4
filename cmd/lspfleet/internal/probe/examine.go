package probe

import (
	"cmp"
	"context"
	"os/exec"
	"runtime"
	"slices"
	"sync"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/messages"
)

// This file examines a workspace for doctor. To start a server takes most of the time, so it
// tries only those that the workspace needs, and several at once.

// An Examination is all that was found of a configuration in one workspace.
type Examination struct {
	Workspace string
	Trials    []Trial
	// Unneeded names the servers that were not tried, since they have no work here.
	Unneeded []string
	// Unserved has a preset for each language that the workspace has files in, and no server.
	Unserved []lspfleet.Preset
	// HasNoServer says that none is enabled, in any workspace.
	HasNoServer bool

	Projects                 []messages.Project
	Checkers                 []messages.PlannedVerdict
	ProjectsErr, CheckersErr error
}

// A Trial is what became of one server.
type Trial struct {
	Server string
	// Languages are those whose standard library it has found.
	Languages []string
	// Proof is what a server with no preset was seen to do.
	Proof string
	Err   error
}

// Examine tries every server if all is set, or if the workspace has files in no known language.
func (p *Probe) Examine(ctx context.Context, all bool) (Examination, error) {
	e := Examination{Workspace: p.workspace}
	servers := settings.Enabled(p.cfg)
	e.HasNoServer = servers == nil
	if p.workspace == p.samples() {
		e.Trials = p.tryAll(ctx, servers, nil)
		return e, ctx.Err()
	}
	var checkers []messages.PlannedVerdict
	var checkersErr error
	var planning sync.WaitGroup
	planning.Go(func() { checkers, checkersErr = p.engine.Checkers(ctx, p.workspace) })

	// If the files cannot be listed, each server says so when it is started there.
	files, listErr := p.engine.FilesByServer(ctx, p.workspace)
	needed := keep(servers, func(s lspfleet.ServerConfig) bool { return listErr != nil || files[Name(s)] != nil })
	e.Projects, e.ProjectsErr = p.projects(ctx, needed)
	e.Unserved = unserved(p.workspace, p.cfg.Servers, files[""])
	hasNoSources := needed == nil && e.Unserved == nil
	var tried []lspfleet.ServerConfig
	for _, s := range servers {
		if all || hasNoSources || hasServer(needed, s) || !isInstalled(s) {
			tried = append(tried, s)
		} else {
			e.Unneeded = append(e.Unneeded, Name(s))
		}
	}
	e.Trials = p.tryAll(ctx, tried, withProjects(needed, e.Projects))
	if e.ProjectsErr != nil {
		// One server that fails must not hide the others' projects.
		e.Projects, e.ProjectsErr = p.projects(ctx, working(needed, e.Trials))
	}
	planning.Wait()
	e.Checkers, e.CheckersErr = checkers, checkersErr
	return e, ctx.Err()
}

// keep returns nil if it keeps none.
func keep(servers []lspfleet.ServerConfig, isKept func(lspfleet.ServerConfig) bool) (kept []lspfleet.ServerConfig) {
	for _, s := range servers {
		if isKept(s) {
			kept = append(kept, s)
		}
	}
	return kept
}

func hasServer(servers []lspfleet.ServerConfig, server lspfleet.ServerConfig) bool {
	return slices.ContainsFunc(servers, func(s lspfleet.ServerConfig) bool { return Name(s) == Name(server) })
}

// isInstalled is a quick look. The trial of a server that fails it says what is wrong.
func isInstalled(server lspfleet.ServerConfig) bool {
	preset, _ := lspfleet.PresetOf(server)
	_, err := exec.LookPath(fromHome(cmp.Or(server.Command, preset.Command)))
	return err == nil
}

func hasProject(projects []messages.Project, server lspfleet.ServerConfig) bool {
	return slices.ContainsFunc(projects, func(p messages.Project) bool { return p.Server == Name(server) })
}

// withProjects picks the servers to start in the workspace itself, which costs a walk of all that
// is installed there. What could stop one that has no projects would stop these too.
func withProjects(servers []lspfleet.ServerConfig, projects []messages.Project) []lspfleet.ServerConfig {
	if len(projects) == 0 {
		return servers
	}
	return keep(servers, func(s lspfleet.ServerConfig) bool { return hasProject(projects, s) })
}

func working(servers []lspfleet.ServerConfig, trials []Trial) []lspfleet.ServerConfig {
	return keep(servers, func(s lspfleet.ServerConfig) bool {
		return slices.ContainsFunc(trials, func(t Trial) bool { return t.Server == Name(s) && t.Err == nil })
	})
}

// projects asks one session, so that each project has the server that an agent's session would give it.
func (p *Probe) projects(ctx context.Context, servers []lspfleet.ServerConfig) (found []messages.Project, err error) {
	// A linter would only repeat what the language's server says of them.
	servers = keep(servers, func(s lspfleet.ServerConfig) bool { return !isCompanion(s) })
	if servers == nil {
		return nil, nil
	}
	cfg := p.cfg
	cfg.Servers = servers
	session, err := p.engine.NewSession(p.workspace, lspfleet.WithCatalog(cfg))
	if err != nil {
		return nil, err
	}
	found, err = session.Projects(ctx)
	return found, cmp.Or(err, session.Close())
}

// tryAll tries each server among the samples, and some in the workspace too.
func (p *Probe) tryAll(ctx context.Context, servers, inWorkspace []lspfleet.ServerConfig) []Trial {
	trials := make([]Trial, len(servers))
	turns := make(chan struct{}, runtime.GOMAXPROCS(0)+1)
	var running sync.WaitGroup
	for i, server := range servers {
		turns <- struct{}{}
		running.Go(func() {
			t := Trial{Server: Name(server)}
			t.Proof, t.Err = p.Prove(ctx, server)
			if t.Err == nil {
				t.Languages, t.Err = p.works(ctx, server, hasServer(inWorkspace, server))
			}
			trials[i] = t
			<-turns
		})
	}
	running.Wait()
	return trials
}
