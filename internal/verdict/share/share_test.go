//go:build linux

package share

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A session has a job with one command, which prints the paths of the root and the scratch.
type session struct {
	*testing.T
	Question
	member *Member
	root   string
	args   []string
	gaps   []messages.Gap
	// during is called while the command runs, and may fail it.
	during func() error
	runs   int
}

func newSession(t *testing.T, pool *Pool, root, tools string) *session {
	s := &session{T: t, member: pool.Join(), root: root, during: func() error { return nil }}
	s.Question = Question{Checker: new(verdict.Checker), Backend: sandbox.Namespaces{}, Scratch: t.TempDir()}
	s.State = verdict.NewState(must(workspace.Open(root, workspace.Policy{MaxFileBytes: 1 << 10})), nil)
	s.Hidden = []sandbox.Secret{{Path: filepath.Join(root, ".env")}}
	s.Job.IsPortable = true
	s.Job.Install.Program = filepath.Join(tools, "checker")
	s.Job.Install.ReadPaths = []string{tools}
	s.Job.Install.Env = []string{"HOME=" + s.Scratch, "WORK=" + root}
	s.Job.Run = func(ctx context.Context, r verdict.Runner) (verdict.Answer, error) {
		output, err := r.Exec(ctx, verdict.Command{Program: "checker", Args: s.args})
		return verdict.Answer{Version: output.Stdout, Gaps: s.gaps}, err
	}
	return s
}

func (s *session) Exec(context.Context, verdict.Command) (verdict.Output, error) {
	s.runs++
	return verdict.Output{Stdout: s.root + "/a.x " + s.Scratch}, s.during()
}

func (s *session) ask() {
	s.Helper()
	for !must(s.listInputs(s.Context())).areSettled() {
		<-time.After(workspace.SettlingTime)
	}
	answer, err := s.member.Answer(s.Context(), s.Question, func(job verdict.Job) (verdict.Answer, error) { return job.Run(s.Context(), s) })
	if want := s.root + "/a.x " + s.Scratch; err == nil && answer.Version != want {
		s.Errorf("it printed %q, want %q", answer.Version, want)
	}
}

func write(dir, path, text string) {
	abs := filepath.Join(dir, path)
	must(0, errors.Join(os.MkdirAll(filepath.Dir(abs), 0o755), os.WriteFile(abs, []byte(text), 0o644), os.Chmod(abs, 0o644)))
}

func checkout(t *testing.T) string {
	// A test's own folder is named after it, with whatever characters that has.
	root := must(filepath.EvalSymlinks(must(os.MkdirTemp("", "checkout"))))
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	write(root, "a.x", "text")
	write(root, "node_modules/lib/lib.x", "version 1")
	write(root, ".env", "the secret of "+root)
	write(root, ".git/HEAD", "the branch of "+root)
	return root
}

