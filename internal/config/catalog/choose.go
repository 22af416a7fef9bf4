package catalog

import (
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/lang/common/filename"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file chooses among the servers that claim a file. Its language says which presets suit the
// project that the file lies in, and the configuration's order breaks a tie.
//
// A session asks about the same folders again and again, so each answer is kept. It changes only in
// [Catalog.Reconsider] and [Catalog.ReconsiderAll], which say so: whoever keeps files by their server
// can then move them.

// In returns a copy of the catalog that chooses by the projects below a root.
func (c *Catalog) In(root string) *Catalog {
	if c.choices == nil {
		return c
	}
	bound := *c
	bound.chooser = newChooser(&projects.View{Root: root, Foreign: lang.Foreign()})
	return &bound
}

// choose picks the server for a file, of some that claim it equally. It returns nil if none suits.
func (c *Catalog) choose(rivals []*Server, file string) *Server {
	p := c.preferenceFor(file)
	best := bestOf(rivals, p, file)
	if best == nil || !best.onlyHosts(file) {
		return best
	}
	// A host takes no file that the operator has kept from another server, or given to one with no preset.
	owners := slices.DeleteFunc(slices.Clone(rivals), func(s *Server) bool { return s.onlyHosts(file) })
	owner := bestOf(owners, p, file)
	isExcepted := slices.ContainsFunc(c.Servers, func(s *Server) bool { return s.excepts(file) })
	if isExcepted || owner != nil && owner.PresetName == "" {
		return owner
	}
	return best
}

func bestOf(rivals []*Server, p projects.Preference, file string) (best *Server) {
	bestRank := 0
	for _, s := range rivals {
		rank, isNamed := p.Rank(s.PresetName)
		isRuledOut := p.RulesOut(s.PresetName) && !s.isWrittenFor(file)
		if isRuledOut || !isNamed && s.onlyHosts(file) {
			continue
		}
		// Alone it is still chosen, and its failure names the key.
		if *s.NeedsWorkspaceCode && !s.RunWorkspaceCode {
			rank = len(p.Ranks) + 1
		}
		if best == nil || rank < bestRank {
			best, bestRank = s, rank
		}
	}
	return best
}

// preferenceFor is the zero value for a file that no language has rules for.
func (c *Catalog) preferenceFor(file string) projects.Preference {
	for _, choice := range c.choices {
		if slices.Contains(choice.Extensions, filename.Extension(file)) {
			return c.preference(choice, path.Dir(file))
		}
	}
	return projects.Preference{}
}

func (c *Catalog) preference(choice *projects.Choice, dir string) projects.Preference {
	if c.chooser == nil {
		return projects.Preference{}
	}
	return c.chooser.decide(folder{choice, ownFolder(dir)}).Preference
}

// WhyNoServer says why a file has no server, though some are configured for its language. It is ""
// for any other file.
func (c *Catalog) WhyNoServer(file string) string {
	if c.ServersFor(file) != nil {
		return ""
	}
	return c.preferenceFor(file).Reason
}

// IsUsedIn is false of a server that the project in a folder has no use for, or has a better one than.
func (c *Catalog) IsUsedIn(s *Server, dir string) bool {
	if s.choice == nil || len(s.Files) > 0 {
		return true
	}
	isRuledOut := c.preference(s.choice, dir).RulesOut(s.PresetName)
	return slices.ContainsFunc(s.Extensions, func(extension string) bool {
		// A component goes to its server even in a project that has none, so that proves no use.
		if isRuledOut && !slices.Contains(s.choice.Extensions, extension) {
			return false
		}
		return c.Navigator(path.Join(dir, "a."+extension)) == s
	})
}

// Reconsider looks at the disk for the projects of some files, and reports whether any file may now have
// another server.
func (c *Catalog) Reconsider(files ...string) bool {
	if c.chooser == nil {
		return false
	}
	isSeen := map[folder]bool{}
	isAsked := map[*decision]bool{}
	for _, file := range files {
		server := c.Navigator(file)
		for _, choice := range c.choices {
			at := folder{choice, ownFolder(path.Dir(file))}
			isOwn := server != nil && server.choice == choice
			isShared := slices.Contains(choice.Extensions, filename.Extension(file))
			// It may be a project's first component, which no watch sees.
			if isOwn && !isShared {
				d := c.chooser.decide(at)
				if d.RulesOut(server.PresetName) && !isAsked[d] {
					isAsked[d] = true
					if !reflect.DeepEqual(choice.Prefer(c.chooser.view, d.project), d.Preference) {
						return c.ReconsiderAll()
					}
				}
			}
			isRead := isOwn || isShared || slices.Contains(choice.Markers, path.Base(file))
			if !isRead || isSeen[at] {
				continue
			}
			isSeen[at] = true
			if c.chooser.isOutdated(at) {
				return c.ReconsiderAll()
			}
		}
	}
	return false
}

// ReconsiderAll is [Catalog.Reconsider] for every project that has been asked about.
func (c *Catalog) ReconsiderAll() bool { return c.chooser != nil && c.chooser.renew() }

var packageStores = sync.OnceValue(func() []string { return lang.Stores().Names })

// ownFolder is the workspace's own folder that stands for another. An installed package goes with the
// project that installed it, and a library outside with the root.
func ownFolder(dir string) string {
	if !filepath.IsLocal(dir) {
		return "."
	}
	names := strings.Split(dir, "/")
	if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(packageStores(), name) }); i >= 0 {
		return path.Clean(strings.Join(names[:i], "/"))
	}
	return dir
}

