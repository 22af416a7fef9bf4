package tree

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/git-pkgs/gitignore"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tree/git"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// A walk makes a tree from an earlier one and the disk, on all cores.
type walk struct {
	ctx     context.Context
	source  Source
	tracked *git.Listing
	helpers chan struct{}
	entries atomic.Int64

	mu sync.Mutex
	// fresh are the files that are new or changed. They have only their names.
	fresh []freshFile
}

// helpersPerCore allows for those that only wait for the folders below theirs.
const helpersPerCore = 4

type freshFile struct {
	path string
	*file
}

func walkTree(ctx context.Context, source Source, earlier *folder, tracked *git.Listing, newRules bool) (*folder, []freshFile, error) {
	s := walk{ctx: ctx, source: source, tracked: tracked, helpers: make(chan struct{}, helpersPerCore*runtime.GOMAXPROCS(0))}
	top := s.visit(earlier, "", nil, newRules)
	switch {
	case ctx.Err() != nil:
		return nil, nil, fail.Context(ctx)
	case s.entries.Load() > int64(source.MaxEntries):
		const text = "%s has more than %d files and folders; work in one project's folder, or raise max_workspace_entries"
		return nil, nil, fail.New(messages.CodeLimitExceeded, text, source.Root, source.MaxEntries)
	}
	return top, s.fresh, nil
}

// visit returns old itself if nothing below it has changed. With newRules, what is
// ignored may have changed.
func (s *walk) visit(old *folder, prefix string, outer *ignores, newRules bool) *folder {
	if s.ctx.Err() != nil || s.entries.Load() > int64(s.source.MaxEntries) {
		return old
	}
	now, rules, newRules := s.refresh(old, prefix, outer, newRules)
	s.entries.Add(int64(len(now.files) + len(now.folders)))
	if len(now.folders) == 0 {
		return now
	}
	below := make([]*folder, len(now.folders))
	var helpers sync.WaitGroup
	for i, sub := range now.folders {
		select {
		case s.helpers <- struct{}{}:
			helpers.Go(func() {
				below[i] = s.visit(sub, prefix+sub.name+"/", rules, newRules)
				<-s.helpers
			})
		default:
			below[i] = s.visit(sub, prefix+sub.name+"/", rules, newRules)
		}
	}
	if helpers.Wait(); !slices.Equal(below, now.folders) {
		now = new(*now)
		now.folders = below
	}
	return now
}

// refresh brings one folder up to date, but not those below it.
func (s *walk) refresh(old *folder, prefix string, rules *ignores, newRules bool) (*folder, *ignores, bool) {
	dir := filepath.Join(s.source.Root, prefix)
	stamper := workspace.NewStamper(dir)
	defer stamper.Close()
	began, stamp, now := time.Now(), stamper.Lstamp("."), old
	rulesDiffer := slices.ContainsFunc(old.rules, func(f file) bool { return f.differs(stamper) })
	if newRules || rulesDiffer || stamp != old.stamp || stamp == (workspace.Stamp{}) {
		now = &folder{name: old.name, rules: readRules(dir + string(filepath.Separator))}
		newRules = newRules || !slices.EqualFunc(old.rules, now.rules, func(a, b file) bool { return a.Same(b.Content) })
	}
	if now.rules != nil {
		rules = &ignores{files: now.rules, prefix: prefix, outer: rules}
	}
	if now != old {
		if stamp.SettledAt(began) {
			now.stamp = stamp
		}
		s.list(now, old, prefix, rules)
	}
	for i := range now.files {
		if !now.files[i].differs(stamper) {
			continue
		}
		if now == old {
			now = new(*old)
			now.files = slices.Clone(old.files)
		}
		now.files[i] = file{name: now.files[i].name}
		s.mu.Lock()
		s.fresh = append(s.fresh, freshFile{prefix + now.files[i].name, &now.files[i]})
		s.mu.Unlock()
	}
	return now, rules, newRules
}

// list reads a folder's names, and carries over what old knows of them. It leaves
// out secrets, and worktrees that are nested in this one.
func (s *walk) list(d, old *folder, prefix string, rules *ignores) {
	entries, _ := os.ReadDir(s.source.abs(prefix)) // an unreadable folder is as good as empty
	for _, e := range entries {
		name := e.Name()
		path := prefix + name
		switch known, sub := old.file(name), old.folder(name); {
		case name == ".git" || workspace.IsSecret(path):
		case !s.tracked.Tracks(path, e.IsDir()) && rules.match(path, e.IsDir()):
		case e.IsDir() && workspace.IsWorktree(s.source.abs(path)):
		case e.IsDir() && sub != empty:
			d.folders = append(d.folders, sub)
		case e.IsDir():
			d.folders = append(d.folders, &folder{name: name})
		case isListed(e.Type()) && known != nil:
			d.files = append(d.files, *known)
		case isListed(e.Type()):
			d.files = append(d.files, file{name: name})
		}
	}
}

// readRules reads a folder's ignore files. A later one overrides an earlier one.
func readRules(dir string) (rules []file) {
	for _, name := range []string{".git/info/exclude", ".gitignore", ".ignore"} {
		if f := (file{name: name}); f.observe(dir+name) != nil {
			text, _ := workspace.ReadSmall(dir + name)
			f.Text = new(strings.TrimPrefix(string(text), "\ufeff"))
			rules = append(rules, f)
		}
	}
	return rules
}

// ignores are the ignore files of a folder, and of those above it.
type ignores struct {
	files  []file
	prefix string
	outer  *ignores

	once    sync.Once
	matcher *gitignore.Matcher
}

func (c *ignores) match(path string, isDir bool) bool {
	if c == nil {
		return false
	}
	c.once.Do(func() {
		c.matcher = gitignore.New("")
		c.addTo(c.matcher)
	})
	return c.matcher.MatchPath(path, isDir)
}

func (c *ignores) addTo(m *gitignore.Matcher) {
	if c.outer != nil {
		c.outer.addTo(m)
	}
	for _, f := range c.files {
		m.AddPatterns([]byte(*f.Text), strings.TrimSuffix(c.prefix, "/"))
	}
}