func TestOnlyEqualRunsAreShared(t *testing.T) {
	type change func(first, second *session)
	none := func(_, _ *session) {}
	inOneRoot := func(first, second *session) {
		first.Job.IsPortable, second.Job.IsPortable = false, false
		second.root, second.State, second.Hidden = first.root, first.State, first.Hidden
		second.Job.Install.Env[1] = first.Job.Install.Env[1]
	}
	writes := func(path, text string) change { return func(_, s *session) { write(s.root, path, text) } }
	tools := func(s *session) string { return s.Job.Install.ReadPaths[0] }
	runsCode := func(first, second *session) { first.Job.RunsWorkspaceCode, second.Job.RunsWorkspaceCode = true, true }
	for name, c := range map[string]struct {
		// before comes before the first session's run, and between before the second's.
		before, between change
		isShared        bool
	}{
		"equal checkouts": {none, none, true},
		"one root":        {inOneRoot, none, true},
		"an earlier state that is equal": {none, func(_, s *session) {
			write(s.root, "a.x", "edited")
			write(s.root, "new/b.x", "created")
			s.State = s.State.With(map[string]*string{"a.x": new("text"), "new/b.x": nil})
		}, true},
		"a change to what is pinned": {
			func(a, b *session) { a.Job.Pinned, b.Job.Pinned = []string{tools(a)}, []string{tools(b)} },
			func(_, s *session) { write(tools(s), "lib/another", "") }, true,
		},
		"workspace code in a new scratch": {runsCode, none, true},

		"another source":                {none, writes("a.x", "txet"), false},
		"another package":               {none, writes("node_modules/lib/lib.x", "version 2"), false},
		"a generated file":              {none, writes("build/made.x", ""), false},
		"another package in one root":   {inOneRoot, writes("node_modules/lib/lib.x", "version 2"), false},
		"another branch in one root":    {inOneRoot, writes(".git/HEAD", "other"), false},
		"an empty folder":               {none, func(_, s *session) { must(0, os.Mkdir(s.root+"/empty", 0o755)) }, false},
		"a link":                        {none, func(_, s *session) { must(0, os.Symlink("a.x", s.root+"/b.x")) }, false},
		"an earlier state that differs": {none, func(_, s *session) { s.State = s.State.With(map[string]*string{"a.x": nil}) }, false},
		"an upgraded checker":           {none, func(_, s *session) { write(tools(s), "checker", "version 2") }, false},
		"a change to a read path":       {none, func(_, s *session) { write(tools(s), "lib/plugin", "version 2") }, false},
		"another variable":              {none, func(_, s *session) { s.Job.Install.Env = append(s.Job.Install.Env, "TAGS=x") }, false},
		"another command":               {none, func(_, s *session) { s.args = []string{"./b"} }, false},
		"another secret":                {none, func(_, s *session) { s.Hidden = append(s.Hidden, sandbox.Secret{Path: s.root + "/a.x"}) }, false},
		"leave to run code":             {none, func(_, s *session) { s.Job.RunsWorkspaceCode = true }, false},
		"a lower limit":                 {none, func(_, s *session) { s.Checker.Limits.MemoryLimitMB = 16 }, false},
		"a job that goes by its root":   {func(a, b *session) { a.Job.IsPortable, b.Job.IsPortable = false, false }, none, false},
		"no sandbox":                    {func(a, b *session) { a.Backend, b.Backend = sandbox.Unconfined{}, sandbox.Unconfined{} }, none, false},
		"a gap":                         {func(s, _ *session) { s.gaps = []messages.Gap{{Code: messages.GapUnresolved}} }, none, false},
		"a failure":                     {func(s, _ *session) { s.during = func() error { return errors.New("killed") } }, none, false},
		"a file that names a root": {func(a, b *session) {
			write(a.root, "a.x", "include "+a.root)
			write(b.root, "a.x", "include "+a.root)
		}, none, false},
		"a change during the run that is undone": {func(s, _ *session) {
			s.during = func() error {
				write(s.root, "a.x", "edited")
				write(s.root, "a.x", "text")
				return nil
			}
		}, none, false},
		"workspace code in a used scratch": {func(first, second *session) {
			runsCode(first, second)
			write(first.root, "a.x", "spoils the cache")
			first.ask()
			write(first.root, "a.x", "text")
		}, none, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pool, tools := new(Pool), t.TempDir()
			write(tools, "checker", "version 1")
			write(tools, "lib/plugin", "version 1")
			first, second := newSession(t, pool, checkout(t), tools), newSession(t, pool, checkout(t), tools)
			c.before(first, second)
			first.ask()
			c.between(first, second)
			second.ask()
			if isShared := second.runs == 0; isShared != c.isShared {
				t.Errorf("the second session made %d runs", second.runs)
			}
		})
	}
}

func TestQuickRunsOnManyFilesAreNotOffered(t *testing.T) {
	for m, want := range map[Member]bool{{}: true, {entries: 8000, took: time.Second}: false, {entries: 8000, took: 2 * time.Second}: true} {
		if m.isWorthOffering() != want {
			t.Errorf("%+v: want %v", m, want)
		}
	}
}

func TestARootInsideAnotherPathIsNotReplaced(t *testing.T) {
	p := places{root: "/src", scratch: "/scratch"}
	for text, want := range map[string]bool{`{"Dir": "/src"}`: true, "/src/a.go:1": true, "/usr/go/src/a.go": false, "/src2/a.go": false} {
		if p.canHide(text) != want || strings.Contains(p.hide(text), "/src") {
			t.Errorf("%q: %v", text, p.canHide(text))
		}
	}
}
