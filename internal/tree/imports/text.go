package imports

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// after is the offset just past the next closer, or the end of the text.
func after(text string, from int, closer string) int {
	if n := strings.Index(text[from:], closer); n >= 0 {
		return from + n + len(closer)
	}
	return len(text)
}

// lineEnd is the offset of the next newline, or the end of the text.
func lineEnd(text string, from int) int {
	if n := strings.IndexByte(text[from:], '\n'); n >= 0 {
		return from + n
	}
	return len(text)
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// sortedSet sorts a list in place and drops its repeats.
func sortedSet[T cmp.Ordered](list []T) []T {
	slices.Sort(list)
	return slices.Compact(list)
}

// matchStar matches a pattern with at most one star, and says what that stood for.
func matchStar(pattern, s string) (star string, ok bool) {
	prefix, suffix, hasStar := strings.Cut(pattern, "*")
	if !hasStar {
		return "", s == pattern
	}
	if s, ok = strings.CutPrefix(s, prefix); !ok {
		return "", false
	}
	return strings.CutSuffix(s, suffix)
}

// ancestors yields the folders above a path, from the nearest to the root, ".".
func ancestors(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			end := strings.LastIndexByte(file, '/')
			if end < 0 {
				yield(".")
				return
			}
			if file = file[:end]; !yield(file) {
				return
			}
		}
	}
}

// suffixes yields a/b/c, b/c and c.
func suffixes(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := true; more && yield(file); {
			_, file, more = strings.Cut(file, "/")
		}
	}
}

// below returns a path relative to a folder, if it is that folder or lies in it.
func below(dir, file string) (string, bool) {
	switch dir {
	case file:
		return ".", true
	case ".":
		return file, true
	}
	return strings.CutPrefix(file, dir+"/")
}

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}
