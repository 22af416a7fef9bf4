package checker

// This file reads what GCC and Clang print. Both give a problem one line, and say on other lines how
// they came to it: through which includes, templates and macros. GCC names templates before the
// problem and Clang after it, and neither repeats what it said for the last one.

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

var (
	problemLine  = lazy.Regexp(`^(.+?):(?:(\d+):(?:(\d+):)?)? (fatal error|error|sorry, unimplemented|warning|note): (.*)`)
	includedFrom = lazy.Regexp(`^(?:In file included| +) from (.+?):(\d+)(?::(\d+))?[:,]$`)
	requiredFrom = lazy.Regexp(`^(.+?):(\d+):(?:(\d+):)?   (?:recursively )?(?:required|in '.*' expansion) `)
	inlinedFrom  = lazy.Regexp(`^ +inlined from .* at (.+?):(\d+)(?::(\d+))?[:,]$`)
	newContext   = lazy.Regexp(`^(?:.+?: )?(?:In (?:[a-z]+ )+'|In lambda function|At global scope|At top level)`)
	requestNote  = lazy.Regexp(`(?:requested|required|needed) here$|^in call to `)
	crashLine    = lazy.Regexp(`(?m)^\S.*?: internal compiler error: |^PLEASE submit a bug report|^\S+: fatal error: Killed signal`)

	optionTag = lazy.Regexp(` \[(-[Wf][^\] ]*)\]$`)
	// Clang names a lambda or an unnamed type by its line, which moves with every edit above it.
	unnamedAt = lazy.Regexp(`( at [^()]+?):\d+:\d+\)`)
)

// A result is what the compiler found in one unit.
type result struct {
	problems []messages.Diagnostic
	// read are the files of the workspace that it took in.
	read []string
	// stopped says that it may have missed errors.
	stopped bool
}

// A place is a line of the workspace. The zero value stands for any other.
type place struct {
	file         string
	line, column int
}

// A finding is a problem, with all the places that it may be put in.
type finding struct {
	messages.Diagnostic
	// at is its own place, or the outermost use of the macro that it lies in.
	at place
	// required is the innermost line that asked for its template, and included is the last #include on the way to it.
	required, included place
	// hasOtherNotes says that a later note about a macro belongs to one of those.
	hasOtherNotes bool
}

type reader struct {
	db  *database
	cmd command

	findings           []finding
	required, included place
	stopped            bool
	// refused says that the compiler complained of its command, and not of the code.
	refused bool
}

func (db *database) readOutput(cmd command, output verdict.Output) (result, error) {
	r := reader{db: db, cmd: cmd}
	for line := range strings.SplitSeq(output.Stderr, "\n") {
		r.readLine(line)
	}
	found := result{problems: r.problems(), read: r.dependencies(output.Stdout), stopped: r.stopped}
	hasError := false
	for _, d := range found.problems {
		hasError = hasError || d.Severity == messages.SeverityError
	}
	isClean := output.ExitCode == 0 && found.read != nil
	isExplained := output.ExitCode == 1 && hasError && !r.refused && !crashLine.MatchString(output.Stderr)
	if !isClean && !isExplained {
		output.Stdout = "" // the list of headers would bury the reason
		return result{}, verdict.Unreadable(output)
	}
	return found, nil
}

func (r *reader) readLine(line string) {
	problem := problemLine.FindStringSubmatch(line)
	include := includedFrom.FindStringSubmatch(line)
	request := requiredFrom.FindStringSubmatch(line)
	if request == nil {
		request = inlinedFrom.FindStringSubmatch(line)
	}
	switch {
	// GCC lists the innermost include first, on lines that continue. Clang lists it last.
	case include != nil && strings.HasPrefix(line, " "):
		r.included = cmp.Or(r.included, r.place(include))
	case include != nil && strings.HasSuffix(line, ","):
		r.included = r.place(include)
	case include != nil:
		r.included = cmp.Or(r.place(include), r.included)
	case request != nil:
		r.required = cmp.Or(r.required, r.place(request))
	case problem != nil && problem[4] == "note":
		r.readNote(r.place(problem), problem[5])
	case problem != nil:
		r.readProblem(problem)
	case newContext.MatchString(line):
		r.required = place{}
	}
}

