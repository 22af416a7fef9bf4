package hook

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
)

// request is what an event calls for. It has no Op if that is nothing.
func (a Agent) request(e envelope, o Options) (r service.Request, err error) {
	i := slices.IndexFunc(a.Events, func(known Event) bool { return known.Name == e.Name })
	if i < 0 {
		return r, nil
	}
	r = service.Request{Session: "hook " + e.Session, Agent: e.Agent, Owner: o.Owner, SentBack: e.SentBack}
	switch moment := a.Events[i].Moment; {
	case moment == BeforeTool || moment == AfterTool:
		a.forTool(&r, e, moment == BeforeTool)
	// A subagent's servers start when it needs them. Most subagents only read.
	case moment == TurnStart && e.Agent == "" && (e.Prompt == nil || *e.Prompt != ""):
		r.Op = service.BeforeTurn
	case moment == SubagentEnd && e.Agent == "":
	case moment == SessionEnd, moment == SubagentEnd && o.NoReview:
		r.Op = service.End
	case (moment == TurnEnd || moment == SubagentEnd) && !o.NoReview:
		r.Op = service.Review
	}
	dir, err := filepath.Abs(e.Dir)
	if err != nil {
		return r, err
	}
	for i, path := range r.Paths {
		if !filepath.IsAbs(path) {
			r.Paths[i] = filepath.Join(dir, path)
		}
	}
	r.Workspace, err = filepath.Abs(cmp.Or(o.Workspace, workspace(o.ProjectDir, dir, cmp.Or(cmp.Or(r.Paths...), dir))))
	r.Workspace = project.Real(r.Workspace)
	return r, err
}

func (a Agent) forTool(r *service.Request, e envelope, before bool) {
	choose := func(first, then service.Op) {
		if r.Op = then; before {
			r.Op = first
		}
	}
	switch kind := a.tools[e.Tool]; kind {
	case writes, runs:
		if kind == writes {
			r.Paths = written(e.Input)
		}
		// A write whose files cannot be told from its input is found as a command's are.
		if choose(service.BeforeWrite, service.AfterWrite); r.Paths == nil {
			choose(service.BeforeCommand, service.AfterCommand)
		}
	case moves:
		if e.Agent == "" {
			choose("", service.BeforeTurn)
		}
	default:
		if own, _ := regexp.MatchString("^"+ownTool+"$", e.Tool); own {
			choose(service.BeforeCall, "")
			r.Arguments = e.Input
		}
	}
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
	_, _ = json.Unmarshal(input, &fields), json.Unmarshal(input, &patch)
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
// agent moves to a worktree: only its working folder shows that.
func workspace(projectDir, dir, path string) string {
	checkout, _ := project.Checkout(dir)
	if projectDir == "" || project.IsWorktree(checkout) && project.Contains(checkout, path) && !project.Contains(checkout, projectDir) {
		return checkout
	}
	// An edit in the folder where the agent was started can break a file outside it.
	checkout, _ = project.Checkout(projectDir)
	return checkout
}
