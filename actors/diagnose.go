package actors

import (
	"cmp"
	"slices"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// A diagnosis is the server's word on one file, unless that could not be read.
type diagnosis struct {
	reading
	list      []messages.Diagnostic
	freshness messages.Freshness
	// unchecked marks a file that the server skips. It has an error, and no file.
	unchecked bool
	// unproven marks a file in which the server missed the generic fault.
	unproven bool
	// errorsOnly says that lesser problems were not looked for.
	errorsOnly bool
	// unresolved are the imports that the environment lacks.
	unresolved []string
}

// maxRepeats is how often a pull is repeated because the server was busy
// meanwhile. Some servers report each pull as work, and would never be trusted.
const maxRepeats = 2

// diagnose syncs files and returns their diagnostics, in order. It returns
// only what the server has said of those very texts, and never while it is
// loading. If the server says nothing, it waits until the call's deadline.
func (t *task) diagnose(files []*workspace.File) ([]diagnosis, view, error) {
	for repeats := 0; ; {
		before, err := t.serverState()
		if err != nil {
			return nil, view{}, err
		}
		pull := t.pulls(before.providers)
		v, err := t.catchUp(files, !pull && t.Server.Diagnostics != config.DiagnosticsBarrier)
		if err == nil {
			before, err = t.loaded()
		}
		if err != nil {
			return nil, v, err
		}

		out := make([]diagnosis, len(v.wanted))
		for i, doc := range v.wanted {
			out[i].reading = doc.reading
		}
		if t.keepsLastWord() {
			return out, v, t.lastWord(v, out)
		}
		if !pull {
			if complete, err := t.collect(v, out); err != nil || complete {
				return out, v, err
			}
			continue
		}
		if err := t.pullAfterChanged(v, out, before.providers); err != nil {
			return nil, v, err
		}
		t.primed.Store(true)
		after, err := t.loaded()
		if repeats++; err != nil || after.busyCount == before.busyCount || repeats > maxRepeats {
			return out, v, err
		}
	}
}

// loaded waits for the work without which diagnostics cannot be trusted.
func (t *task) loaded() (serverState, error) {
	if t.Server.Ready == config.ReadyIndexing {
		m, err := t.serverState()
		m.busyCount = 0
		return m, err
	}
	return t.settle(never)
}

// pullAfterChanged is [task.pull], once the server has taken in the changed documents.
func (t *task) pullAfterChanged(v view, out []diagnosis, registered []lsp.Registration) error {
	for _, d := range v.changedOthers() {
		if err := t.pull([]diagnosis{{reading: d.reading}}, registered); err != nil {
			return err
		}
	}
	err := t.pull(out, registered)
	for _, d := range v.unreported {
		t.root.Send(t.documents, reported{d.version})
	}
	return err
}

func (t *task) pull(out []diagnosis, registered []lsp.Registration) error {
	decode, requests := lsp.DecodePulled, make([][]outgoing, len(out))
	if t.Server.Diagnostics == config.DiagnosticsTSServer {
		decode = lsp.DecodeTSServer
	}
	for i, d := range out {
		if d.file == nil {
			continue
		}
		if requests[i] = t.sendPulls(d.file, registered); requests[i] == nil {
			t.markUnchecked(&out[i], `none of its providers of diagnostics is for this file; correct the server's language_id, or set diagnostics = "push"`)
		}
	}
	for i := range out {
		var all []lsp.Diagnostic
		if requests[i] == nil {
			continue
		}
		if refused, err := t.refused(requests[i][0]); err != nil {
			return err
		} else if refused {
			t.markUnchecked(&out[i], t.Server.UncheckedReason)
			continue
		}
		for _, m := range requests[i] {
			list, _, err := await(t, m, false, decode)
			if err != nil {
				return err
			}
			all = append(all, list...)
		}
		t.fill(&out[i], all, messages.FreshnessPull)
	}
	return nil
}

// sendPulls starts the requests whose answers together are a file's diagnostics.
func (t *task) sendPulls(f *workspace.File, registered []lsp.Registration) (requests []outgoing) {
	params := about(f, nil)
	if t.Server.Diagnostics == config.DiagnosticsTSServer {
		for _, kind := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"} {
			requests = append(requests, t.send("workspace/executeCommand", lsp.TSServerParams{Request: kind, URI: params.TextDocument.URI}))
		}
		return requests
	}
	for _, params.Identifier = range t.identifiers(f, registered) {
		requests = append(requests, t.send("textDocument/diagnostic", params))
	}
	return requests
}

