package view

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// This file translates between the real paths and those of a view of copies.

// delimiters may stand on either side of a path in an argument or a variable.
const delimiters = " \t\r\n=:;,\"'"

// A translation lists real folders, each with the one that stands for it.
type translation []twin

type twin struct{ real, shown string }

func (t *translation) add(real, shown string) {
	*t = append(*t, twin{real, shown})
	// Many programs on Windows write paths with forward slashes.
	if slashed := filepath.ToSlash(shown); slashed != shown {
		*t = append(*t, twin{filepath.ToSlash(real), slashed})
	}
	// The innermost folder decides.
	slices.SortStableFunc(*t, func(a, b twin) int { return cmp.Compare(len(b.real), len(a.real)) })
}

// toReal needs no care for where a path starts, since nothing else is named like the store.
func (t translation) toReal(text string) string {
	var pairs []string
	for _, folder := range t {
		if folder.shown != folder.real {
			pairs = append(pairs, folder.shown, folder.real)
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// toShown replaces whole paths only: with a root of /app, it leaves /apple and src/app alone.
func (t translation) toShown(text string) string {
	var out strings.Builder
	for at := 0; at < len(text); {
		i := slices.IndexFunc(t, func(folder twin) bool {
			rest, found := strings.CutPrefix(text[at:], folder.real)
			return found && folder.real != filepath.VolumeName(folder.real) && endsName(rest) && startsPath(text[:at])
		})
		if i < 0 {
			out.WriteByte(text[at])
			at++
			continue
		}
		out.WriteString(t[i].shown)
		at += len(t[i].real)
	}
	return out.String()
}

func (t translation) allToShown(texts []string) []string {
	shown := make([]string, len(texts))
	for i, text := range texts {
		shown[i] = t.toShown(text)
	}
	return shown
}

func endsName(after string) bool {
	return after == "" || strings.ContainsAny(after[:1], `/\`+delimiters)
}

// startsPath reports whether a path may follow a text: as a word, in a file URL, or joined
// to an option such as -I.
func startsPath(before string) bool {
	word := before[strings.LastIndexAny(before, delimiters)+1:]
	isOption := strings.HasPrefix(word, "-") && !strings.ContainsAny(word, `/\`)
	return isOption || word == "@" || strings.Trim(word, "/") == ""
}
