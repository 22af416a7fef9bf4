package check

import (
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is other_files = "package", for a server whose pulls are slow. After an edit
// to a document it pushes the errors of that whole package, for each file whose list has
// changed. So one file of each package is given a new version, and the others have what
// was last pushed for them.

func diagnosePackages(c *client, files []*workspace.File) ([]diagnosis, View, error) {
	groups, all := groupByPackage(readUnopened(c, files), c.Quirks.Packages.Of)
	var last View
	for _, g := range groups {
		diagnoses, view, err := diagnoseGroup(c, g)
		if err != nil {
			return nil, view, err
		}
		all = append(all, diagnoses...)
		last = view
	}
	return all, last, nil
}

// A group is some files of one package, or one file that is in none.
type group struct {
	isPackage bool
	members   []diagnosis
}

// groupByPackage keeps the order of the files. It sets apart those that could not be read.
func groupByPackage(diagnoses []diagnosis, packageOf func(*workspace.File) string) (groups []*group, unread []diagnosis) {
	byName := map[string]*group{}
	for _, d := range diagnoses {
		if d.File == nil {
			unread = append(unread, d)
			continue
		}
		name := packageOf(d.File)
		g := byName[name]
		if g == nil || name == "" {
			g = &group{isPackage: name != ""}
			byName[name] = g
			groups = append(groups, g)
		}
		g.members = append(g.members, d)
	}
	return groups, unread
}

// diagnoseGroup opens each file if the server pushes nothing, as it does for a file that
// its build leaves out.
func diagnoseGroup(c *client, g *group) ([]diagnosis, View, error) {
	if g.isPackage {
		view, err := c.sync(g.members[0].File)
		if err != nil {
			return nil, view, err
		}
		pushed, err := takePackagePushes(c, view.Wanted[0], g.members)
		if err != nil || pushed {
			return g.members, view, err
		}
	}
	files := make([]*workspace.File, len(g.members))
	for i, d := range g.members {
		files[i] = d.File
	}
	return diagnoseOpen(c, files)
}

// takePackagePushes touches an open member of a package, and fills in the errors of all.
// It reports false if the server has pushed nothing.
func takePackagePushes(c *client, open Document, members []diagnosis) (bool, error) {
	if open.File == nil {
		return false, nil
	}
	// A package's pushes come in any order. The second round shows that the first is over.
	for range 2 {
		pushed, err := touchAndAwait(c, open.File)
		if err != nil || !pushed {
			return false, err
		}
	}
	pushes, err := c.server.LastPushes(pathsOf(members))
	if err != nil || pushes == nil {
		return false, err
	}
	for i, push := range pushes {
		list, err := decodePush(c.Config.Name, push)
		if err != nil {
			return false, err
		}
		list = slices.DeleteFunc(list, func(d lsp.Diagnostic) bool { return d.Severity > lsp.SeverityError })
		members[i].errorsOnly = true
		fill(c, &members[i], list, messages.FreshnessPushVersioned)
	}
	return true, nil
}

// touchAndAwait gives a document a new version, and reports whether a push followed.
// Silence may be work, or may be for good. A hover settles it, since it waits for the
// same type check.
func touchAndAwait(c *client, f *workspace.File) (bool, error) {
	version, err := c.server.Touch(f.Path)
	if err != nil {
		return false, err
	}
	until := time.Now().Add(MinSilence)
	hasHovered := false
	for {
		push, err := c.server.PushFor(f.Path, version)
		if err != nil || push.Overtaken {
			return false, err
		}
		if push.Published != nil {
			return true, nil
		}
		isSilent, err := actorkit.Pause(c.ctx, until, push.Changed, nil)
		switch {
		case err != nil:
			return false, err
		case !isSilent:
			continue
		case hasHovered:
			return false, nil
		}
		if _, err := c.peek(c.hover(f)); err != nil {
			return false, err
		}
		hasHovered = true
		until = time.Now().Add(MinSilence)
	}
}
