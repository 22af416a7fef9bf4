// Package checkup words an examination for doctor, so that it fits on a screen.
//
// All of which there is the same to say shares a finding: servers, projects, checkers. It is pure.
package checkup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/probe"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/messages"
)

// A Status is the word that a finding starts with.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Note    Status = "note"
	Missing Status = "missing"
	Failed  Status = "failed"
)

// IsFault reports whether doctor is to exit with 1.
func (s Status) IsFault() bool { return s == Missing || s == Failed }

// A Finding is one entry of the list. Its text may have several lines.
type Finding struct {
	Status        Status
	Subject, Text string
}

// maxLines leaves room, on a screen of 24, for the lines that doctor prints first.
const maxLines = 20

// Findings lists what an examination has found. With all set, no list is cut short.
func Findings(e probe.Examination, all bool) []Finding {
	w := &writer{all: all}
	w.servers(e.Trials)
	if e.Unneeded != nil {
		w.add(OK, "not needed here", strings.Join(e.Unneeded, ", "))
	}
	w.failure("projects", e.ProjectsErr)
	w.projects(e.Projects)
	w.failure("checkers", e.CheckersErr)
	w.checkers(e.Checkers, e.Workspace)
	w.unserved(e)
	if !all {
		w.fit()
	}
	return w.list
}

type writer struct {
	all  bool
	list []Finding
	// isCut says that a list was shortened. cures are those that have been given.
	isCut bool
	cures []string
}

func (w *writer) add(status Status, subject string, lines ...string) {
	w.list = append(w.list, Finding{status, subject, strings.Join(lines, "\n")})
}

// failure leaves out a cause that an earlier finding has given.
func (w *writer) failure(subject string, err error) {
	if err == nil {
		return
	}
	text := service.Coded(err).Message
	if !slices.ContainsFunc(w.list, func(f Finding) bool { return f.Status == Failed && strings.Contains(f.Text, text) }) {
		w.add(Failed, subject, text)
	}
}

func (w *writer) servers(trials []probe.Trial) {
	for _, same := range groups(trials, outcome) {
		status := OK
		if same[0].Err != nil {
			status = Failed
		}
		names := distinct(same, func(t probe.Trial) string { return t.Server })
		w.add(status, strings.Join(names, ", "), outcome(same[0]))
	}
}

func outcome(t probe.Trial) string {
	if t.Err != nil {
		return strings.TrimPrefix(service.Coded(t.Err).Message, t.Server+": ")
	}
	text := "starts"
	if t.Languages != nil {
		text += ", and finds the standard library of " + strings.Join(t.Languages, " and ")
	}
	return strings.TrimSpace(text + "\n" + t.Proof)
}

// shownServers bounds the servers that are suggested.
const shownServers = 2

// unserved says what a server would add. To have none is no fault.
func (w *writer) unserved(e probe.Examination) {
	const gain = "a server adds the lsp tool (definitions, references, outlines) and quick reports of writes"
	if e.Unserved == nil {
		if e.HasNoServer {
			w.add(Note, "no server", gain, "in a project's folder, lspfleet doctor says which to install")
		}
		return
	}
	var extensions []string
	lines := []string{gain}
	for i, preset := range e.Unserved {
		extensions = append(extensions, "."+preset.Extensions[0])
		if i >= shownServers && !w.all {
			w.isCut = true
			continue
		}
		now := "not checked now"
		if slices.ContainsFunc(e.Checkers, func(v messages.PlannedVerdict) bool { return slices.Contains(preset.Checkers, v.Checker) }) {
			now = "left to the checker now"
		}
		lines = append(lines, fmt.Sprintf("%s, %s: run `%s`, for the preset %q", extensions[i], now, preset.Install, preset.Name))
	}
	w.add(Note, "no server for "+w.some(extensions, shownNames, ", "), append(lines, "then lspfleet init adds it to the configuration")...)
}

// fit leaves out the last findings that matter least, until the rest fit. Every failure stays,
// and so does the first of each status, so that a list with a fault still shows one.
func (w *writer) fit() {
	left := 0
	for _, status := range []Status{OK, Note, Missing} {
		first := slices.IndexFunc(w.list, func(f Finding) bool { return f.Status == status })
		for i := len(w.list) - 1; i > first && w.lines() >= maxLines; i-- {
			if w.list[i].Status == status {
				w.list = slices.Delete(w.list, i, i+1)
				left++
			}
		}
	}
	if left > 0 {
		w.add(Note, fmt.Sprintf("%d more", left), "lspfleet doctor --all lists everything")
	} else if w.isCut {
		w.add(Note, "some lists are cut", "lspfleet doctor --all lists everything")
	}
}

func (w *writer) lines() (count int) {
	for _, f := range w.list {
		count += 1 + strings.Count(f.Text, "\n")
	}
	return count
}

// some joins the first few of a list, and counts the rest.
func (w *writer) some(items []string, shown int, separator string) string {
	if w.all || len(items) <= shown {
		return strings.Join(items, separator)
	}
	w.isCut = true
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], separator), len(items)-shown)
}

// groups gathers the items that have the same key, in the order of their first.
func groups[T any](items []T, key func(T) string) (all [][]T) {
	for _, k := range distinct(items, key) {
		all = append(all, slices.DeleteFunc(slices.Clone(items), func(item T) bool { return key(item) != k }))
	}
	return all
}

// distinct lists the values that are not empty, once each, in the order of their first.
func distinct[T any](items []T, value func(T) string) (values []string) {
	for _, item := range items {
		if v := value(item); v != "" && !slices.Contains(values, v) {
			values = append(values, v)
		}
	}
	return values
}
