package checkup

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/messages"
)

// This file has the findings about projects, and about the checkers that judge them.

// How much of a list is shown.
const (
	shownPlaces = 2
	shownNames  = 4
	shownTexts  = 2
)

// A remark is one thing that a server or a checker has to say of one project.
type remark struct {
	who, project string
	// text is what the project has, or else what is wrong with it.
	text  string
	names []string
	cure  string
}

func textOf(r remark) string { return r.text }

// subject names the servers or checkers of some remarks, and their projects.
func (w *writer) subject(remarks []remark) string {
	who := distinct(remarks, func(r remark) string { return r.who })
	projects := distinct(remarks, func(r remark) string { return r.project })
	// The shortest are the outermost, and keep the line short.
	slices.SortStableFunc(projects, func(a, b string) int { return len(a) - len(b) })
	return strings.Join(who, ", ") + " in " + w.some(projects, shownPlaces, ", ")
}

// sound gives one line to each server or checker. With all set, it has one for each text.
func (w *writer) sound(remarks []remark, before string) {
	key := func(r remark) string {
		if w.all {
			return r.who + "\n" + r.text
		}
		return r.who
	}
	for _, same := range groups(remarks, key) {
		texts := distinct(same, textOf)
		// What they all begin with, such as a version, is said once.
		first, _, _ := strings.Cut(texts[0], ", ")
		for i := 1; i < len(texts) && strings.HasPrefix(texts[i], first+", "); i++ {
			texts[i] = texts[i][len(first+", "):]
		}
		w.add(OK, w.subject(same), before+w.some(texts, shownTexts, "; "))
	}
}

func (w *writer) projects(projects []messages.Project) {
	var sound, lacks, caveats []remark
	for _, p := range projects {
		if p.Missing == nil && p.Environment != "" {
			// Projects that each have their own packages are alike.
			environment := strings.ReplaceAll(p.Environment, " "+p.Path+"/", " its ")
			sound = append(sound, remark{who: p.Server, project: p.Path, text: environment})
		}
		for _, missing := range p.Missing {
			lacks = append(lacks, remark{who: p.Server, project: p.Path, names: missing.Names, cure: missing.Cure})
		}
		for _, caveat := range p.Caveats {
			caveats = append(caveats, remark{who: p.Server, project: p.Path, cure: caveat})
		}
	}
	w.sound(sound, "")
	w.troubles(Missing, lacks)
	w.troubles(Note, caveats)
}

// splitCure parts a cure that ends in "`COMMAND` in FOLDER". Any other has no folder.
func splitCure(cure string) (action, folder string) {
	const joint = "` in "
	i := strings.LastIndex(cure, joint)
	if i < 0 || strings.ContainsAny(cure[i+len(joint):], "`;,") {
		return cure, ""
	}
	return cure[:i+len(joint)], cure[i+len(joint):]
}

// troubles gives one finding to each cure, whichever folders it is to be run in.
func (w *writer) troubles(status Status, remarks []remark) {
	key := func(r remark) string {
		action, _ := splitCure(r.cure)
		return r.text + "\n" + action
	}
	for _, same := range groups(remarks, key) {
		var names, lines []string
		for _, r := range same {
			names = append(names, r.names...)
			w.cures = append(w.cures, r.cure)
		}
		if same[0].text != "" {
			lines = append(lines, same[0].text)
		}
		if names != nil {
			slices.Sort(names)
			lines = append(lines, "lacks "+w.some(slices.Compact(names), shownNames, ", "))
		}
		action, _ := splitCure(same[0].cure)
		folders := distinct(same, func(r remark) string {
			_, folder := splitCure(r.cure)
			return folder
		})
		w.add(status, w.subject(same), append(lines, action+w.some(folders, shownPlaces, ", "))...)
	}
}

func (w *writer) checkers(planned []messages.PlannedVerdict, workspace string) {
	var sound, faults, notes []remark
	for _, p := range planned {
		about := remark{who: "checker " + p.Checker, project: p.Project}
		if p.Program != "" {
			r := about
			r.text = strings.TrimPrefix(p.Program, workspace+string(filepath.Separator))
			sound = append(sound, r)
		}
		for _, gap := range p.Gaps {
			r := about
			r.text, r.cure = gap.Text, gap.Cure
			if p.Program == "" && gap.Code == messages.GapUnresolved {
				r.text = "not set up" // the gap's own words are about a change
			}
			switch {
			case slices.Contains(w.cures, gap.Cure):
			// To keep the workspace's code from running is the operator's choice.
			case p.Program == "" && gap.Code != messages.GapWorkspaceCode:
				faults = append(faults, r)
			default:
				notes = append(notes, r)
			}
		}
	}
	w.sound(sound, "the verdict is from ")
	w.troubles(Missing, faults)
	w.troubles(Note, notes)
}
