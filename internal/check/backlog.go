package check

import (
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file is for servers that act on a file event in their own time, and may answer a
// later request from the old file. The events in doubt are a server's backlog.

const (
	// maxOpened is where opening each changed file becomes dearer than a reload.
	maxOpened = 16
	// removalGrace bounds the wait for a server that never asks for a refresh.
	removalGrace = 2 * time.Second
)

// catchUp is a sync, after which the server also knows the closed files as they are.
func catchUp(c *client, wanted []*workspace.File, renew bool) (View, error) {
	order := Sync{Wanted: wanted, Overlays: c.overlays, Renew: renew}
	view, err := c.server.Sync(order)
	if err != nil || !c.Lags() {
		return view, err
	}
	state, err := c.state()
	if err != nil || len(state.Backlog) == 0 {
		return view, err
	}
	if c.canReload() && needsReload(state.Backlog, c.Config.Handles) {
		err = reload(c, view, state.Backlog)
	} else {
		err = openEach(c, state.Backlog)
	}
	if err != nil {
		return view, err
	}
	c.server.MarkCaughtUp(state.Backlog)
	return c.server.Sync(order)
}

// needsReload is false if it will do to open the files: they are a few edited sources.
func needsReload(backlog []Event, isSource func(path string) bool) bool {
	isMoreThanAnEdit := func(e Event) bool { return e.Kind != lsp.Changed || !isSource(e.Path) }
	return len(backlog) > maxOpened || slices.ContainsFunc(backlog, isMoreThanAnEdit)
}

// reload has the server read its projects from disk again. The request must name some
// file, even when none is open.
func reload(c *client, view View, backlog []Event) error {
	abs := c.Workspace.Abs(backlog[0].Path)
	if len(view.Open) > 0 {
		abs = view.Open[0].Abs
	}
	r := c.Quirks.Pull.Reload(lsp.URI(abs))
	// Any reply shows that the order is queued. typescript-language-server replies with an error, for lack of a result.
	_, err := c.peek(c.send(r.Method, r.Params))
	return err
}

// openEach opens the changed files, which a server takes in order with requests.
func openEach(c *client, backlog []Event) error {
	var files []*workspace.File
	for _, e := range backlog {
		if c.Config.Handles(e.Path) {
			files = append(files, c.named(e.Path))
		}
	}
	for batch := range slices.Chunk(files, c.Config.Limits.MaxOpenDocuments) {
		view, err := c.sync(batch...)
		if err != nil {
			return err
		}
		for _, document := range view.Wanted {
			if !errors.Is(document.Err, fs.ErrNotExist) || c.Config.Ready != config.ReadyServerStatus {
				continue
			}
			if err := awaitRemoval(c, document.Path); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitRemoval makes sure that the server has dropped a deleted file. It may have done
// so already, so the file is opened and closed again: the server then asks for a refresh
// when it finds it gone.
func awaitRemoval(c *client, deleted string) error {
	if err := openEmpty(c, deleted); err != nil {
		return err
	}
	before, err := c.state()
	if err != nil {
		return err
	}
	if _, err := c.sync(); err != nil {
		return err
	}
	until := time.Now().Add(removalGrace)
	state := before
	for state.BusyCount == before.BusyCount {
		expired, err := actorkit.Pause(c.ctx, until, state.Changed, nil)
		if err != nil || expired {
			return err
		}
		state, err = c.state()
		if err != nil {
			return err
		}
	}
	return nil
}

// openEmpty shows the server an empty text for a file, and waits until it has taken that in.
func openEmpty(c *client, path string) error {
	empty := c.Workspace.WithText(path, "")
	overlays := append(slices.Clip(c.overlays), empty)
	if _, err := c.showing(overlays).sync(); err != nil {
		return err
	}
	if _, err := c.awaitIdle(never); err != nil {
		return err
	}
	if !c.Capabilities.DocumentSymbol.Offered {
		return nil
	}
	// The refresh for the opening comes before this answer.
	_, _, err := awaitNavigation(c, c.send("textDocument/documentSymbol", about(empty)), lsp.DecodeSymbols)
	return err
}

// reindex has a server that indexes closed files only once look at those that have
// changed, until a time. The file keep stays open.
func reindex(c *client, keep *workspace.File, until time.Time) error {
	if !*c.Config.IndexesOnce {
		return nil
	}
	state, err := c.state()
	if err != nil {
		return err
	}
	for _, e := range state.Backlog {
		if !time.Now().Before(until) {
			break
		}
		if _, _, err := diagnose(c, []*workspace.File{c.named(e.Path)}); err != nil {
			return err
		}
		c.server.MarkCaughtUp([]Event{e})
		if _, err := c.sync(keep); err != nil {
			return err
		}
	}
	return nil
}
