package tree

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/git-pkgs/gitignore"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file reads ignore files, and matches paths against them.

// ruleFiles are the ignore files of one folder. A later one overrides an earlier one.
type ruleFiles []file

// readRules also lists a file that may appear with no change to the folder. That has no text.
func readRules(dir string, entries []entry) (rules ruleFiles) {
	for _, name := range []string{".git/info/exclude", ".gitignore", ".ignore"} {
		first, _, _ := strings.Cut(name, "/")
		if _, exists := findEntry(entries, first); !exists {
			continue
		}
		abs := filepath.Join(dir, name)
		f := file{name: name}
		if f.observe(abs) != nil {
			text, _ := workspace.ReadSmall(abs)
			f.Text = new(strings.TrimPrefix(string(text), "\ufeff"))
		}
		rules = append(rules, f)
	}
	return rules
}

// differ reports whether any may have changed on disk.
func (rules ruleFiles) differ(stamper workspace.Stamper) bool {
	return slices.ContainsFunc(rules, func(f file) bool { return f.recent || f.stamp != stamper.Lstamp(f.name) })
}

func (rules ruleFiles) equal(others ruleFiles) bool {
	return slices.EqualFunc(rules, others, func(a, b file) bool { return a.name == b.name && a.Same(b.Content) })
}

// ignores are the ignore files of a folder, and of those above it.
type ignores struct {
	files  ruleFiles
	prefix string
	outer  *ignores

	// matcher is built when first needed. It holds the whole chain, since an inner file can admit a
	// folder that an outer one ignores.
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
		if f.Text != nil {
			m.AddPatterns([]byte(*f.Text), strings.TrimSuffix(c.prefix, "/"))
		}
	}
}
