package check

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is for servers whose first push after a text is not the answer to it. Some
// push only when a list changes, some push it in stages, and some do not say which text
// a push is about. So it waits until the server has finished, and takes its last push.

// takeLastPushes fills in the diagnoses of a view's wanted files.
func takeLastPushes(c *client, view View, diagnoses []diagnosis) error {
	freshness, err := awaitLastPush(c, view)
	if err != nil {
		return err
	}
	pushes, err := c.server.LastPushes(pathsOf(diagnoses))
	if err != nil {
		return err
	}
	if len(pushes) < len(diagnoses) {
		const tooMany = "pushed problems for more than %d files; have the project's settings exclude some"
		return job.OverLimit(c.Config.Name, tooMany, MaxLastPushes)
	}
	for i, push := range pushes {
		list, err := decodePush(c.Config.Name, push)
		if err != nil {
			return err
		}
		if diagnoses[i].File != nil {
			fill(c, &diagnoses[i], list, freshness)
		}
	}
	c.hasAnswered.Store(true)
	return nil
}

// awaitLastPush waits in the server's way, and says how sure that way is.
func awaitLastPush(c *client, view View) (messages.Freshness, error) {
	if c.Config.Diagnostics == config.DiagnosticsQuiet {
		return messages.FreshnessPushUnversioned, awaitQuiet(c, time.Duration(c.Config.QuietMillis)*time.Millisecond)
	}
	return messages.FreshnessPushBeforeReply, awaitBarriers(c, view)
}

// awaitBarriers sends the request that the server answers only after it has checked a
// file. It asks about one file at a time, since a server may drop one check for the next.
// Texts that have changed go first: until one is checked, other files may see the old one.
func awaitBarriers(c *client, view View) error {
	for _, document := range slices.Concat(view.changedOthers(), view.Wanted) {
		if document.File == nil {
			continue
		}
		barrier := c.send(c.Config.Barrier, barrierParams(c.Config.BarrierParams, document.File))
		if _, err := await(c, barrier, ignore); err != nil {
			return err
		}
		c.server.MarkChecked(document.Version)
		c.server.Progress()
	}
	// The last push may have been queued just behind the answer.
	if err := awaitFence(c); err != nil {
		return err
	}
	_, err := c.awaitLoaded()
	return err
}

// barrierParams fills in the operator's template, if there is one.
func barrierParams(template string, f *workspace.File) lsp.Params {
	if template == "" {
		return at(f, lsp.Position{})
	}
	// A URI has no character that JSON would escape.
	filled := strings.ReplaceAll(template, "${uri}", lsp.URI(f.Abs))
	return lsp.RawParams{RawMessage: json.RawMessage(filled)}
}

// awaitFence waits until the server has read all that it has been sent.
func awaitFence(c *client) error {
	_, err := c.peek(c.send(lsp.FenceMethod, lsp.Empty{}))
	return err
}

// awaitQuiet waits until the server has read the texts, and then been silent for a while.
func awaitQuiet(c *client, quiet time.Duration) error {
	if err := awaitFence(c); err != nil {
		return err
	}
	since := time.Now()
	for {
		if err := actorkit.SleepUntil(c.ctx, since.Add(quiet)); err != nil {
			return err
		}
		// A server that is too busy to answer is silent too.
		if err := awaitFence(c); err != nil {
			return err
		}
		state, err := c.awaitLoaded()
		if err != nil || !state.SpokeAt.After(since) {
			return err
		}
		since = state.SpokeAt
	}
}
