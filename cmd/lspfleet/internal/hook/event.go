package hook

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
)

// This file turns an agent's event into a request to the daemon: what is to be done, for
// which files, and in which checkout.

// request is what an event calls for. It has no Op if that is nothing.
func (a Agent) request(e envelope, o Options) (r service.Request, err error) {
	i := slices.IndexFunc(a.Events, func(known Event) bool { return known.Name == e.Name })
	if i < 0 {
		return r, nil
	}
	r = service.Request{Session: sessionName(e.Session), Agent: e.Agent, Owner: o.Owner, IsAgent: true, WasJustSentBack: e.WasJustSentBack}
	r.Environment = service.Environment()
	r.Quiet = o.Quiet
	moment := a.Events[i].Moment
	switch moment {
	case BeforeTool, AfterTool:
		a.forTool(&r, e, moment == BeforeTool)
	case TurnStart:
		forTurnStart(&r, e)
	default:
		r.Op = a.opAtEnd(moment, e, o)
	}
	dir, err := filepath.Abs(e.Dir)
	if err != nil {
		return r, err
	}
	r.AgentDir = dir
	for i, path := range r.Paths {
		if !filepath.IsAbs(path) {
			r.Paths[i] = filepath.Join(dir, path)
		}
	}
	firstPath := cmp.Or(r.Paths...)
	root := workspace(o.ProjectDir, dir, cmp.Or(firstPath, dir))
	r.Workspace, err = filepath.Abs(cmp.Or(o.Workspace, root))
	r.Workspace = project.Real(r.Workspace)
	if o.Workspace == "" && (r.Op == service.BeforeCommand || r.Op == service.AfterCommand) {
		isUnnamed := func(checkout string) bool { return !names(e.Input, dir, checkout) }
		r.Worktrees = slices.DeleteFunc(project.OtherCheckouts(r.Workspace), isUnnamed)
	}
	return r, err
}

func forTurnStart(r *service.Request, e envelope) {
	isStep := e.Prompt != nil && *e.Prompt == ""
	// A subagent's servers start when it needs them. Most subagents only read.
	if e.Agent != "" || isStep {
		return
	}
	r.Op = service.BeforeTurn
	// Some agents announce a send-back as a turn, and have forgotten by its end what it was.
	r.WasJustSentBack = e.Prompt != nil && strings.Contains(*e.Prompt, prefix) && strings.Contains(*e.Prompt, sendBackEnding)
}

// opAtEnd is what the end of a turn, a subagent or a session calls for.
func (a Agent) opAtEnd(moment Moment, e envelope, o Options) service.Op {
	switch {
	case moment == SessionEnd:
		return service.End
	case moment == SubagentEnd && e.Agent == "":
		return ""
	case a.hasTurnEnd() && !o.NoReview:
		return service.Review
	case moment == SubagentEnd:
		return service.End
	}
	return ""
}

func (a Agent) hasTurnEnd() bool {
	return slices.ContainsFunc(a.Events, func(known Event) bool { return known.Moment == TurnEnd })
}

const sessionPrefix = "hook "

func sessionName(id string) string { return sessionPrefix + id }

func sessionID(name string) string { return strings.TrimPrefix(name, sessionPrefix) }

// names reports whether a tool's input has a folder's path, as it is or from the working folder.
func names(input json.RawMessage, dir, folder string) bool {
	spellings := []string{folder}
	if rel, err := filepath.Rel(project.Real(dir), folder); err == nil && !project.Contains(folder, dir) {
		spellings = append(spellings, rel, "./"+rel)
	}
	// In JSON, a backslash is doubled, and a new line ends in a letter.
	text := strings.NewReplacer(`\\`, "/", `\n`, " ", `\t`, " ", `\"`, " ").Replace(string(input))
	return slices.ContainsFunc(spellings, func(path string) bool {
		const outside = `[^\w./-]`
		found, _ := regexp.MatchString(outside+regexp.QuoteMeta(filepath.ToSlash(path))+`(/|`+outside+`)`, text)
		return found
	})
}

func (a Agent) forTool(r *service.Request, e envelope, before bool) {
	choose := func(beforeTool, afterTool service.Op) {
		r.Op = afterTool
		if before {
			r.Op = beforeTool
		}
	}
	switch a.kindOf(e.Tool) {
	case reads:
	case runs:
		choose(service.BeforeCommand, service.AfterCommand)
	case writes:
		r.Paths = written(e.Input)
		if a.completesPaths && len(r.Paths) == 1 && isIncomplete(r.Paths[0], e) {
			r.Paths = nil
		}
		if r.Paths != nil {
			choose(service.BeforeWrite, service.AfterWrite)
		} else {
			// A write whose input does not name its files is found as a command's are.
			choose(service.BeforeCommand, service.AfterCommand)
		}
	case delegates:
		// As a command, it could claim what the subagent's own command changes. Its end is still the moment
		// to report what the subagent has left.
		choose("", service.AfterCommand)
		r.OnlyWaited = true
	case moves:
		if e.Agent == "" {
			choose("", service.BeforeTurn)
		}
	case asks:
		choose(service.BeforeCall, "")
		r.Arguments = e.Input
	}
}

// isIncomplete reports whether Gemini CLI may write another file than a path names. The answer is the same
// before and after the tool, so a file that the tool is to create is not looked for.
func isIncomplete(path string, e envelope) bool {
	if filepath.IsAbs(path) {
		return false
	}
	var edit struct {
		Old string `json:"old_string"`
	}
	_ = json.Unmarshal(e.Input, &edit) // written has read it
	_, missing := os.Stat(filepath.Join(e.Dir, path))
	// It drops the mark with which a user mentions a file.
	return strings.HasPrefix(path, "@") || edit.Old != "" && missing != nil
}

// written lists the files that a tool's input names, as a path or in a patch.
func written(input json.RawMessage) (paths []string) {
	var fields struct {
		FilePath      string `json:"file_path"`
		CamelFilePath string `json:"filePath"`
		Path          string `json:"path"`
		Command       string `json:"command"`
		Input         string `json:"input"`
		PatchText     string `json:"patchText"`
	}
	// The input is an object, or else the patch itself. What fits neither names no file.
	var patch string
	_ = json.Unmarshal(input, &fields)
	_ = json.Unmarshal(input, &patch)
	if path := cmp.Or(fields.FilePath, fields.CamelFilePath, fields.Path); path != "" {
		return []string{path}
	}
	for line := range strings.Lines(cmp.Or(patch, fields.Command, fields.Input, fields.PatchText)) {
		for _, header := range []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"} {
			if path, ok := strings.CutPrefix(line, header); ok {
				paths = append(paths, strings.TrimSpace(path))
			}
		}
	}
	return paths
}

// workspace chooses the root for a path. The project's folder stays put when an
// agent moves to a worktree: only its working folder, or the path itself, shows that.
func workspace(projectDir, dir, path string) string {
	// An edit in the folder where the agent was started can break a file outside it.
	home, _ := project.Checkout(cmp.Or(projectDir, dir))
	working, _ := project.Checkout(dir)
	holder, isCheckout := project.Checkout(project.Real(path))
	switch {
	case isCheckout && project.SameRepository(holder, home):
		return holder
	case project.IsWorktree(working) && project.Contains(working, path) && !project.Contains(working, home):
		return working
	}
	return home
}
