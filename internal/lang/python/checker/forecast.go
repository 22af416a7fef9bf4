package checker

// This file foresees what a project's checkers will make of a server's errors.
//
// A server may be another program than the checker, as ty is in a project that uses mypy. It then
// has opinions of its own, and does not read the checker's settings or comments. Even pyright's own
// server checks a file that its settings leave out.

import (
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/account/reported"
	"github.com/lspfleet/lspfleet/internal/lang/python/environment"
	"github.com/lspfleet/lspfleet/internal/lang/python/source"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// A fault is one of a server's problems, with what surrounds it.
type fault struct {
	messages.Diagnostic
	// kind is nil unless it is an error on which the checkers agree.
	kind *faultKind
	// text is that of its file, and statement has the whole lines of its statement.
	text, statement string
	isUntyped       bool
}

// A stance is what one checker's settings and comments make of a fault.
type stance struct {
	// looksAt reports whether it reports any errors at that place.
	looksAt func(fault) bool
	// ignores reports whether a comment excuses a fault. Like allows, it is asked only of one with a kind.
	ignores func(fault) bool
	// allows returns Agreed unless the settings let a fault pass.
	allows func(fault) reported.Agreement
	// inference is what it takes from the bodies in a file. It is nil if that may be all.
	inference func(file, text string) source.Inference
	// isServer says that the server is this very checker, and so knows what the project lets pass.
	isServer bool
}

func (s stance) weigh(f fault) reported.Agreement {
	if f.kind == badSyntax || f.Severity == messages.SeverityHint {
		return reported.Agreed
	}
	agreement := reported.Unshared
	switch {
	case s.isServer:
		agreement = reported.Agreed
	case f.kind == nil:
	case s.ignores(f):
		return reported.Excused
	default:
		agreement = s.allows(f)
	}
	switch {
	case s.looksAt(f):
		return agreement
	case agreement == reported.Excused:
		// The settings were not written for this place, and no verdict will speak for it.
		return reported.Doubted
	case f.kind != nil && !f.kind.isOfTypes:
		return max(agreement, reported.Doubted)
	}
	return max(agreement, reported.Unshared)
}

// A forecast serves one check.
type forecast struct {
	server   string
	checkers []verdict.Planning
	// stances are those of the checkers that judge each folder.
	stances map[string][]stance
}

// NewForecast implements the language's NewForecast.
func NewForecast(server string, checkers []verdict.Planning) verdict.Forecast {
	if !slices.Contains(servers, server) {
		return nil
	}
	return forecast{server, checkers, map[string][]stance{}}.weigh
}

func (c forecast) weigh(file, text string, problems []messages.Diagnostic) []reported.Agreement {
	agreements := make([]reported.Agreement, len(problems))
	isProblem := func(d messages.Diagnostic) bool { return d.Severity != messages.SeverityHint }
	if !slices.ContainsFunc(problems, isProblem) {
		return agreements
	}
	stances := c.stancesIn(path.Dir(file))
	if stances == nil {
		return agreements
	}
	for i, f := range faultsIn(text, problems) {
		// An error of any checker's is the project's.
		agreements[i] = reported.Excused
		for _, s := range stances {
			agreements[i] = min(agreements[i], s.weigh(f))
		}
	}
	return agreements
}

func (c forecast) stancesIn(dir string) []stance {
	if stances, isKnown := c.stances[dir]; isKnown {
		return stances
	}
	state := c.checkers[0].State
	isProject := dir == "." || environment.OwnVirtualenv(state.Abs(dir)) != "" || configIn(state, dir, settingFiles) != ""
	if isProject {
		c.stances[dir] = c.stancesOf(&project{dir: dir})
	} else {
		c.stances[dir] = c.stancesIn(path.Dir(dir))
	}
	return c.stances[dir]
}

func (c forecast) stancesOf(pr *project) (stances []stance) {
	// The checkers that a server brings all make the same choice.
	var brought *site
	var chosen []string
	for _, p := range c.checkers {
		i := slices.IndexFunc(checkers, func(known *checker) bool { return known.name == p.Checker.Preset })
		if i < 0 {
			continue
		}
		if p.IsOptional() && brought == nil {
			brought = newSite(p, pr)
			chosen = brought.chosen()
		}
		if p.IsOptional() && !slices.Contains(chosen, p.Checker.Preset) {
			continue
		}
		s := &setup{site: &site{Planning: p, project: pr}, checker: checkers[i]}
		s.config = s.nearestConfig(s.checker.configs)
		found := s.checker.foresee(s)
		// basedpyright finds all that pyright does.
		found.isServer = s.checker.name == c.server || s.checker == basedpyright && c.server == pyright.name
		stances = append(stances, found)
	}
	return stances
}

func faultsIn(text string, problems []messages.Diagnostic) []fault {
	lines := strings.Split(text, "\n")
	statements := source.Statements(text)
	places := map[messages.Range]int{}
	for _, d := range problems {
		if d.Severity == messages.SeverityError {
			places[d.Range]++
		}
	}
	faults := make([]fault, len(problems))
	for i, d := range problems {
		around := source.Statement{FirstLine: d.Line, LastLine: d.Line}
		for _, s := range statements {
			if s.FirstLine <= d.Line && d.Line <= s.LastLine {
				around = s
			}
		}
		first, last := min(max(around.FirstLine-1, 0), len(lines)), min(max(around.LastLine, 0), len(lines))
		faults[i] = fault{Diagnostic: d, text: text, statement: strings.Join(lines[first:last], "\n"), isUntyped: around.IsUntyped}
		kind := kindOf(d)
		// pyright has an error for each member of a union, and each reads like one about a class.
		isOfUnion := kind != nil && kind.isOfTypes && places[d.Range] > 1
		if d.Severity == messages.SeverityError && !isOfUnion {
			faults[i].kind = kind
		}
	}
	return faults
}

// ignoreComment matches a comment that excuses a line. Its groups are whom it is for, and its codes.
var ignoreComment = lazy.Regexp(`#\s*(type|pyright|ty|pyrefly):\s*ignore(?:\s*\[([^\]]*)\])?`)

// isIgnored reports whether a comment for some reader excuses the fault.
func (f fault) isIgnored(reader string) bool {
	return slices.ContainsFunc(ignoreComment.FindAllStringSubmatch(f.statement, -1), func(match []string) bool {
		return match[1] == reader && (match[2] == "" || f.isAmong(match[2]))
	})
}

var codeWord = lazy.Regexp(`[\w-]+`)

// isAmong reports whether a list of codes has one of the fault's.
func (f fault) isAmong(list string) bool {
	return slices.ContainsFunc(codeWord.FindAllString(list, -1), func(code string) bool { return slices.Contains(f.kind.codes, code) })
}

// lenientRule matches a rule that is set to less than an error, in the settings of pyright, ty or pyrefly.
var lenientRule = lazy.Regexp(`([\w-]+)"?\s*[:=]\s*["']?(?:false|none|ignore|information|info|warning|warn)\b`)

func (f fault) isTurnedOffBy(settings string) bool {
	return slices.ContainsFunc(lenientRule.FindAllStringSubmatch(settings, -1), func(match []string) bool { return f.isAmong(match[1]) })
}

// module is the absolute name of the module that a fault says is missing, or "".
func (f fault) module() string {
	match := missingModule.FindStringSubmatch(f.Message)
	if f.kind != unknownModule || match == nil || strings.Contains(match[0], "."+match[1]) {
		return ""
	}
	return match[1]
}

// isFoundIn reports whether a missing module lies in one of some folders, which only the checker searches.
func (s *setup) isFoundIn(dirs []string, f fault) bool {
	name := strings.ReplaceAll(f.module(), ".", "/")
	return name != "" && slices.ContainsFunc(dirs, func(dir string) bool {
		stem := s.State.Abs(path.Join(dir, name))
		return exists(stem) || exists(stem+".py") || exists(stem+".pyi")
	})
}

// ruleStance is that of a checker whose settings give each rule a level, and may have it search further folders.
func (s *setup) ruleStance(files scope, settings string, searched []string, ignores func(fault) bool) stance {
	allows := func(f fault) reported.Agreement {
		switch {
		case s.isFoundIn(searched, f):
			return reported.Excused
		case f.isTurnedOffBy(settings):
			return reported.Doubted
		}
		return reported.Agreed
	}
	return stance{looksAt: func(f fault) bool { return files.covers(f.Path) == verdict.Judged }, ignores: ignores, allows: allows}
}

// scopeOf takes patterns that start at the folder of the settings.
func (s *setup) scopeOf(include, exclude []string) (files scope) {
	for _, pattern := range include {
		files.include = append(files.include, path.Join(path.Dir(s.config), pattern))
	}
	for _, pattern := range exclude {
		files.exclude = append(files.exclude, path.Join(path.Dir(s.config), pattern))
	}
	if include == nil || s.inherits() {
		files.include = []string{"**"}
	}
	return files
}
