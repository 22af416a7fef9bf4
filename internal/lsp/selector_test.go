package lsp

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestSelector(t *testing.T) {
	for selector, want := range map[string]bool{
		"null": true, "[]": true, "['go']": true, "['c']": false,
		"[{'language':'go','scheme':'file'}]":                  true,
		"[{'language':'go','scheme':'untitled'}]":              false,
		"[{'language':'c'},{'language':'*'}]":                  true,
		"[{'pattern':'**/*.{c,go}'}]":                          true,
		"[{'pattern':'*.go'}]":                                 true,
		"[{'pattern':'/root/**/a[!0-9].go'}]":                  false,
		"[{'pattern':'/root/**/a[0-9].go'}]":                   true,
		"[{'language':'go','pattern':'**/test/*'}]":            false,
		"[{'pattern':{'baseUri':'file:///','pattern':'*.c'}}]": true,
		"[{'pattern':'" + strings.Repeat("{,}", 60) + "x'}]":   true,
	} {
		var s Selector
		if err := json.Unmarshal(raw(selector), &s); err != nil || s.Takes("/root/p/a1.go", "go") != want {
			t.Errorf("%s: want %t (%v)", selector, want, err)
		}
	}
}
