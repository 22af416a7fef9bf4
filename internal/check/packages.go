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

// asksByPackage reports whether the server is such a one.
func (c *client) asksByPackage() bool {
	packages := c.Quirks.Packages
	return packages != nil && c.Pulls(nil) && c.TakesTexts() && packages.Enabled(c.Install)
}

func diagnosePackages(c *client, files []*workspace.File) ([]diagnosis, View, error) {
	groups, unread := groupByPackage(readUnopened(c, files), c.Quirks.Packages.Of)
	return diagnoseGroups(c, groups, unread)
}

// diagnoseChanged takes no file's word for another's. The build may leave out a file that the session
// has changed, and the pushes about its folder's package would then make it look clean.
func diagnoseChanged(c *client, files []*workspace.File) ([]diagnosis, View, error) {
	var groups []*group
	var unread []diagnosis
	for _, d := range readUnopened(c, files) {
		if d.File == nil {
			unread = append(unread, d)
		} else {
			groups = append(groups, &group{isPackage: c.Quirks.Packages.Of(d.File) != "", members: []diagnosis{d}})
		}
	}
	return diagnoseGroups(c, groups, unread)
}

// diagnoseGroups adds the diagnoses of some groups to all.
func diagnoseGroups(c *client, groups []*group, all []diagnosis) ([]diagnosis, View, error) {
	var last View
	for batch := range slices.Chunk(groups, c.Config.Limits.MaxOpenDocuments) {
		if err := loadTogether(c, batch); err != nil {
			return nil, last, err
		}
		for _, g := range batch {
			diagnoses, view, err := diagnoseGroup(c, g)
			if err != nil {
				return nil, view, err
			}
			all = append(all, diagnoses...)
			last = view
		}
	}
	return all, last, nil
}

// loadTogether has the server check some packages in one pass, in which they share the types of what
// they import. Checked in turn, each would have a copy of those, and keep it even when it is closed.
//
// A group is no package any more if the server cannot check it. A pull will then say why.
func loadTogether(c *client, groups []*group) error {
	groups = slices.DeleteFunc(slices.Clone(groups), func(g *group) bool { return !g.isPackage })
	var files []*workspace.File
	for _, g := range groups {
		files = append(files, g.members[0].File)
	}
	if _, err := c.server.Sync(Sync{Wanted: files, Overlays: c.overlays, Together: len(files) > 1}); err != nil {
		return err
	}
	hovers := make([]request, len(files))
	for i, f := range files {
		hovers[i] = c.hover(f)
	}
	for i, g := range groups {
		refusal, err := c.peek(hovers[i])
		if err != nil {
			return err
		}
		c.server.Progress()
		foundNothing := saysAny(refusal, c.Config.EmptyErrors) && !saysAny(refusal, c.Config.UncheckedErrors)
		g.isPackage = refusal == nil || foundNothing
	}
	return nil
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
		g.members[0].Reading = view.Wanted[0].Reading
		pushed, err := takePackagePushes(c, view.Wanted[0], g.members)
		if err != nil || pushed {
			return g.members, view, err
		}
	}
	files := make([]*workspace.File, len(g.members))
	for i, d := range g.members {
		files[i] = c.named(d.Path)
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
	for range min(2, len(members)) {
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
