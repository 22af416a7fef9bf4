//go:build linux

package command_test

import (
	"fmt"
	"regexp"
	"strings"
)

// This file is the model of the walk: a Python project whose errors can be read off its text, and the
// rule by which each is one session's or not. It shares no code with the product.

// A project has the text of each file.
type project map[string]string

const (
	modules   = 4
	functions = 3
	// lostModule names the error of an import whose file is gone.
	lostModule = "no m0"
)

// firstProject has room between its lines, so that most merges are clean.
func firstProject() project {
	p := project{"lib.py": "", "use.py": "import lib\n"}
	for i := range functions {
		p["lib.py"] += fmt.Sprintf("def f%d(a: int) -> int:\n    return a\n\n\n# f%[1]d ends\n", i)
		p["use.py"] += fmt.Sprintf("lib.f%d(%[1]d)\n", i)
	}
	for i := range modules {
		p[fmt.Sprintf("m%d.py", i)] = "import lib\n" + strings.Repeat("\n# room\n", 6)
	}
	p["use.py"] += "import m0\n"
	return p
}

var (
	signature = regexp.MustCompile(`(?m)^def (f\d)\(a: int(?:, (need_\d+): int)?\)`)
	call      = regexp.MustCompile(`^lib\.(f\d)\(\d+\)`)
	undefined = regexp.MustCompile(`^print\((missing_\d+)\)`)
)

// errors names the error at each place that has one, as "path:line".
func (p project) errors() map[string]string {
	needs := map[string]string{}
	for _, match := range signature.FindAllStringSubmatch(p["lib.py"], -1) {
		needs[match[1]] = match[2]
	}
	found := map[string]string{}
	for path, text := range p {
		for i, line := range strings.Split(text, "\n") {
			place := fmt.Sprintf("%s:%d", path, i+1)
			if match := undefined.FindStringSubmatch(line); match != nil {
				found[place] = match[1]
			} else if match := call.FindStringSubmatch(line); match != nil && needs[match[1]] != "" {
				found[place] = line + " lacks " + needs[match[1]]
			} else if _, exists := p["m0.py"]; line == "import m0" && !exists {
				found[place] = lostModule
			}
		}
	}
	return found
}

// counts says how often it has each error.
func (p project) counts() map[string]int {
	counts := map[string]int{}
	for _, name := range p.errors() {
		counts[name]++
	}
	return counts
}

// A standing is whose an error is, from one session's side.
type standing int

const (
	unseen standing = iota
	// handed must never send the session back, and own must.
	handed
	own
	// withdrawn was handed, and then taken away by somebody else.
	withdrawn
	// either is for the errors of which the rule allows both: one that was both made and handed, or that
	// came when two lost events left no way to know.
	either
)

// A ledger is what the model knows of one session.
type ledger struct {
	standings map[string]standing
	// returned are the errors that it has been sent back to, and that are still there.
	returned map[string]bool
	// judged are those that were there at the end of some turn.
	judged map[string]bool
}

func newLedger(p project) *ledger {
	l := &ledger{standings: map[string]standing{}, returned: map[string]bool{}, judged: map[string]bool{}}
	for name := range p.counts() {
		l.standings[name] = handed
	}
	return l
}

// A change is one step's effect on the errors.
type change struct {
	before, after map[string]int
	// inCommits are those of the commits that the step stood on, and that its author did not make. isMove
	// says that the step moved to them.
	inCommits map[string]int
	isMove    bool
}

func (c change) each(appears, vanishes func(name string)) {
	for name := range c.after {
		if c.before[name] == 0 {
			appears(name)
		}
	}
	for name := range c.before {
		if c.after[name] == 0 {
			vanishes(name)
		}
	}
}

