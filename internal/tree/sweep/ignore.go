package sweep

import (
	"bytes"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// rules are the patterns of one folder's ignore files.
type rules struct {
	stamps []workspace.Stamp
	files  [][]byte
}

// A ruleChain is the rules that apply in a folder, innermost first.
type ruleChain struct {
	*rules
	prefix string
	outer  *ruleChain
	// matcher is built when first needed. It holds the whole chain, since an
	// inner file can admit a folder that an outer one ignores.
	matcher *gitignore.Matcher
}

func (c *ruleChain) ignores(path string, isDir bool) bool {
	if c == nil {
		return false
	}
	if c.matcher == nil {
		c.matcher = gitignore.New("")
		c.addTo(c.matcher)
	}
	return c.matcher.MatchPath(path, isDir)
}

func (c *ruleChain) addTo(m *gitignore.Matcher) {
	if c.outer != nil {
		c.outer.addTo(m)
	}
	for _, patterns := range c.files {
		m.AddPatterns(patterns, strings.TrimSuffix(c.prefix, "/"))
	}
}

// loadRules adds a folder's ignore files to a scope. They are read again only
// when they have changed.
func (r *rescan) loadRules(f *folder, s scope) scope {
	var files []string
	var stamps []workspace.Stamp
	settled := true
	// A later file overrides an earlier one.
	for _, source := range [][2]string{{".git", "/info/exclude"}, {".gitignore"}, {".ignore"}} {
		if _, ok := find(f.entries, source[0]); !ok {
			continue
		}
		abs := r.abs(s.prefix + source[0] + source[1])
		if stamp, err := workspace.Lstamp(abs); err == nil {
			files, stamps, settled = append(files, abs), append(stamps, stamp), settled && stamp.SettledAt(r.began)
		}
	}
	if files == nil {
		s.rematch, f.rules = s.rematch || f.rules != nil, nil
		return s
	}
	if f.rules == nil || !slices.Equal(f.rules.stamps, stamps) {
		s.rematch, f.rules = true, new(rules)
		for _, abs := range files {
			patterns, _ := workspace.ReadSmall(abs)
			f.rules.files = append(f.rules.files, bytes.TrimPrefix(patterns, []byte("\ufeff")))
		}
		if settled {
			f.rules.stamps = stamps
		}
	}
	s.rules = &ruleChain{rules: f.rules, prefix: s.prefix, outer: s.rules}
	return s
}
