package fake

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cluster"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

// This file sets up an engine, a workspace and a session on the fake, and has the short steps that
// tests are written in.

// Setup describes a [Rig].
type Setup struct {
	// Files is a txtar archive of the workspace.
	Files  string
	Script script.Script
	// HasChecker makes the fake the checker too.
	HasChecker bool
	// Configure may change the configuration, whose first server is the fake.
	Configure func(*lspfleet.Config)
	Options   []lspfleet.Option
	Session   []lspfleet.SessionOption
}

// A Rig is a session of an engine that runs the fake. Its methods end the test
// on an error that they do not return.
type Rig struct {
	*lspfleet.Session
	T      testing.TB
	Engine *lspfleet.Engine
	Events *kit.Events
	Config lspfleet.Config
	Tag    string
	// Client is nil unless sessions go through a cluster, whose worker has Engine.
	Client *cluster.Client
}

// ClusterVariable, if set, has every rig open its sessions through a hub.
const ClusterVariable = "LSPFLEET_TEST_CLUSTER"

// New builds a rig. When the test ends it checks that closing the engine leaves
// no process, actor or scratch.
func New(t testing.TB, setup Setup) *Rig {
	t.Helper()
	r := &Rig{T: t, Events: new(kit.Events), Tag: cmp.Or(setup.Script.Tag, rand.Text())}
	setup.Script.Tag = r.Tag
	root := kit.Workspace(t, setup.Files)
	r.Config = lspfleet.Config{
		Servers: []lspfleet.ServerConfig{Server(setup.Script)},
		Limits:  lspfleet.Limits{TimeoutSeconds: 60, WriteWaitSeconds: 60},
		Fleet:   lspfleet.FleetConfig{ScratchDir: t.TempDir(), MaxServers: 16},
		Sandbox: lspfleet.SandboxConfig{Backend: kit.Backends()[0]},
	}
	if setup.HasChecker {
		r.Config.Checkers = []lspfleet.CheckerConfig{Checker(setup.Script)}
	}
	if setup.Configure != nil {
		setup.Configure(&r.Config)
	}
	t.Cleanup(r.checkNothingIsLeft)
	options := append(setup.Options, lspfleet.WithObserver(r.Events.Observe))
	if os.Getenv(ClusterVariable) == "" {
		r.Engine = kit.Engine(t, r.Config, options...)
	} else {
		join := Hub(t)
		r.Engine = Worker(t, join, cluster.WorkerConfig{Roots: []string{os.TempDir()}, Engine: r.Config}, options...).Engine()
		r.Client = Client(t, join)
	}
	return r.With(r.NewSession(root, setup.Session...))
}

func (r *Rig) checkNothingIsLeft() {
	scratches, _ := os.ReadDir(r.Config.Fleet.ScratchDir)
	processes := Running(r.Tag)
	actors := 0
	if r.Engine != nil {
		actors = r.Engine.Stats().Actors
	}
	if len(scratches) > 0 || processes != nil || actors != 0 {
		r.T.Errorf("left after Close: scratch %v, processes %v, %d actors", scratches, processes, actors)
	}
}

// NewSession opens a session as the rig's own was opened.
func (r *Rig) NewSession(dir string, opts ...lspfleet.SessionOption) (*lspfleet.Session, error) {
	if r.Client != nil {
		return r.Client.NewSession(dir, opts...)
	}
	return r.Engine.NewSession(dir, opts...)
}

// With is the rig with another session of the same engine.
func (r *Rig) With(session *lspfleet.Session, err error) *Rig {
	r.T.Helper()
	kit.Check(r.T, err)
	other := *r
	other.Session = session
	return &other
}

// Beside is the rig with a new session, on a workspace of its own.
func (r *Rig) Beside(files string) *Rig {
	r.T.Helper()
	return r.With(r.NewSession(kit.Workspace(r.T, files)))
}

// Write writes a file without telling the engine.
func (r *Rig) Write(path, text string) {
	r.T.Helper()
	kit.Write(r.T, r.Root(), path, text)
}

// Abs is a path of the workspace, made absolute.
func (r *Rig) Abs(path string) string { return filepath.Join(r.Root(), path) }

// Edit writes a file as a host would.
func (r *Rig) Edit(path, text string) messages.Report {
	r.T.Helper()
	kit.Check(r.T, r.BeforeWrite(r.T.Context(), path))
	r.Write(path, text)
	return r.Report(path)
}

// Report is AfterWrite, or with no path, Flush.
func (r *Rig) Report(paths ...string) (report messages.Report) {
	r.T.Helper()
	var err error
	if paths == nil {
		report, err = r.Flush(r.T.Context())
	} else {
		report, err = r.AfterWrite(r.T.Context(), paths...)
	}
	kit.Check(r.T, err)
	return report
}

// Ask runs a query that must succeed.
func (r *Rig) Ask(q messages.Query) messages.Result {
	r.T.Helper()
	result, err := r.Query(r.T.Context(), q)
	kit.Check(r.T, err)
	return result
}

var commandFiles atomic.Int64

// Command writes a file for the fake to run a command from, and returns the
// query that has it do so.
func (r *Rig) Command(command string) messages.Query {
	r.T.Helper()
	path := "do" + strconv.FormatInt(commandFiles.Add(1), 10) + ".fk"
	r.Write(path, "do "+command+"\n")
	return messages.Query{Action: messages.Hover, Path: path, Line: 1, Column: 1}
}

// Do has the fake run a command that must succeed, and returns its output.
func (r *Rig) Do(command string) string {
	r.T.Helper()
	return r.Ask(r.Command(command)).Hover
}

// Try has the fake run a command, and returns the call's error.
func (r *Rig) Try(command string) error {
	r.T.Helper()
	_, err := r.Query(r.T.Context(), r.Command(command))
	return err
}

// Go starts a query, whose error arrives on the channel.
func (r *Rig) Go(ctx context.Context, q messages.Query) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := r.Query(ctx, q)
		done <- err
	}()
	return done
}

// Status is that of the fake.
func (r *Rig) Status() messages.ServerStatus {
	r.T.Helper()
	return r.Ask(messages.Query{Action: messages.Status}).Servers[0]
}

// Scratches lists the scratch folders' files of some name.
func (r *Rig) Scratches(name string) []string {
	paths, _ := filepath.Glob(filepath.Join(r.Config.Fleet.ScratchDir, "*", "*", "home", name))
	return paths
}

// Reached waits until the fake has come to a mark or a gate.
func (r *Rig) Reached(name string) {
	r.T.Helper()
	kit.Eventually(r.T, "the fake has reached "+name, func() bool { return r.Scratches("mark-"+name) != nil })
}

// Open lets the fake through a gate.
func (r *Rig) Open(gate string) {
	r.T.Helper()
	r.Write("gate-"+gate, "")
}

// OpenForChecker lets the checker through a gate that it has reached.
func (r *Rig) OpenForChecker(gate string) {
	r.T.Helper()
	mark := r.Scratches("mark-" + gate)[0]
	kit.Write(r.T, filepath.Dir(mark), "gate-"+gate, "")
}