// A chooser keeps the languages' answers for one workspace. It is safe for concurrent use, and holds
// its lock for no read of the disk.
type chooser struct {
	view  *projects.View
	mu    sync.Mutex
	known map[folder]*decision
}

// A folder is one of the workspace's, as one language sees it.
type folder struct {
	choice *projects.Choice
	dir    string
}

// A decision is shared by the folders of one project.
type decision struct {
	projects.Preference
	// project is absolute.
	project string
	inputs  *workspace.Watch
}

func newChooser(view *projects.View) *chooser {
	return &chooser{view: view, known: map[folder]*decision{}}
}

func (ch *chooser) abs(at folder) string { return filepath.Join(ch.view.Root, at.dir) }

func (ch *chooser) decide(at folder) *decision {
	ch.mu.Lock()
	d := ch.known[at]
	ch.mu.Unlock()
	if d != nil {
		return d
	}
	if at.dir == "." || projects.Has(ch.abs(at), at.choice.Markers...) {
		d = ch.ask(at)
	} else {
		d = ch.decide(folder{at.choice, path.Dir(at.dir)})
	}
	ch.mu.Lock()
	defer ch.mu.Unlock()
	ch.known[at] = d
	return d
}

// ask begins to watch before the language reads, so that no change falls between the two.
func (ch *chooser) ask(project folder) *decision {
	d := &decision{project: ch.abs(project)}
	var inputs []string
	for dir := range ch.view.Upward(d.project) {
		for _, name := range slices.Concat(project.choice.Markers, project.choice.Inputs) {
			inputs = append(inputs, filepath.Join(dir, name))
		}
	}
	d.inputs = workspace.NewWatch(inputs)
	d.Preference = project.choice.Prefer(ch.view, d.project)
	return d
}

func (ch *chooser) isOutdated(at folder) bool {
	d := ch.decide(at)
	project := ch.view.Nearest(ch.abs(at), at.choice.Markers...)
	hasMoved := project != "" && project != d.project
	return hasMoved || d.inputs.Changed() != ""
}

// renew asks again about all that is known, and reports whether any answer differs.
func (ch *chooser) renew() (differs bool) {
	ch.mu.Lock()
	known := maps.Clone(ch.known)
	ch.mu.Unlock()
	fresh := newChooser(ch.view)
	for at, old := range known {
		now := fresh.decide(at)
		differs = differs || !reflect.DeepEqual(now.Preference, old.Preference)
	}
	ch.mu.Lock()
	defer ch.mu.Unlock()
	ch.known = fresh.known
	return differs
}
