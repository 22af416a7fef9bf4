package main

import (
	"regexp"
	"slices"
)

// This file compares an answer with the truth. It asks what a user would: was the agent sent back
// exactly when it had caused an error, and were the files named? It does not compare wording.

// position matches a line number in a message, which an edit above it would change.
var position = regexp.MustCompile(`(line |:)\d+`)

// An identity is what stays of an error when its code moves within a file.
type identity struct{ path, message string }

func (p problem) identity() identity {
	return identity{p.path, position.ReplaceAllString(p.message, "")}
}

// newProblems lists the errors after some edits that were not there before. Equal
// errors are counted, and those of a file that moved move with it.
func newProblems(before, after []problem, edits []edit) (fresh []problem) {
	old := map[identity]int{}
	for _, p := range before {
		for _, e := range edits {
			if e.movedFrom != "" && e.movedFrom == p.path {
				p.path = e.path
			}
		}
		old[p.identity()]++
	}
	for _, p := range after {
		if old[p.identity()] > 0 {
			old[p.identity()]--
		} else {
			fresh = append(fresh, p)
		}
	}
	return fresh
}

// A result says how the end of a turn compares with the truth.
type result string

const (
	sound       result = "sound"
	caught      result = "caught"
	missed      result = "MISSED"
	falselySent result = "FALSE"
	// repeated: the last turn was sent back for the same errors, and that happens only once.
	repeated result = "repeated"
	// hidden: the turn does cause errors, but older ones keep the check from finding them.
	hidden result = "hidden"
	// unfit: a merged commit has new errors here, as when the installed packages do not suit it.
	unfit result = "unfit"
)

var (
	wasCut  = regexp.MustCompile(`(?m)^\((showing \d+ of \d+|truncated\)|cut short\))|not fully checked: .*has not finished`)
	saysGap = regexp.MustCompile(`(?i)\bnot (fully )?(checked|reviewed)`)
)

// judge compares an answer with a turn's new errors. lastSent has the errors for which
// the turn before was sent back. It also returns the files that were not named.
func judge(got answer, fresh, lastSent []problem) (result, []string) {
	switch {
	case len(fresh) == 0 && got.sentBack:
		return falselySent, nil
	case len(fresh) == 0:
		return sound, nil
	case !got.sentBack && len(newProblems(lastSent, fresh, nil)) == 0:
		return repeated, nil
	case !got.sentBack:
		return missed, nil
	case wasCut.MatchString(got.text):
		return caught, nil
	}
	var unnamed []string
	for _, p := range fresh {
		if p.path != "" && !names(got.text, p.path) && !slices.Contains(unnamed, p.path) {
			unnamed = append(unnamed, p.path)
		}
	}
	if len(unnamed) > 0 {
		return missed, unnamed
	}
	return caught, nil
}

// names reports whether a text has a place in a file, and not just a remark about it.
func names(text, path string) bool {
	text = repairLine.ReplaceAllString(text, "")
	return regexp.MustCompile(`(^|[\s"])` + regexp.QuoteMeta(path) + `"?:(\d| error)`).MatchString(text)
}
