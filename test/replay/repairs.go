package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// This file measures whether an agent could make its next edit from a report alone. It takes the turns
// that put back a part of a commit and so cause a few errors, since the commit shows the real repair.

// mostErrors bounds those of a turn that is measured.
const mostErrors = 5

// playRepairs plays only the turns that cause a few errors, each from HEAD. It asks the check first.
func (r *replay) playRepairs(ctx context.Context, turns []turn, head state) error {
	for _, t := range turns {
		if err := r.reset(t.edits); err != nil {
			return err
		}
		trial, err := r.checkout.runCheck(ctx, r.options.check)
		if err != nil {
			return err
		}
		caused := len(newProblems(head.problems, trial.problems, t.edits))
		if caused == 0 || caused > mostErrors {
			continue
		}
		if err := r.reset(nil); err != nil {
			return err
		}
		if _, err := r.play(ctx, t, head); err != nil {
			return err
		}
	}
	return nil
}

// A need is what a report must show of a turn. Its zero value is for a turn that is not measured.
type need struct {
	// lines are the broken lines that the commit changes, or all if it changes none.
	lines []string
	// names has, for each error that mentions declarations which the turn has changed, the names of those.
	names [][]string
}

var (
	word = regexp.MustCompile(`[A-Za-z_$][\w$]*`)
	// declares matches a line of a diff that declares a name, at the top level or as a method.
	declares = regexp.MustCompile(`^[-+](?:(?:export |default |declare |abstract |async |pub )*` +
		`(?:func(?: \([^)]*\))?|function|def|fn|class|type|interface|struct|enum|const|var|let)|\s+(?:async |pub )*(?:def|fn)) +([\w$]+)`)
	// declarationLine matches the line of a report that shows a declaration, and repairLine any that is about a repair.
	declarationLine = regexp.MustCompile(`(?m)^(?:changed|added|removed): \S+ (.*)`)
	repairLine      = regexp.MustCompile(`(?m)^(?:(?:changed|added|removed): | +\| |  see ).*`)
)

// needOf must be called while the checkout is as the turn left it.
func (c *checkout) needOf(o outcome) (need, error) {
	isPutBack := o.turn.kind == halfDone.name || o.turn.kind == putBack.name
	isPlaceless := func(p problem) bool { return p.path == "" }
	if !isPutBack || len(o.fresh) == 0 || len(o.fresh) > mostErrors || slices.ContainsFunc(o.fresh, isPlaceless) {
		return need{}, nil
	}
	changedNames, lostNames, err := c.namesChangedBy(o.turn)
	if err != nil {
		return need{}, err
	}
	var n need
	var broken []string
	for _, p := range o.fresh {
		lines := strings.Split(c.read(p.path), "\n")
		line := strings.TrimSpace(lines[min(max(p.line, 1), len(lines))-1])
		broken = append(broken, line)
		diff, err := c.git("show", "--format=", "--unified=0", o.turn.commit, "--", ":(literal)"+p.path)
		if err != nil {
			return need{}, err
		}
		isThisLine := func(changed string) bool { return strings.TrimSpace(changed[1:]) == line }
		if slices.ContainsFunc(changedLines(diff), isThisLine) {
			n.lines = append(n.lines, line)
		}
		// A line that is itself the declaration shows it.
		own := declares.FindStringSubmatch("+" + lines[min(max(p.line, 1), len(lines))-1])
		names := slices.Concat(mentioned(changedNames, p.message+" "+line), mentioned(lostNames, p.message))
		names = slices.DeleteFunc(names, func(name string) bool { return own != nil && own[1] == name })
		if len(names) > 0 {
			n.names = append(n.names, names)
		}
	}
	if n.lines == nil {
		n.lines = broken
	}
	return n, nil
}

// namesChangedBy lists the names whose declaring line a turn has changed. lost are those that a file no longer has
// at all, and that start a line which is gone, as the name of a field does.
func (c *checkout) namesChangedBy(t turn) (changed, lost []string, err error) {
	for _, path := range t.paths() {
		diff, err := c.git("diff", "--unified=0", "HEAD", "--", ":(literal)"+path)
		if err != nil {
			return nil, nil, err
		}
		left := word.FindAllString(c.read(path), -1)
		for _, line := range changedLines(diff) {
			first := word.FindString(line)
			if match := declares.FindStringSubmatch(line); match != nil {
				changed = append(changed, match[1])
			} else if line[0] == '-' && !slices.Contains(left, first) {
				lost = append(lost, first)
			}
		}
	}
	return changed, lost, nil
}

// changedLines lists the lines of a diff that start with a plus or a minus, and name no file.
func changedLines(diff string) []string {
	return slices.DeleteFunc(strings.Split(diff, "\n"), func(line string) bool {
		isChange := strings.HasPrefix(line, "+") || strings.HasPrefix(line, "-")
		return !isChange || strings.HasPrefix(line, "+++ ") || strings.HasPrefix(line, "--- ")
	})
}

// mentioned lists those of some names that are words of a text.
func mentioned(names []string, text string) []string {
	return slices.DeleteFunc(word.FindAllString(text, -1), func(w string) bool { return !slices.Contains(names, w) })
}

// unmetBy lists what a text does not show.
func (n need) unmetBy(text string) []string {
	var shown, declarations, unmet []string
	for line := range strings.Lines(text) {
		if source, isSource := strings.CutPrefix(line, "  | "); isSource {
			shown = append(shown, strings.TrimSpace(source))
		}
	}
	for _, match := range declarationLine.FindAllStringSubmatch(text, -1) {
		declarations = append(declarations, match[1])
	}
	for _, line := range n.lines {
		isThisLine := func(source string) bool {
			part := strings.Trim(source, "…")
			return source == line || part != source && strings.Contains(line, part)
		}
		if line != "" && !slices.ContainsFunc(shown, isThisLine) {
			unmet = append(unmet, line)
		}
	}
	for _, names := range n.names {
		if len(mentioned(names, strings.Join(declarations, "\n"))) == 0 {
			unmet = append(unmet, "the declaration of "+names[0])
		}
	}
	return unmet
}

// unshown lists what the reports of a turn's tools lack.
func (o outcome) unshown() []string { return o.need.unmetBy(strings.Join(o.answer.reports, "\n")) }

// repairCounts say how many of the measured turns had reports that showed all.
type repairCounts struct {
	// byWrites is for the reports of a turn's tools, and byStop for what its end said.
	byWrites, byStop int
	// declared counts the turns that need a declaration shown.
	declared int
	// sizes has the bytes of each turn's longest report.
	sizes []int
}

func (c *repairCounts) add(o outcome) {
	if o.need.lines == nil {
		return
	}
	if o.unshown() == nil {
		c.byWrites++
	}
	if o.need.unmetBy(o.answer.text) == nil {
		c.byStop++
	}
	if o.need.names != nil {
		c.declared++
	}
	longest := 0
	for _, report := range o.answer.reports {
		longest = max(longest, len(report))
	}
	c.sizes = append(c.sizes, longest)
}

func (c repairCounts) String() string {
	if c.sizes == nil {
		return "Repairs: no turn was measured."
	}
	sorted := slices.Sorted(slices.Values(c.sizes))
	return fmt.Sprintf("Repairs: of %d turns, %d with a declaration, the writes showed all in %d and the stop in %d; median %d bytes of %v.",
		len(sorted), c.declared, c.byWrites, c.byStop, sorted[len(sorted)/2], sorted)
}
