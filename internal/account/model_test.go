package account

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// This file is the model that the account is held against. It has four files, each with lines
// that the session switches on and off, and lines that others do. The session also creates,
// deletes and renames the files. So the model knows the baseline with no diff and no server:
// it has the files where they began, the session's lines as they began, and the others' as they are.

var modelFiles = []string{"a", "b", "c", "d"}

// pathsOf lists the paths that a file may have.
func pathsOf(file string) []string { return []string{file, file + "1", file + "2"} }

// linesOf lists the lines that a file may have: the session's, then the others'.
func linesOf(file string) (ours, theirs []string) {
	ours = []string{"def " + file, "bad " + file, "warn " + file, "garble " + file}
	theirs = []string{"def other-" + file, "bad other-" + file}
	for _, name := range modelFiles {
		ours = append(ours, "use "+name+" in "+file, "use other-"+name+" in "+file)
		theirs = append(theirs, "use "+name+" by others in "+file)
	}
	return ours, theirs
}

// A state is what the session can change.
type state struct {
	// on are the lines that are there.
	on map[string]bool
	// paths says where each file is. One that does not exist has no entry.
	paths map[string]string
}

type model struct {
	*Account
	now, began state
	// disk is the world of now.
	disk  world
	calls []modelCall

	// trace and check have been handed out. Their answers, once there, are on their way.
	trace  *Trace
	reach  *Reach
	check  *Check
	answer *Answer

	// These are about the problems that are there, seen or hidden, by message. may has
	// those that the baseline has lacked at some time since they came, and must those
	// that a write of the session's brought, and the baseline has lacked ever since.
	may, must map[string]bool
	// listed has those that a report has listed since they last came, and everListed all that one has.
	listed, everListed map[string]bool
	// answered has the checks whose answers nothing has outdated.
	answered map[string]bool
}

type modelCall struct {
	*Call
	paths []string
}

func newModel(t *rapid.T) *model {
	m := &model{
		Account: newAccount(rapid.IntRange(1, 4).Draw(t, "batch"), 1<<20),
		now:     state{on: map[string]bool{}, paths: map[string]string{}},
		may:     map[string]bool{}, must: map[string]bool{},
		listed: map[string]bool{}, everListed: map[string]bool{}, answered: map[string]bool{},
	}
	if rapid.Bool().Draw(t, "is large") {
		m.servers[0].MaxWholeProject = 0
	}
	for _, file := range modelFiles {
		if file != "d" {
			m.now.paths[file] = file
		}
		ours, theirs := linesOf(file)
		lines := slices.Concat(ours, theirs)
		for i, isOn := range rapid.SliceOfN(rapid.Bool(), len(lines), len(lines)).Draw(t, "lines") {
			m.now.on[lines[i]] = isOn && !strings.HasPrefix(lines[i], "garble")
		}
	}
	m.began = state{on: maps.Clone(m.now.on), paths: maps.Clone(m.now.paths)}
	m.disk = m.world(m.now)
	t.Logf("the world is %q", m.disk)
	return m
}

// world lays out the files of one of the session's states, with the others' lines as they are now.
func (m *model) world(session state) world {
	w := world{}
	for file, path := range session.paths {
		ours, theirs := linesOf(file)
		var text strings.Builder
		for _, line := range ours {
			if session.on[line] {
				text.WriteString(line + "\n")
			}
		}
		fmt.Fprintf(&text, "- %[1]s\n-- %[1]s\n--- %[1]s\n", file)
		for _, line := range theirs {
			if m.now.on[line] {
				text.WriteString(line + "\n")
			}
		}
		w[path] = text.String()
	}
	return w
}

// changed works out what a change to the state means for each problem.
func (m *model) changed(isOwn bool) {
	before := m.disk.all(true)
	m.disk = m.world(m.now)
	now, baseline := m.disk.all(true), m.world(m.began).all(false)
	for _, set := range []map[string]bool{m.may, m.must, m.listed} {
		maps.DeleteFunc(set, func(problem string, _ bool) bool { return !now[problem] })
	}
	for problem := range now {
		m.may[problem] = m.may[problem] || !baseline[problem]
		m.must[problem] = !baseline[problem] && (m.must[problem] || isOwn && !before[problem])
	}
	clear(m.answered)
}

// write makes a batch of writes, and reports them.
func (m *model) write(t *rapid.T) []string {
	var paths []string
	for _, file := range rapid.SliceOfNDistinct(rapid.SampledFrom(modelFiles), 1, 4, rapid.ID).Draw(t, "files") {
		paths = append(paths, m.changeFile(t, file)...)
	}
	for _, path := range paths {
		m.Expect(path, m.disk.text(path))
	}
	m.changed(true)
	var writes []Write
	for _, path := range paths {
		writes = append(writes, Write{Path: path, Text: m.disk.text(path)})
	}
	m.Wrote(writes)
	return paths
}

// changeFile edits, creates, deletes or renames a file, and returns the paths that this writes.
func (m *model) changeFile(t *rapid.T, file string) []string {
	old, exists := m.now.paths[file]
	drawPath := func() string {
		others := slices.DeleteFunc(pathsOf(file), func(path string) bool { return path == old })
		m.now.paths[file] = rapid.SampledFrom(others).Draw(t, "path")
		return m.now.paths[file]
	}
	edit := func() {
		ours, _ := linesOf(file)
		line := rapid.SampledFrom(slices.Concat(ours[:4], ours)).Draw(t, "line")
		m.now.on[line] = !m.now.on[line]
	}
	if !exists {
		return []string{drawPath()}
	}
	switch rapid.SampledFrom([]string{"edit", "edit", "edit", "delete", "rename", "rename and edit"}).Draw(t, "change") {
	case "delete":
		delete(m.now.paths, file)
		return []string{old}
	case "rename":
		return []string{old, drawPath()}
	case "rename and edit":
		edit()
		return []string{drawPath(), old}
	}
	edit()
	return []string{old}
}

// writeAsAnother edits a file that is where it began. One that the session has put
// somewhere is all its own, so the lines of others could not be told apart there.
func (m *model) writeAsAnother(t *rapid.T) {
	file := rapid.SampledFrom(modelFiles).Draw(t, "file")
	path, exists := m.now.paths[file]
	if !exists || path != m.began.paths[file] {
		t.Skip()
	}
	_, theirs := linesOf(file)
	line := rapid.SampledFrom(theirs).Draw(t, "line")
	m.now.on[line] = !m.now.on[line]
	m.changed(false)
	switch rapid.SampledFrom([]string{"reported", "rescanned", "unwatched"}).Draw(t, "how") {
	case "reported":
		m.ForeignWrite(Write{Path: path, Text: m.disk.text(path)})
	case "rescanned":
		m.Foreign(path)
	default:
		m.Anything()
	}
}

// writeSame reports a write that changes nothing.
func (m *model) writeSame(t *rapid.T) {
	path, exists := m.now.paths[rapid.SampledFrom(modelFiles).Draw(t, "file")]
	if !exists {
		t.Skip()
	}
	m.Expect(path, m.disk.text(path))
	m.Wrote([]Write{{Path: path, Text: m.disk.text(path)}})
	clear(m.answered)
}