// byItself takes a step of the session's, or of one of its subagents.
func (l *ledger) byItself(c change) {
	c.each(func(name string) {
		switch was := l.standings[name]; {
		case was == own && c.inCommits[name] > 0 && !l.judged[name]:
			l.standings[name] = either // somebody else committed it, and it was gone before any turn ended
		case was == own || was == handed || was == either:
		case c.inCommits[name] > 0 && c.isMove:
			l.standings[name] = handed
		case c.inCommits[name] > 0 || was == withdrawn:
			l.standings[name] = either
		default:
			l.standings[name] = own
		}
	}, func(string) {})
	// Two authors can delete the module, each unknown to the other. Then it was both made and handed.
	if c.inCommits[lostModule] > 0 && l.standings[lostModule] == own && !l.judged[lostModule] {
		l.standings[lostModule] = either
	}
	// One that the commit has and the workspace lacks may come later, by any step.
	for name := range c.inCommits {
		if c.after[name] == 0 && l.standings[name] == unseen {
			l.standings[name] = withdrawn
		}
	}
	l.takeCopies(c)
}

// byOthers takes a step of a person's, or of another session's.
func (l *ledger) byOthers(c change) {
	c.each(func(name string) {
		if was := l.standings[name]; was == own || was == either {
			l.standings[name] = either
		} else {
			l.standings[name] = handed
		}
	}, func(name string) {
		if l.standings[name] == handed {
			l.standings[name] = withdrawn
		}
	})
	l.takeCopies(c)
}

// byAnybody takes a step whose author the events do not show.
func (l *ledger) byAnybody(c change) {
	mark := func(name string) { l.standings[name] = either }
	c.each(mark, mark)
	l.takeCopies(c)
}

// takeCopies gives up on an error that a merge has doubled, since the model does not tell the two apart.
func (l *ledger) takeCopies(c change) {
	for name, count := range c.after {
		if count > 1 {
			l.standings[name] = either
		}
	}
}

var listedPlace = regexp.MustCompile(`(\w+\.py:\d+):\d+`)

// judge says what is wrong with the end of a turn, or "". wasSentBack says that it is the turn's second.
func (l *ledger) judge(p project, reply stopReply, wasSentBack bool) string {
	errors, counts := p.errors(), p.counts()
	for name := range l.returned {
		if counts[name] == 0 {
			delete(l.returned, name)
		}
	}
	for name := range counts {
		l.judged[name] = true
	}
	isSentBack := reply.Decision == "block"
	switch {
	case strings.Contains(reply.Reason+reply.Notice, "(may be old)"):
		return "an earlier state is out of reach"
	case reply.Notice != "" && !strings.Contains(reply.Notice, "may be somebody else's"):
		return "the review has a gap"
	case wasSentBack && isSentBack:
		return "it is sent back twice in a turn"
	case wasSentBack:
		return ""
	}
	listed := map[string]bool{}
	isUnsure := false
	for line := range strings.Lines(reply.Reason) {
		if !strings.HasPrefix(line, " ") {
			isUnsure = strings.Contains(line, "may be somebody else's")
		}
		for _, match := range listedPlace.FindAllStringSubmatch(line, -1) {
			name := errors[match[1]]
			if whose := l.standings[name]; !isUnsure && whose != own && whose != either {
				return fmt.Sprintf("it is blamed for %q at %s", name, match[1])
			}
			listed[name] = listed[name] || !isUnsure
		}
	}
	isDue, isAllowed := false, false
	for name := range counts {
		whose := l.standings[name]
		if whose == own && !listed[name] && (isSentBack || !l.returned[name]) && !strings.Contains(reply.Reason, "(showing") {
			return fmt.Sprintf("it is not sent back to %q", name)
		}
		isDue = isDue || whose == own && !l.returned[name]
		isAllowed = isAllowed || whose == either
	}
	if isSentBack && !isDue && !isAllowed {
		return "it is sent back to errors that it has returned to"
	}
	for name, isListed := range listed {
		l.returned[name] = l.returned[name] || isListed
	}
	return ""
}
