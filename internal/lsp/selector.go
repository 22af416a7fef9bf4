package lsp

import (
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// This file decides whether a server's provider is for a given file.

// A Selector says which documents a provider is for. An empty one takes all.
type Selector []Filter

// A Filter takes the documents that agree with each of its fields that is set.
type Filter struct {
	Language string `json:"language"`
	Scheme   string `json:"scheme"`
	// Pattern is empty for the relative patterns of later versions.
	Pattern Scalar `json:"pattern"`
}

// UnmarshalJSON also accepts the bare language id of older servers.
func (f *Filter) UnmarshalJSON(raw []byte) error {
	if first(raw) != '{' {
		return json.Unmarshal(raw, &f.Language)
	}
	type fields Filter
	return json.Unmarshal(raw, (*fields)(f))
}

// Matching is exponential in a pattern's braces, and the server is untrusted. A
// selector beyond these bounds takes every file, so that none goes unasked.
const (
	maxFilters      = 256
	maxPatternBytes = 256
	maxPatternLists = 2
)

// Takes reports whether the selector covers the file at an absolute path.
func (s Selector) Takes(abs, language string) bool {
	if len(s) == 0 || len(s) > maxFilters {
		return true
	}
	return slices.ContainsFunc(s, func(f Filter) bool { return f.takes(abs, language) })
}

func (f Filter) takes(abs, language string) bool {
	return allows(f.Language, language) && allows(f.Scheme, "file") && matches(string(f.Pattern), filepath.ToSlash(abs))
}

func allows(field, value string) bool { return field == "" || field == "*" || field == value }

func matches(pattern, file string) bool {
	if pattern == "" || len(pattern) > maxPatternBytes || strings.Count(pattern, "{") > maxPatternLists {
		return true
	}
	if !strings.Contains(pattern, "/") {
		file = path.Base(file)
	}
	matched, err := doublestar.Match(pattern, file)
	return matched || err != nil
}
