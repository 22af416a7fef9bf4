package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// This file plays the agent. It knows lspfleet only as Claude Code does: it runs the hook with an event,
// and reads the reply. Its configuration is the one that init writes.

type agent struct {
	checkout *checkout
	program  string
	// home holds lspfleet's configuration and cache, apart from the user's own.
	home string
	env  []string
	// calls counts the tools that it has used.
	calls int
	// turnsWithNoVerdict counts those whose verdict never came.
	turnsWithNoVerdict int
	// pause comes before each tool and stop.
	pause time.Duration
	// waited is the time spent in the hook since the last turn was judged.
	waited time.Duration
}

type event struct {
	Name     string    `json:"hook_event_name"`
	Session  string    `json:"session_id"`
	Dir      string    `json:"cwd"`
	Prompt   string    `json:"prompt,omitempty"`
	Tool     string    `json:"tool_name,omitempty"`
	ToolCall string    `json:"tool_use_id,omitempty"`
	Input    toolInput `json:"tool_input,omitzero"`
}

type toolInput struct {
	Command string `json:"command,omitempty"`
	Path    string `json:"file_path,omitempty"`
	Content string `json:"content,omitempty"`
	Old     string `json:"old_string,omitempty"`
	New     string `json:"new_string,omitempty"`
}

type reply struct {
	Decision string `json:"decision"`
	// Reason is for an agent that is sent back, and Notice is for the user.
	Reason   string `json:"reason"`
	Notice   string `json:"systemMessage"`
	Specific struct {
		Report string `json:"additionalContext"`
	} `json:"hookSpecificOutput"`
}

// An answer is what lspfleet said in a turn.
type answer struct {
	// reports came with the turn's tools. One is empty where the hook said nothing.
	reports  []string
	sentBack bool
	// text is all that the end of the turn said, to the agent and to the user.
	text string
	late bool
	took time.Duration
}

func newAgent(c *checkout, program string) (*agent, error) {
	found, err := exec.LookPath(program)
	if err != nil {
		return nil, err
	}
	a := &agent{checkout: c}
	a.program, err = filepath.Abs(found)
	if err != nil {
		return nil, err
	}
	a.home, err = os.MkdirTemp("", "replay")
	if err != nil {
		return nil, err
	}
	a.env = append(os.Environ(),
		"XDG_CONFIG_HOME="+filepath.Join(a.home, "config"),
		"XDG_CACHE_HOME="+filepath.Join(a.home, "cache"),
		"CLAUDE_PROJECT_DIR="+c.root,
		"LSPFLEET_JOIN=",
	)
	// Go's cache and settings would move with those folders.
	for _, name := range []string{"GOCACHE", "GOENV"} {
		if value, err := exec.Command("go", "env", name).Output(); err == nil {
			a.env = append(a.env, name+"="+strings.TrimSpace(string(value)))
		}
	}
	return a, nil
}

func (a *agent) run(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, a.program, args...)
	cmd.Dir = a.checkout.root
	cmd.Env = a.env
	cmd.Stdin = bytes.NewReader(input)
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("lspfleet %s: %w\n%s%s", args[0], err, out, &complaints)
	}
	return out, nil
}

func (a *agent) send(ctx context.Context, e event) (r reply, err error) {
	e.Session, e.Dir = "replay", a.checkout.root
	input, _ := json.Marshal(e) // strings always encode
	start := time.Now()
	out, err := a.run(ctx, input, "hook")
	a.waited += time.Since(start)
	if err != nil || len(out) == 0 {
		return r, err
	}
	err = json.Unmarshal(out, &r)
	return r, err
}

// start sets lspfleet up and opens the session. It returns what init printed.
func (a *agent) start(ctx context.Context, initFlags string) (string, error) {
	out, err := a.run(ctx, nil, append([]string{"init"}, strings.Fields(initFlags)...)...)
	if err != nil {
		return "", err
	}
	_, err = a.send(ctx, event{Name: "SessionStart"})
	return string(out), err
}

// end closes the session, and waits for the daemon, which exits with its last one.
func (a *agent) end() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	_, err := a.send(ctx, event{Name: "SessionEnd"})
	for {
		if _, absent := a.run(ctx, nil, "status"); absent != nil {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	if ctx.Err() != nil {
		return fmt.Errorf("the daemon still runs a minute after its session ended; its folders are in %s", a.home)
	}
	return errors.Join(err, os.RemoveAll(a.home))
}

func (a *agent) play(ctx context.Context, t turn) (answer, error) {
	if _, err := a.send(ctx, event{Name: "UserPromptSubmit", Prompt: "Make the change."}); err != nil {
		return answer{}, err
	}
	reports, err := a.makeEdits(ctx, t)
	if err != nil {
		return answer{}, err
	}
	sleep(ctx, a.pause)
	got, err := a.stop(ctx)
	got.reports = reports
	return got, err
}

// makeEdits returns the report that came with each tool.
func (a *agent) makeEdits(ctx context.Context, t turn) ([]string, error) {
	if t.tool == "Bash" {
		report, err := a.useTool(ctx, "Bash", toolInput{Command: "sh change.sh"}, t.edits...)
		return []string{report}, err
	}
	var reports []string
	for _, e := range t.edits {
		tool := "Write"
		input := toolInput{Path: a.checkout.abs(e.path), Content: string(e.text)}
		switch {
		case e.needsShell():
			tool = "Bash"
			input = toolInput{Command: "sh change.sh"}
		case t.tool == "Edit" && a.checkout.exists(e.path):
			tool = "Edit"
			input = toolInput{Path: input.Path, Old: a.checkout.read(e.path), New: input.Content}
		}
		report, err := a.useTool(ctx, tool, input, e)
		if err != nil {
			return nil, err
		}
		reports = append(reports, report)
	}
	return reports, nil
}

func (a *agent) useTool(ctx context.Context, tool string, input toolInput, edits ...edit) (string, error) {
	sleep(ctx, a.pause)
	a.calls++
	e := event{Name: "PreToolUse", Tool: tool, ToolCall: fmt.Sprint("toolu_", a.calls), Input: input}
	if _, err := a.send(ctx, e); err != nil {
		return "", err
	}
	if err := a.checkout.apply(edits...); err != nil {
		return "", err
	}
	e.Name = "PostToolUse"
	r, err := a.send(ctx, e)
	return r.Specific.Report, err
}

const (
	// hookWait is how long the hook waits for the end of a turn.
	hookWait = 45 * time.Second
	// mostStops bounds the wait for a verdict that never ends.
	mostStops = 12
)

// stop ends the turn. If the hook merely gave up waiting, it asks again.
func (a *agent) stop(ctx context.Context) (got answer, err error) {
	for range mostStops {
		start := time.Now()
		r, err := a.send(ctx, event{Name: "Stop"})
		if err != nil {
			return got, err
		}
		took := time.Since(start)
		got.took += took
		got.late = got.took >= hookWait
		got.sentBack = r.Decision == "block"
		got.text = strings.TrimSpace(r.Reason + "\n" + r.Notice)
		if took < hookWait || got.sentBack || r.Notice == "" {
			break
		}
	}
	return got, nil
}