func (t *task) fill(d *diagnosis, list []lsp.Diagnostic, freshness messages.Freshness) {
	t.progress()
	d.list, d.freshness = render.Diagnostics(d.file, t.Server.Name, list, t.Server.Limits.MaxMessageChars), freshness
	codes := t.Server.UncheckedCodes
	if slices.ContainsFunc(d.list, func(found messages.Diagnostic) bool { return slices.Contains(codes, found.Code) }) {
		t.markUnchecked(d, t.Server.UncheckedReason)
	}
}

// collect waits for a push about each file. It reports false if the files must
// be synced and asked about again.
func (t *task) collect(v view, out []diagnosis) (bool, error) {
	for i, doc := range v.wanted {
		if doc.file == nil {
			continue
		}
		push, err := t.awaitPush(doc)
		if push == nil {
			return false, err
		}
		list, err := lsp.DecodePublished(push.Diagnostics)
		if err != nil {
			return false, t.failure(messages.CauseFailed, messages.CodeServerFailed, "published bad diagnostics: %w", err)
		}
		freshness := messages.FreshnessPushVersioned
		if push.Version == nil {
			freshness = messages.FreshnessPushUnversioned
		}
		t.fill(&out[i], list, freshness)
		if t.Server.Reopen == config.ReopenIncludes && slices.ContainsFunc(out[i].list, isStalePreamble) {
			t.root.Send(t.documents, nudge{doc.path, doc.version})
			return false, nil
		}
	}
	t.primed.Store(true)
	return true, nil
}

// isStalePreamble recognises Clang giving up because a header is not the one that it
// had read. That needs no edit: opening a header takes away its byte-order mark.
func isStalePreamble(d messages.Diagnostic) bool { return d.Code == "file_modified" }

// awaitPush returns nil if the text has been overtaken, or the server has
// begun to offer pulls.
func (t *task) awaitPush(doc synced) (*lsp.Published, error) {
	reply := actorkit.NewReply[pushState]()
	for {
		before, err := t.loaded()
		if err != nil || t.pulls(before.providers) {
			return nil, err
		}
		t.root.Send(t.diagnostics, lookUp{doc.path, doc.version, reply})
		state, err := reply.Wait(t.ctx)
		if err != nil || state.overtaken {
			return nil, err
		}
		if state.push != nil {
			// Work that began before this push may end in another.
			if after, err := t.loaded(); err != nil || after.busyCount == before.busyCount {
				return state.push, err
			}
			continue
		}
		if !state.lastAt.IsZero() {
			if _, err := pause(t.ctx, state.lastAt, state.changed, nil); err != nil {
				return nil, err
			}
			continue
		}
		if t.Server.Reopen != config.ReopenSilent && t.Server.Reopen != config.ReopenAlways {
			state.silentAt = never
		}
		silent, err := pause(t.ctx, cmp.Or(state.silentAt, t.giveUp), state.changed, before.changed)
		if silent && !state.silentAt.IsZero() {
			t.root.Send(t.documents, nudge{doc.path, state.version})
			silent, err = pause(t.ctx, t.giveUp, state.changed, nil)
		}
		if silent {
			return nil, errSilent
		} else if err != nil {
			return nil, err
		}
	}
}
