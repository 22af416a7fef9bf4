package supervisor

import (
	"context"
	"os"
	"slices"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/affected"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/messages"
)

// This file finds the tests that can see a change. That needs no server, so it is all done on the caller's goroutine.

// maxCommandBytes keeps a command within what every system lets a program be given.
const maxCommandBytes = 30_000

// AffectedTests finds those for what differs from a revision or, with none, for the work in progress.
func (s *Session) AffectedTests(ctx context.Context, revision string) (_ messages.AffectedTests, err error) {
	host := s.beginCall("affected_tests")
	defer func() { host.end(err) }()
	if err := s.usable(ctx); err != nil {
		return messages.AffectedTests{}, err
	}
	var changed []string
	if revision == "" {
		changed, err = s.workInProgress(ctx)
	} else {
		changed, err = s.changedSince(ctx, revision)
	}
	if err != nil {
		return messages.AffectedTests{}, err
	}
	return s.testsOf(ctx, changed, maxCommandBytes)
}

// askTests answers the tool's action.
func (s *Session) askTests(ctx context.Context, q messages.Query) (result messages.Result, err error) {
	var changed []string
	if q.Path == "" {
		changed, err = s.workInProgress(ctx)
	} else {
		changed, err = s.filesAt(ctx, q.Path)
	}
	if err != nil {
		return result, err
	}
	limits := s.spec.Catalog.Limits
	room := min(limits.MaxOutputBytes/3, maxCommandBytes)
	tests, err := s.testsOf(ctx, changed, room)
	if len(tests.Command) > room {
		// A part of a command must never be shown.
		tests.Command = ""
		tests.Gaps = append(tests.Gaps, "the command is too long to show (max_output_bytes); run the whole suite")
	}
	tests.Files = render.Page(&result, tests.Files, q.Offset, limits.MaxResults)
	result.Tests = &tests
	return result, err
}

// workInProgress lists the files that are not committed, and those that the session has changed even if they are.
func (s *Session) workInProgress(ctx context.Context) ([]string, error) {
	var own []string
	if s.blame.HasChanges() {
		states, err := s.blame.States(ctx)
		if err != nil {
			return nil, err
		}
		own = states.Changed
	}
	uncommitted, err := s.changedSince(ctx, "HEAD")
	switch {
	case ctx.Err() != nil:
		return nil, fail.Context(ctx)
	case err != nil && len(own) == 0:
		cause := fail.From(err, messages.CodeUnavailable).Message
		return nil, fail.New(messages.CodeUnavailable, "what has changed is not known (%s); commit the workspace to Git first", cause)
	}
	return slices.Concat(own, uncommitted), nil
}

func (s *Session) changedSince(ctx context.Context, revision string) (paths []string, err error) {
	limits := s.spec.Catalog.Limits
	source := tree.Source{Root: s.root(), MaxEntries: limits.MaxWorkspaceEntries, MaxFileBytes: limits.MaxDocumentBytes}
	edits, err := tree.SinceCommit(ctx, source, revision)
	for _, e := range edits {
		paths = append(paths, e.Path)
	}
	return paths, err
}

// filesAt lists the files in a folder, or else the one file of that name.
func (s *Session) filesAt(ctx context.Context, name string) ([]string, error) {
	name, err := s.spec.Workspace.Resolve(name)
	if err != nil {
		return nil, err
	}
	if _, err := os.Lstat(s.spec.Workspace.Abs(name)); err != nil {
		return nil, fail.New(messages.CodeInvalidArgument, "%q does not exist; give a file or folder, or no path for all that has changed", name)
	}
	files, err := tree.Files(ctx, s.root(), s.spec.Catalog.Limits.MaxWorkspaceEntries)
	files = slices.DeleteFunc(files, func(file string) bool { return !imports.IsBelow(name, file) })
	if len(files) == 0 {
		return []string{name}, err
	}
	return files, err
}

func (s *Session) testsOf(ctx context.Context, changed []string, maxBytes int) (messages.AffectedTests, error) {
	ws := s.spec.Workspace
	paths, err := tree.Files(ctx, ws.Root, s.spec.Catalog.Limits.MaxWorkspaceEntries)
	if err != nil {
		return messages.AffectedTests{}, err
	}
	visible := func(files []string) []string {
		return slices.DeleteFunc(imports.SortedSet(files), func(file string) bool { return ws.Protects(ws.Abs(file)) })
	}
	graph, release := s.holdGraph()
	defer release()
	// Its other holders may have been idle while files changed.
	graph.Changed(".")
	return affected.Find(ctx, affected.Question{
		Workspace: ws, Graph: graph, Languages: lang.Tests(), Unread: lang.UnreadTests(),
		Paths: visible(paths), Changed: visible(changed), MaxCommandBytes: maxBytes,
	})
}
