package sweep

import (
	"bytes"
	"slices"

	"github.com/git-pkgs/gitignore"

	"github.com/lspfleet/lspfleet/internal/workspace"
)

// rules are the patterns of one folder's ignore files.
type rules struct {
	stamps  []workspace.Stamp
	matcher *gitignore.Matcher
}

// A ruleChain is the rules that apply in a folder, innermost first.
type ruleChain struct {
	*rules
	prefix string
	outer  *ruleChain
}

func (c *ruleChain) ignores(path string, isDir bool) bool {
	if isDir {
		path += "/"
	}
	for ; c != nil; c = c.outer {
		if match := c.matcher.MatchDetail(path[len(c.prefix):]); match.Matched {
			return match.Ignored
		}
	}
	return false
}

// loadRules adds a folder's ignore files to a scope. They are parsed again only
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
		s.rematch, f.rules = true, &rules{matcher: gitignore.New("")}
		for _, abs := range files {
			patterns, _ := workspace.ReadSmall(abs)
			f.rules.matcher.AddPatterns(bytes.TrimPrefix(patterns, []byte("\ufeff")), "")
		}
		if settled {
			f.rules.stamps = stamps
		}
	}
	s.rules = &ruleChain{f.rules, s.prefix, s.rules}
	return s
}
