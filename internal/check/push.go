package check

import (
	"errors"
	"slices"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/engine/progress"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/messages"
)

// This file waits for a server that answers each new version of a document with a push.

// errSilent ends a wait for a push at the client's time to give up.
var errSilent = errors.New("the server pushed nothing")

// collectPushes fills in the diagnoses of a view's wanted files. It reports false if
// they must be synced and asked about again.
func collectPushes(c *client, view View, diagnoses []diagnosis) (bool, error) {
	for i, document := range view.Wanted {
		if document.File == nil {
			continue
		}
		push, err := awaitPush(c, document)
		if err != nil || push == nil {
			return false, err
		}
		list, err := decodePush(c.Config.Name, push)
		if err != nil {
			return false, err
		}
		freshness := messages.FreshnessPushVersioned
		if push.Version == nil {
			freshness = messages.FreshnessPushUnversioned
		}
		fill(c, &diagnoses[i], list, freshness)
		if includes := c.Quirks.Includes; includes != nil && slices.ContainsFunc(diagnoses[i].list, includes.IsStale) {
			c.server.Reopen(document.Path, document.Version)
			return false, nil
		}
	}
	c.hasAnswered.Store(true)
	return true, nil
}

// decodePush takes nil for an empty list.
func decodePush(server string, push *lsp.Published) ([]lsp.Diagnostic, error) {
	if push == nil {
		return nil, nil
	}
	list, err := lsp.DecodePublished(push.Diagnostics)
	if err != nil {
		return nil, job.Broken(server, "published bad diagnostics: %w", err)
	}
	return list, nil
}

// awaitPush returns nil if the text has been overtaken, or the server has begun to
// offer pulls.
func awaitPush(c *client, document Document) (*lsp.Published, error) {
	for {
		before, err := c.awaitLoaded()
		if err != nil || c.Pulls(before.Providers) {
			return nil, err
		}
		push, err := c.server.PushFor(document.Path, document.Version)
		if err != nil || push.Overtaken {
			return nil, err
		}
		if push.Published == nil {
			if err := awaitNews(c, document.Path, push, before); err != nil {
				return nil, err
			}
			continue
		}
		// Work that began before this push may end in another.
		after, err := c.awaitLoaded()
		if err != nil {
			return nil, err
		}
		if after.BusyCount != before.BusyCount {
			continue
		}
		if !c.rechecksAfterWork() || c.quietAfter.Load() == int64(after.BusyCount) {
			return push.Published, nil
		}
		if err := awaitQuiet(c, MinSilence); err != nil {
			return nil, err
		}
		c.quietAfter.Store(int64(after.BusyCount))
	}
}

// rechecksAfterWork reports whether the server, once it has indexed, may push again for each open
// document, with no version and after it has answered a fence. One push too many would pass for
// the answer to the next text, such as the real one after a planted fault. So all must be in first.
func (s *Setting) rechecksAfterWork() bool {
	return s.Config.Reopen == config.ReopenAlways && s.Config.Imports != config.ImportsNone
}

// awaitNews waits until it is worth looking for a push again. A server may be silent
// because it thinks that it has nothing new to say. Reopening the document makes it speak.
func awaitNews(c *client, path string, push Push, state State) error {
	if !push.HeldUntil.IsZero() {
		_, err := actorkit.Pause(c.ctx, push.HeldUntil, push.Changed, nil)
		return err
	}
	mayReopen := c.Config.Reopen == config.ReopenSilent || c.Config.Reopen == config.ReopenAlways
	if !mayReopen || push.SilentAt.IsZero() {
		return awaitOrGiveUp(c, push.Changed, state.Changed)
	}
	isSilent, err := actorkit.Pause(c.ctx, push.SilentAt, push.Changed, state.Changed)
	if !isSilent {
		return err
	}
	c.server.Reopen(path, push.Version)
	return awaitOrGiveUp(c, push.Changed, nil)
}

func awaitOrGiveUp(c *client, a, b <-chan struct{}) error {
	expired, err := actorkit.Pause(c.ctx, c.giveUp, a, b)
	if !expired {
		return err
	}
	// Silence is no reason to discard, so this wait ends well before the ceiling.
	limits := c.Config.Limits
	latest := c.giveUp.Add(progress.LimitOf(limits, limits.QueryTimeoutSeconds).Ceiling / 4)
	isSilent, err := c.outlastWork(latest, a, b)
	if isSilent {
		return errSilent
	}
	return err
}
