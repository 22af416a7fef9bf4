package imports

import (
	"iter"
	"path"
	"path/filepath"
	"strings"
)

// This file has the operations on paths that the graph and the layouts share.

// Extension is in lower case, and has the dot.
func Extension(file string) string { return strings.ToLower(path.Ext(file)) }

// Join turns a path that is written in a folder's project file, and may be absolute, into one from the root.
func Join(root, dir, name string) string {
	if !filepath.IsAbs(name) {
		return path.Join(dir, strings.ReplaceAll(name, `\`, "/"))
	}
	rel, err := filepath.Rel(root, name)
	if err != nil {
		return name // it is on another drive
	}
	return filepath.ToSlash(rel)
}

// MatchStar matches a pattern with at most one star, and says what that stood for.
func MatchStar(pattern, s string) (star string, matches bool) {
	prefix, suffix, hasStar := strings.Cut(pattern, "*")
	if !hasStar {
		return "", s == pattern
	}
	rest, hasPrefix := strings.CutPrefix(s, prefix)
	if !hasPrefix {
		return "", false
	}
	return strings.CutSuffix(rest, suffix)
}

// Ancestors yields the folders above a path, from the nearest to the root, ".". A path that ends in a slash is the
// first of them itself.
func Ancestors(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := file; ; {
			end := strings.LastIndexByte(dir, '/')
			if end < 0 {
				yield(".")
				return
			}
			dir = dir[:end]
			if !yield(dir) {
				return
			}
		}
	}
}

// Suffixes yields a/b/c, b/c and c.
func Suffixes(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for suffix := file; yield(suffix); {
			_, rest, hasMore := strings.Cut(suffix, "/")
			if !hasMore {
				return
			}
			suffix = rest
		}
	}
}

// Below returns a path relative to a folder, if it is that folder or lies in it.
func Below(dir, file string) (rest string, isBelow bool) {
	switch dir {
	case file:
		return ".", true
	case ".":
		return file, true
	}
	return strings.CutPrefix(file, dir+"/")
}

// IsBelow reports whether a path is a folder, or lies in it.
func IsBelow(dir, file string) bool {
	_, isBelow := Below(dir, file)
	return isBelow
}

// IncludeKey is needed by a file that names another by a path, from a folder that is not known. It is made of the end
// of the path, which is the same from whichever folder it starts.
func IncludeKey(name string) Key {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if path.IsAbs(name) || strings.Contains(name, ":") {
		name = path.Base(name)
	}
	for strings.HasPrefix(name, "../") {
		name = name[len("../"):]
	}
	return KeyOf("include", name)
}

// IncludeKeys are those that a file provides to all that name it in that way.
func IncludeKeys(file string) (keys []Key) {
	for suffix := range Suffixes(file) {
		keys = append(keys, KeyOf("include", suffix))
	}
	return keys
}
