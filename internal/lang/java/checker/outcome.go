package checker

// This file has what any of the three has found, and makes an answer of it.

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// An outcome is what one run has reported.
type outcome struct {
	version string
	steps   []*step
	gaps    []messages.Gap
}

// A step is one run of the compiler, as on a module's tests.
type step struct {
	// sources are files and folders, relative to the root.
	sources  []string
	problems []messages.Diagnostic
	// hasFailed says that errors stopped it. javac leaves out whole phases then, and by default
	// all after 100 errors, so it may have missed some in any file. What depends on it is not compiled.
	hasFailed bool
}

func (o outcome) answer() verdict.Answer {
	answer := verdict.Answer{Version: o.version, Gaps: o.gaps}
	coverage := map[string]verdict.Coverage{}
	for _, s := range o.steps {
		answer.Problems = append(answer.Problems, s.problems...)
		answer.Hides = answer.Hides || s.hasFailed
		for _, source := range s.sources {
			if s.hasFailed || coverage[source] == verdict.Hidden {
				coverage[source] = verdict.Hidden
			} else {
				coverage[source] = verdict.Judged
			}
		}
	}
	others := verdict.LeftOut
	if answer.Hides {
		others = verdict.Hidden
	}
	answer.Covers = func(file string) verdict.Coverage {
		for end := len(file); end > 0; end = strings.LastIndex(file[:end], "/") {
			if found := coverage[file[:end]]; found != verdict.LeftOut {
				return found
			}
		}
		return cmp.Or(coverage["."], others)
	}
	return answer
}

func isError(d messages.Diagnostic) bool { return d.Severity == messages.SeverityError }

// warningsAreErrors is javac's only error when -Werror fails it.
const warningsAreErrors = "warnings found and -Werror specified"

// promoteWarnings makes errors of a step's warnings, so that a new one is told from an old one.
func (s *step) promoteWarnings() {
	for i := range s.problems {
		s.problems[i].Severity = messages.SeverityError
	}
}

// problem makes one of javac's, from the texts in which it was printed.
func (b *build) problem(severity messages.Severity, file, line, message string) messages.Diagnostic {
	d := messages.Diagnostic{Severity: severity, Source: "javac", Path: b.relative(file)}
	d.Line, _ = strconv.Atoi(line)
	for detail := range strings.Lines(message) {
		addDetail(&d, detail)
	}
	return d
}

// enclosingType matches a detail that would make an old error read differently once its code has moved.
var enclosingType = lazy.Regexp(`^location: (?:class|interface|@interface) `)

// addDetail keeps a message on one line, since its first alone may not even name the symbol.
func addDetail(d *messages.Diagnostic, line string) {
	detail := strings.Join(strings.Fields(line), " ")
	switch {
	case detail == "" || enclosingType.MatchString(detail):
	case d.Message == "":
		d.Message = detail
	default:
		d.Message = strings.TrimSuffix(d.Message, ";") + "; " + detail
	}
}

// driveInURI matches a path of Windows as Maven prints it.
var driveInURI = lazy.Regexp(`^/([A-Za-z]:/)`)

// relative leaves a path outside the workspace as it is.
func (b *build) relative(file string) string {
	file = driveInURI.ReplaceAllString(file, "$1")
	if !filepath.IsAbs(file) {
		return filepath.ToSlash(file)
	}
	if rel, isInside := b.state.Workspace.Rel(filepath.Clean(file)); isInside {
		return cmp.Or(rel, ".")
	}
	return file
}

// tabWidth is that by which javac counts columns.
const tabWidth = 8

// A lineReader gives the lines of a state's files, and reads each file once.
type lineReader struct {
	state *verdict.State
	files map[string][]string
}

func newLineReader(state *verdict.State) lineReader { return lineReader{state, map[string][]string{}} }

// line is the one that a problem is on, or "".
func (r lineReader) line(d messages.Diagnostic) string {
	if r.files[d.Path] == nil {
		r.files[d.Path] = strings.Split(r.state.Text(d.Path), "\n")
	}
	if lines := r.files[d.Path]; d.Line >= 1 && d.Line <= len(lines) {
		return lines[d.Line-1]
	}
	return ""
}

// column turns one of javac's into that of a report, in which a tab counts as one.
func (r lineReader) column(d messages.Diagnostic, printed string) int {
	wanted, _ := strconv.Atoi(printed)
	units := utf16.Encode([]rune(r.line(d)))
	width := 0
	for i, unit := range units {
		if width+1 >= wanted {
			return i + 1
		}
		width++
		if unit == '\t' {
			width += (tabWidth - width%tabWidth) % tabWidth
		}
	}
	return len(units) + 1
}

// notDownloaded matches the failure of a tool that would have to fetch something.
var notDownloaded = lazy.Regexp(`offline mode|[cC]ould not (?:be )?resolve|Non-resolvable|Unresolveable|was not found in any`)

// addFailure gives a gap to a failure that is no error in a source. Only the first is kept, since one cause tends to give many.
func (o *outcome) addFailure(t *tool, text string) {
	switch {
	case o.gaps != nil:
	case notDownloaded.MatchString(text):
		o.gaps = []messages.Gap{missing("a plugin or a dependency is not on this machine\n"+text,
			"check its name and version, and run `"+t.command+"` once in a terminal")}
	default:
		o.gaps = []messages.Gap{{
			Code: messages.GapCheckerFailed, Text: "the build failed, though not in javac's checks\n" + text,
			Cure: "run `" + t.command + "` yourself; if that passes, the operator can add what it needs to the checker's args, env or read_paths",
		}}
	}
}

// explain sees to it that a failed run has an error or a gap, and a sound one has shown that it is the tool.
func (o *outcome) explain(t *tool, output verdict.Output) {
	hasErrors := slices.ContainsFunc(o.steps, func(s *step) bool { return slices.ContainsFunc(s.problems, isError) })
	if output.ExitCode != 0 && !hasErrors || output.ExitCode == 0 && o.version == "" {
		if o.gaps == nil {
			o.steps = nil // any of them may be the one that failed
		}
		o.addFailure(t, verdict.Unreadable(output).Error())
	}
}
