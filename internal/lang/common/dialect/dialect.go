// Package dialect has the terms in which a format says what its server does not know.
//
// A file's extension promises less than a server takes it to. A .yaml file may be a template,
// a .json file may have comments, and a .css file may be for Tailwind. Where a dialect only adds
// to the format, the complaints about what it adds are void, and the rest stand. Where the
// server cannot read it at all, the file is not checked.
//
// A mistake can look like a dialect. So a sign counts only if the file's place agrees with it,
// or if it is not the session that brought it into a plain file.
package dialect

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/messages"
)

// Rules are those of one format, for the servers that its presets name.
type Rules struct {
	// Foreign says what a file is, such as "a template", if the server cannot read it. It is
	// "" for any other file.
	Foreign func(*File) string
	// Scale returns the function that weighs each problem of any other file. If it is nil, all stand.
	Scale func(*File) func(messages.Diagnostic) Weight
	// IsData says that tests are not written in the format. Such a file among them is then their input.
	IsData bool
}

// A Weight is how much of a server's problem is true.
type Weight int

// The weights.
const (
	Stands Weight = iota
	// Advice is a warning at most: the file works as it is.
	Advice
	Void
)

// A File is one that a server has checked.
type File struct {
	// Path is relative to the root, with forward slashes.
	Path, Text string
	// Before is its text without the session's changes. It is "" if the file is new, or that is not known.
	Before     string
	LanguageID string
	// Problems are sorted, errors first.
	Problems []messages.Diagnostic
	// Read returns the text of another file of the workspace, or "".
	Read func(path string) string

	lines []string
}

// Apply returns what a file is if it cannot be checked, and else the problems that stand.
func (r Rules) Apply(f *File) (foreign string, problems []messages.Diagnostic) {
	if foreign := r.Foreign(f); foreign != "" {
		return foreign, nil
	}
	if len(f.Problems) == 0 || r.Scale == nil {
		return "", f.Problems
	}
	weigh := r.Scale(f)
	for _, d := range f.Problems {
		weight := weigh(d)
		if weight == Advice && isError(d) {
			d.Severity = messages.SeverityWarning
		}
		if weight != Void {
			problems = append(problems, d)
		}
	}
	if r.IsData && slices.ContainsFunc(problems, isError) && f.isBrokenOnPurpose() {
		return "a test's broken input", nil
	}
	return "", problems
}

func isError(d messages.Diagnostic) bool { return d.Severity == messages.SeverityError }

// IsNew reports whether there is no earlier text to go by.
func (f *File) IsNew() bool { return strings.TrimSpace(f.Before) == "" }

// Shows reports whether the file has a sign of a dialect, and did not get it by an edit.
func (f *File) Shows(sign func(text string) bool) bool {
	return sign(f.Text) && (f.IsNew() || sign(f.Before))
}

// Is matches the end of the path against globs, which are in lower case.
func (f *File) Is(globs ...string) bool {
	file := strings.ToLower(f.Path)
	return slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated("**/"+glob, file) })
}

// Above yields the texts of the files with some names, from the file's folder up to the root.
func (f *File) Above(names ...string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := f.Path; dir != path.Dir(dir); {
			dir = path.Dir(dir)
			for _, name := range names {
				text := f.Read(path.Join(dir, name))
				if text != "" && !yield(text) {
					return
				}
			}
		}
	}
}

// IsBelow reports whether the file's folder, or one above it, has a file with one of some names.
func (f *File) IsBelow(names ...string) bool {
	for range f.Above(names...) {
		return true
	}
	return false
}

// HasError reports whether the server has found an error with one of some codes.
func (f *File) HasError(codes ...string) bool {
	return slices.ContainsFunc(f.Problems, func(d messages.Diagnostic) bool { return isError(d) && slices.Contains(codes, d.Code) })
}

// Line is the text of a line, counted from 1, or "".
func (f *File) Line(n int) string {
	if f.lines == nil {
		f.lines = strings.Split(f.Text, "\n")
	}
	if n < 1 || n > len(f.lines) {
		return ""
	}
	return f.lines[n-1]
}

// HasErrorAt reports whether an error starts on a line with a match.
func (f *File) HasErrorAt(pattern *lazy.Pattern) bool {
	seen := 0 // a minified file has all of them on one long line
	for _, d := range f.Problems {
		if isError(d) && d.Line != seen && pattern.MatchString(f.Line(d.Line)) {
			return true
		}
		seen = d.Line
	}
	return false
}

const (
	inputFolder = `test[-_]?(?:data|suite|cases|files)|(?:test[-_])?fixtures?`
	// A word ends at anything but a small letter, so that invalidName has one and invalidation has none.
	wordStart, wordEnd = `(?:.*[^a-z])?`, `(?-i:[^a-z])`

	inTests  = `(?i)(?:^|/)_*(?:(?:tests?|specs?|e2e)_*/|(?:` + inputFolder + `)_*[/-])` + wordStart
	inInputs = `(?i)(?:^|/)_*(?:` + inputFolder + `)_*[/-]` + wordStart
)

var (
	// saysBroken matches the path of a test's input that is named for its syntax.
	saysBroken = lazy.Regexp(inTests + `(?:malformed|corrupt(?:ed)?|unparse?able|(?:syntax|parse)[-_]?err(?:ors?)?)` + wordEnd)
	// mayBeBroken matches names that are as often given to a sound file, so they count only in a folder of inputs.
	mayBeBroken = lazy.Regexp(inInputs + `(?:invalid|broken|negative|bad|errors?|fail(?:s|ing|ure)?)` + wordEnd)
)

func (f *File) isBrokenOnPurpose() bool {
	return saysBroken.MatchString(f.Path) || f.IsNew() && mayBeBroken.MatchString(f.Path)
}
