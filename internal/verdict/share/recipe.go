package share

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file describes how a job is run, in words that are the same for every session that would run it so.

// places are the folders whose paths differ between sessions with equal runs.
type places struct {
	// root is "" unless the run is the same in another checkout.
	root, scratch string
}

// The words that stand for them. No path, argument or variable has a NUL byte.
const (
	rootWord    = "\x00root"
	scratchWord = "\x00scratch"
)

// plainPath matches a path that no program would quote or escape.
var plainPath = lazy.Regexp(`^[\w/.@+-]+$`)

func (q Question) isPortable() bool {
	return q.Job.IsPortable && plainPath.MatchString(q.State.Workspace.Root)
}

func (q Question) places() places {
	if q.isPortable() {
		return places{q.State.Workspace.Root, q.Scratch}
	}
	return places{scratch: q.Scratch}
}

// hide puts the words in place of the paths, and fill does the reverse.
func (p places) hide(text string) string {
	text = strings.ReplaceAll(text, p.scratch, scratchWord)
	if p.root == "" {
		return text
	}
	return strings.ReplaceAll(text, p.root, rootWord)
}

func (p places) fill(text string) string {
	return strings.NewReplacer(scratchWord, p.scratch, rootWord, p.root).Replace(text)
}

// canHide reports whether a text would be right once it is filled in for another session. It would not if
// it has the root as a part of another path, as /usr/src has /src.
func (p places) canHide(text string) bool {
	if strings.Contains(text, "\x00") {
		return false
	}
	if p.root == "" {
		return true
	}
	isInName := func(char string) bool { return char != "/" && plainPath.MatchString(char) }
	between := strings.Split(" "+text+" ", p.root)
	for i := 1; i < len(between); i++ {
		before, after := between[i-1], between[i]
		if after == "" || isInName(before[len(before)-1:]) || isInName(after[:1]) {
			return false
		}
	}
	return true
}

// describe makes one unambiguous text of some words.
func (p places) describe(words ...string) string {
	var text strings.Builder
	for _, word := range words {
		_, _ = fmt.Fprintf(&text, "%q ", p.hide(word))
	}
	return text.String() + "\n"
}

// recipe leaves out the backend and the user's caches, which are the same throughout a fleet.
func (q Question) recipe() digest {
	ws, job, limits := q.State.Workspace, q.Job, q.Checker.Limits
	var hidden, routes []string
	for _, secret := range q.Hidden {
		if !q.isPortable() || !workspace.Within(ws.Abs(".git"), secret.Path) {
			hidden = append(hidden, secret.Path)
		}
	}
	// A project's files may reach the operator's folders by relative paths.
	for _, path := range q.Checker.ReadPaths {
		route, _ := filepath.Rel(ws.Root, path) // both are absolute
		routes = append(routes, route)
	}
	describe := q.places().describe
	return sha256.Sum256([]byte(strings.Join([]string{
		describe(ws.Root, q.Checker.Preset, job.Project, job.Install.Program),
		describe(job.Install.Args...),
		describe(job.Install.Env...),
		describe(job.Install.ReadPaths...),
		describe(routes...),
		describe(hidden...),
		describe(ws.Protected...),
		describe(fmt.Sprint(job.Install.StandIns), fmt.Sprint(job.Caches)),
		fmt.Sprintln(job.RunsWorkspaceCode, q.Checker.RunWorkspaceCode),
		fmt.Sprintln(limits.MemoryLimitMB, limits.ScratchLimitMB, limits.MaxProcesses, limits.MaxFrameBytes),
	}, "")))
}
