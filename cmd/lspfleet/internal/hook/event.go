package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
)

// maxEventBytes allows for an event that quotes a large file several times.
const maxEventBytes = 256 << 20

// An event is the part of Claude Code's hook input that matters here.
type event struct {
	Name    string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Agent   string `json:"agent_id"`
	Dir     string `json:"cwd"`
	Tool    string `json:"tool_name"`
	// Input has a form of its own for each tool.
	Input json.RawMessage `json:"tool_input"`
}

func readEvent(in io.Reader) (e event, err error) {
	if err := json.NewDecoder(io.LimitReader(in, maxEventBytes)).Decode(&e); err != nil {
		return e, fmt.Errorf("standard input is not a hook event (%w); send one JSON object, as Claude Code does", err)
	}
	if e.Name == "" || e.Session == "" {
		return e, errors.New("the event lacks hook_event_name or session_id; send it as Claude Code does")
	}
	return e, nil
}

// op is what an event calls for, or "".
func (e event) op() service.Op {
	writes := e.Tool == "Write" || e.Tool == "Edit" || e.Tool == "MultiEdit"
	shell := e.Tool == "Bash" || e.Tool == "PowerShell"
	switch {
	case e.Name == "PreToolUse" && writes:
		return service.BeforeWrite
	case e.Name == "PostToolUse" && writes:
		return service.AfterWrite
	// A command that fails may have changed files first.
	case (e.Name == "PostToolUse" || e.Name == "PostToolUseFailure") && shell:
		return service.AfterShell
	case e.Name == "SessionEnd", e.Name == "SubagentStop" && e.Agent != "":
		return service.End
	}
	return ""
}

func (e event) request(o Options) (service.Request, error) {
	r := service.Request{Op: e.op(), Session: "hook " + e.Session, Agent: e.Agent}
	dir, err := filepath.Abs(e.Dir)
	if err != nil || r.Op == service.End {
		return r, err
	}
	if r.Op != service.AfterShell {
		var input struct {
			Path string `json:"file_path"`
		}
		if json.Unmarshal(e.Input, &input) != nil || input.Path == "" {
			return r, fmt.Errorf("the %s event has no tool_input.file_path; send it as Claude Code does", e.Tool)
		}
		if r.Path = input.Path; !filepath.IsAbs(r.Path) {
			r.Path = filepath.Join(dir, r.Path)
		}
	}
	r.Workspace, err = filepath.Abs(cmp.Or(o.Workspace, workspace(o.ProjectDir, dir, cmp.Or(r.Path, dir))))
	return r, err
}

// workspace chooses the root for a path. The project's folder stays put when an
// agent moves to a worktree: only its working folder shows that.
func workspace(projectDir, dir, path string) string {
	checkout, _ := project.Checkout(dir)
	if projectDir == "" || project.IsWorktree(checkout) && project.Contains(checkout, path) && !project.Contains(checkout, projectDir) {
		return checkout
	}
	return projectDir
}