func (r *reader) readProblem(match []string) {
	origin := match[1]
	kind, text := match[4], match[5]
	f := finding{at: r.place(match), required: r.required, included: r.included}
	f.Severity = messages.SeverityError
	if kind == "warning" {
		f.Severity = messages.SeverityWarning
	} else if match[2] == "" && !strings.HasPrefix(origin, "<") {
		r.refused = true
	}
	if tag := optionTag.FindStringSubmatch(text); tag != nil {
		text = strings.TrimSuffix(text, tag[0])
		f.Code = tag[1]
	}
	text = unnamedAt.ReplaceAllString(text, "$1)")
	f.Message = strings.ReplaceAll(text, r.db.state.Workspace.Root+string(filepath.Separator), "")
	r.findings = append(r.findings, f)

	// Some warnings are looked for only in a unit with no error. GCC does not count those that -Werror made.
	hidesWarnings := kind == "error" && (r.cmd.isClang || !strings.HasPrefix(f.Code, "-W"))
	r.stopped = r.stopped || kind == "fatal error" || r.cmd.isStrict && hidesWarnings
}

func (r *reader) readNote(at place, text string) {
	if len(r.findings) == 0 {
		return
	}
	last := &r.findings[len(r.findings)-1]
	switch {
	case strings.HasPrefix(text, "in expansion of macro") && !last.hasOtherNotes:
		last.at = cmp.Or(at, last.at)
	case requestNote.MatchString(text):
		last.required = cmp.Or(last.required, at)
	case !strings.HasPrefix(text, "in definition of macro"):
		last.hasOtherNotes = true
	}
}

// place reads the file, line and column of a match.
func (r *reader) place(match []string) place {
	file := r.relative(match[1])
	if file == "" || match[2] == "" || strings.HasPrefix(match[1], "<") {
		return place{}
	}
	line, _ := strconv.Atoi(match[2])
	column, _ := strconv.Atoi(match[3])
	if r.cmd.isClang && line == 1 && r.startsWithMark(file) {
		column -= len("\ufeff")
	}
	return place{file, max(line, 1), max(column, 1)}
}

// startsWithMark reports whether a file has a byte-order mark, which Clang counts among the columns.
func (r *reader) startsWithMark(file string) bool {
	f, err := r.db.state.Workspace.Load(file)
	return err == nil && f.BOM
}

func (r *reader) relative(file string) string {
	rel, _ := r.db.state.Workspace.Rel(absolute(r.db.state.Abs(r.cmd.Dir), file))
	return rel
}

// problems puts each finding on a line of the workspace.
func (r *reader) problems() (list []messages.Diagnostic) {
	var lastRequired place
	for _, f := range r.findings {
		lastRequired = cmp.Or(f.required, lastRequired)
		if f.at == (place{}) && f.Severity == messages.SeverityWarning {
			continue
		}
		at := cmp.Or(f.at, lastRequired, f.included, place{r.cmd.unit.source, 1, 1})
		if f.required.file != "" && f.required.file != at.file {
			f.Message += "\nrequired from " + f.required.file
		}
		f.Path = at.file
		f.Range = messages.Range{Line: at.line, Column: at.column}
		list = append(list, f.Diagnostic)
	}
	return list
}

var (
	prerequisite = lazy.Regexp(`(?:\\ |\S)+`)
	unescape     = strings.NewReplacer(`\ `, " ", `\#`, "#", "$$", "$")
)

// dependencies reads the Makefile rule that lists a unit's files.
func (r *reader) dependencies(rule string) (files []string) {
	_, rule, _ = strings.Cut(rule, ": ")
	for _, word := range prerequisite.FindAllString(strings.ReplaceAll(rule, "\\\n", " "), -1) {
		if file := r.relative(unescape.Replace(word)); file != "" {
			files = append(files, file)
		}
	}
	return files
}
