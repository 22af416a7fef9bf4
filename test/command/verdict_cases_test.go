//go:build linux

package command_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// A verdictCase is a project, a change to it, and what its own checker then finds new.
//
// Each is a file in testdata/verdicts. Its files are the project, but for two scripts:
// setup.sh runs before the first commit, and change.sh is the agent's command. Both have
// $TOOLS, the folder that .ci/install fills. These lines of its comment count:
//
//	programs: NAME...       are on the user's PATH; one with a slash lies in $TOOLS
//	error: PATH:LINE WORDS  is a new error, and there is no other
//	gap: CODE               is a gap, and there is no other
type verdictCase struct {
	files         txtar.Archive
	setup, change string
	programs      []string
	errors        []wantedError
	gaps          []messages.GapCode
}

type wantedError struct{ place, words string }

func readVerdictCase(t *testing.T, file string) (c verdictCase) {
	archive, err := txtar.ParseFile(file)
	kit.Check(t, err)
	for _, f := range archive.Files {
		switch f.Name {
		case "setup.sh":
			c.setup = string(f.Data)
		case "change.sh":
			c.change = string(f.Data)
		default:
			c.files.Files = append(c.files.Files, f)
		}
	}
	for line := range strings.Lines(string(archive.Comment)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch key {
		case "programs":
			c.programs = strings.Fields(value)
		case "error":
			place, words, _ := strings.Cut(value, " ")
			c.errors = append(c.errors, wantedError{place, words})
		case "gap":
			c.gaps = append(c.gaps, messages.GapCode(value))
		}
	}
	return c
}

// putOnPath puts programs on the user's PATH.
func (u *user) putOnPath(programs ...string) {
	u.Helper()
	for _, name := range programs {
		program := filepath.Join(kit.ToolsDir(), name)
		if !strings.Contains(name, "/") {
			program = kit.Program(u, name)
		} else if _, err := os.Stat(program); err != nil {
			kit.Missing(u, name)
		}
		link := filepath.Join(u.home, "bin", filepath.Base(name))
		_ = os.Remove(link) // every user has a few
		kit.Check(u, os.Symlink(program, link))
	}
}

// initialised keeps what init wrote for each set of programs, since it tries every server.
var initialised sync.Map

// initialise gives the user the configuration that init writes.
func (u *user) initialise(programs []string) {
	u.Helper()
	path := filepath.Join(u.home, ".config/lspfleet/config.toml")
	write := sync.OnceValues(func() ([]byte, error) {
		cmd := u.command("init")
		cmd.Dir = u.home
		if out, err := cmd.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("init: %w: %s", err, out)
		}
		return os.ReadFile(path)
	})
	first, _ := initialised.LoadOrStore(strings.Join(programs, " "), write)
	config, err := first.(func() ([]byte, error))()
	kit.Check(u, err)
	u.configure(string(config))
}

// awaitVerdict ends a turn, and does so again while a busy machine keeps it waiting.
func (a agent) awaitVerdict() (reply stopReply) {
	a.Helper()
	for range 4 {
		reply = a.stop("Stop", false)
		if !strings.Contains(reply.Notice, "has not finished") {
			break
		}
	}
	return reply
}

func TestVerdicts(t *testing.T) {
	files, err := filepath.Glob("testdata/verdicts/*.txtar")
	if err != nil || files == nil {
		t.Fatalf("no cases: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			c := readVerdictCase(t, file)
			u := newUser(t)
			u.env = append(u.env, "TOOLS="+kit.ToolsDir())
			u.workspace = kit.Workspace(t, string(txtar.Format(&c.files)))
			kit.Check(t, os.Remove(filepath.Join(u.home, "bin", "gopls")))
			u.putOnPath(c.programs...)
			kit.Check(t, u.sh(u.workspace, c.setup))
			u.commit()
			u.initialise(c.programs)

			a := u.agent("one")
			a.stop("UserPromptSubmit", false)
			a.send("PreToolUse", shellFields)
			kit.Check(t, u.sh(u.workspace, c.change))
			a.send("PostToolUse", shellFields)
			c.checkEndOfTurn(t, a.awaitVerdict())
			c.checkBase(t, u.run("", "check", "--base", "HEAD", "--json"))
		})
	}
}

func (c verdictCase) checkEndOfTurn(t *testing.T, reply stopReply) {
	t.Logf("the end of the turn: %+v", reply)
	if c.errors == nil {
		kit.Equal(t, "why the agent was sent back", reply.Reason, "")
	}
	for _, want := range c.errors {
		kit.Contains(t, reply.Reason, want.place+":", want.words)
	}
	said := reply.Reason + reply.Notice
	if strings.Contains(said, "not fully checked") != (c.gaps != nil) {
		t.Fatalf("want the gaps %v at the end of the turn:\n%s", c.gaps, said)
	}
}

func (c verdictCase) checkBase(t *testing.T, o outcome) {
	var report messages.Report
	if err := json.Unmarshal([]byte(o.stdout), &report); err != nil {
		t.Fatalf("check --base: %v in %+v", err, o)
	}
	var found []messages.Diagnostic
	for _, d := range report.Diagnostics {
		if d.Severity == messages.SeverityError {
			found = append(found, d)
		}
	}
	var gaps []messages.GapCode
	for _, gap := range report.Gaps {
		gaps = append(gaps, gap.Code)
	}
	if len(found) != len(c.errors) || fmt.Sprint(gaps) != fmt.Sprint(c.gaps) {
		t.Fatalf("check --base: want the errors %v and the gaps %v:\n%s", c.errors, c.gaps, report)
	}
	for i, want := range c.errors {
		kit.Equal(t, "the place of an error", fmt.Sprintf("%s:%d", found[i].Path, found[i].Line), want.place)
		kit.Contains(t, found[i].String(), want.words)
	}
	status := 0
	if c.gaps != nil {
		status = 2
	} else if c.errors != nil {
		status = 1
	}
	kit.Equal(t, "the exit status", o.code, status)
}
