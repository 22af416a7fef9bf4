package actors

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/framing"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is for servers whose first push after a text is not the answer to it.
// Some push only when a list changes, some push it in stages, and some do not say
// which text a push is about.

// keepsLastWord reports whether a file's diagnostics are whatever the server last
// pushed for it, however long ago. No push at all then means that it is clean.
func (l *shared) keepsLastWord() bool {
	return l.Server.Diagnostics == config.DiagnosticsBarrier || l.Server.Diagnostics == config.DiagnosticsQuiet
}

// lastWord waits until the server has had its say on some files, and fills it in.
func (t *task) lastWord(v view, out []diagnosis) error {
	wait, freshness := t.awaitBarriers, messages.FreshnessPushBeforeReply
	if t.Server.Diagnostics == config.DiagnosticsQuiet {
		wait, freshness = t.awaitQuiet, messages.FreshnessPushUnversioned
	}
	if err := wait(v); err != nil {
		return err
	}
	m := askPushed{reply: actorkit.NewReply[[]*lsp.Published]()}
	for _, d := range out {
		m.paths = append(m.paths, d.path)
	}
	t.root.Send(t.diagnostics, m)
	pushes, err := m.reply.Wait(t.ctx)
	if err == nil && len(pushes) < len(out) {
		return t.failure(messages.CauseLimit, messages.CodeLimitExceeded, "pushed problems for more than %d files; have the project's settings exclude some", maxPushed)
	}
	for i, push := range pushes {
		var list []lsp.Diagnostic
		if push != nil {
			if list, err = lsp.DecodePublished(push.Diagnostics); err != nil {
				return t.failure(messages.CauseFailed, messages.CodeServerFailed, "published bad diagnostics: %w", err)
			}
		}
		if out[i].file != nil {
			t.fill(&out[i], list, freshness)
		}
	}
	t.primed.Store(true)
	return err
}

// awaitBarriers asks about one file at a time, since a server may drop one check
// for the next. Texts that have changed go first: until jdtls has checked one, other
// files see the old one.
func (t *task) awaitBarriers(v view) error {
	for _, d := range slices.Concat(v.changedOthers(), v.wanted) {
		if d.file == nil {
			continue
		}
		if _, err := request(t, t.Server.Barrier, t.barrierParams(d.file), func(json.RawMessage) (struct{}, error) { return struct{}{}, nil }); err != nil {
			return err
		}
		t.root.Send(t.documents, reported{d.version})
		t.progress()
	}
	// The last push may have been queued just behind the answer.
	_, err := t.peek(t.send(fenceMethod, lsp.Empty{}))
	if err == nil {
		_, err = t.loaded()
	}
	return err
}

func (l *shared) barrierParams(f *workspace.File) lsp.Params {
	if l.Server.BarrierParams == "" {
		return about(f, new(lsp.Position))
	}
	// A URI has no character that JSON would escape.
	return lsp.RawParams{RawMessage: json.RawMessage(strings.ReplaceAll(l.Server.BarrierParams, "${uri}", lsp.URI(f.Abs)))}
}

// awaitQuiet waits until the server has been silent for quiet_ms. The time counts
// from its answer to a request, which shows that it has read the texts.
func (t *task) awaitQuiet(view) error {
	if _, err := t.peek(t.send(fenceMethod, lsp.Empty{})); err != nil {
		return err
	}
	for since := time.Now(); ; {
		if _, err := pause(t.ctx, since.Add(time.Duration(t.Server.QuietMillis)*time.Millisecond), nil, nil); err != nil {
			return err
		}
		state, err := t.loaded()
		if err != nil || !state.spoke.After(since) {
			return err
		}
		since = state.spoke
	}
}

// A fence is a request that is sent between a document's close and its reopening.
// Whatever is pushed before its answer is about the old text. The protocol has every
// server refuse an unknown request that starts with $/, and a refusal will do.
const fenceMethod, fenceID = "$/lspfleet/fence", `"fence-`

// fenceAnswered has the version that a fence came before.
type fenceAnswered int32

// sendFence names the version in the request's id. So the reader can pass the answer
// to the diagnostics actor in its place among the pushes, which no task could.
func (l *shared) sendFence(version int32) {
	id := json.RawMessage(fenceID + strconv.Itoa(int(version)) + `"`)
	l.root.Send(l.server, outgoing{Message: framing.Message{ID: id, Method: fenceMethod}, params: lsp.Empty{}})
}

// fenceOf returns nil for the answer to any other request.
func fenceOf(response *framing.Message) signal {
	rest, isFence := strings.CutPrefix(string(response.ID), fenceID)
	if !isFence {
		return nil
	}
	version, _ := strconv.ParseInt(strings.TrimSuffix(rest, `"`), 10, 32)
	return fenceAnswered(version)
}

func (f fenceAnswered) applyTo(a *diagnosticsActor) { a.fenced = max(a.fenced, int32(f)) }
