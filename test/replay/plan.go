package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strings"
)

// This file plans the turns. Each starts at HEAD and does a small harm, or none. The plan depends on
// nothing but the seed and the history, so a turn's number repeats it.

// A turn is what the agent does between a prompt and its stop.
type turn struct {
	number int
	kind   string
	// commit is where the edits come from, if they come from one.
	commit string
	edits  []edit
	// tool is Write, Edit or Bash.
	tool string
}

func (t turn) String() string {
	const shown = 3
	var names []string
	for _, e := range t.edits[:min(len(t.edits), shown)] {
		names = append(names, e.String())
	}
	if len(t.edits) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(t.edits)-shown))
	}
	return fmt.Sprintf("%-9s %-5s %-10s %s", t.kind, t.tool, t.commit, strings.Join(names, ", "))
}

// paths lists the files that a turn touches.
func (t turn) paths() (paths []string) {
	for _, e := range t.edits {
		paths = append(paths, e.path)
		if e.movedFrom != "" {
			paths = append(paths, e.movedFrom)
		}
	}
	return paths
}

// chooseTool leaves to the shell what the other tools cannot do, or would do slowly.
func chooseTool(random *rand.Rand, edits []edit) string {
	const mostWrites = 4
	if len(edits) > mostWrites || slices.ContainsFunc(edits, edit.needsShell) {
		return "Bash"
	}
	return pick(random, []string{"Write", "Edit", "Bash"})
}

// pick returns the zero value if the list is empty.
func pick[T any](random *rand.Rand, list []T) (item T) {
	if len(list) == 0 {
		return item
	}
	return list[random.IntN(len(list))]
}

// A kind of turn has ways to propose one, of which the more real come first. A
// proposal with no edits has failed.
type kind struct {
	name string
	ways []func(*planner) turn
}

var (
	halfDone = kind{"half-done", []func(*planner) turn{(*planner).putBackWhatIsUsed, (*planner).putBackSome}}
	putBack  = kind{"put-back", []func(*planner) turn{(*planner).putBackSome}}
	// kinds is the order of turns, which repeats.
	kinds = []kind{
		halfDone,
		{"delete", []func(*planner) turn{(*planner).deleteSource}},
		putBack,
		halfDone,
		{"project", []func(*planner) turn{(*planner).putBackProjectFile, (*planner).dropProjectLine}},
		{"rename", []func(*planner) turn{(*planner).renameBack, (*planner).moveSource}},
		{"input", []func(*planner) turn{(*planner).changeInput}},
		putBack,
		{"create", []func(*planner) turn{(*planner).reviveSource, (*planner).copySource}},
		halfDone,
	}
)

const (
	// recentCommits is how far back changes are taken from.
	recentCommits = "--max-count=400"
	// attempts is how often each way is tried for one turn.
	attempts = 60
)

type planner struct {
	*checkout
	random  *rand.Rand
	commits []commit
	// These are files of HEAD.
	sources, projectFiles, inputs []string
}

func planTurns(c *checkout, o options) ([]turn, error) {
	pathspecs := strings.Fields(o.paths)
	files, err := c.files(pathspecs)
	if err != nil {
		return nil, err
	}
	p := planner{checkout: c, random: rand.New(rand.NewPCG(o.seed, 0)), inputs: c.inputsAmong(files)}
	p.commits, err = c.log(append([]string{recentCommits, "--no-merges", "--"}, pathspecs...)...)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		switch {
		case sourceName.MatchString(file):
			p.sources = append(p.sources, file)
		case projectName.MatchString(file):
			p.projectFiles = append(p.projectFiles, file)
		}
	}

	wanted := slices.DeleteFunc(slices.Clone(kinds), func(k kind) bool { return o.kind != "" && k.name != o.kind })
	if len(wanted) == 0 {
		return nil, fmt.Errorf("no turn is of the kind %q; test/replay/doc.go lists the kinds", o.kind)
	}
	var turns []turn
	for i := range o.turns {
		t, found := p.propose(wanted[i%len(wanted)], turns)
		if !found {
			t, found = p.propose(halfDone, turns)
		}
		if !found {
			return nil, fmt.Errorf("the history has changes for only %d turns", i)
		}
		t.number = i + 1
		t.tool = chooseTool(p.random, t.edits)
		turns = append(turns, t)
	}
	return turns, nil
}

// propose finds a turn of a kind that is not among the earlier ones.
func (p *planner) propose(k kind, earlier []turn) (turn, bool) {
	for _, way := range k.ways {
		for range attempts {
			t := way(p)
			t.kind = k.name
			isSame := func(other turn) bool { return t.commit == other.commit && slices.Equal(t.paths(), other.paths()) }
			if len(t.edits) > 0 && !slices.ContainsFunc(earlier, isSame) {
				return t, true
			}
		}
	}
	return turn{}, false
}

// changesOf lists the recent changes of one status to files whose name matches.
func changesOf(commits []commit, status byte, name *regexp.Regexp) (changes []change) {
	for _, c := range commits {
		for _, ch := range c.changes {
			if ch.status == status && name.MatchString(ch.path) {
				changes = append(changes, ch)
			}
		}
	}
	return changes
}

// undo puts back those of one commit's modifications that still can be.
func (p *planner) undo(changes ...change) (t turn) {
	for _, ch := range changes {
		if !p.tracked[ch.path] {
			continue
		}
		if e, err := p.putBack(ch); err == nil {
			t.commit = ch.commit
			t.edits = append(t.edits, e)
		}
	}
	return t
}

// shuffledCommit lists the modified source files of a commit that has at least so many.
func (p *planner) shuffledCommit(least int) []change {
	var all [][]change
	for _, c := range p.commits {
		changes := changesOf([]commit{c}, modified, sourceName)
		if len(changes) >= least {
			all = append(all, changes)
		}
	}
	changes := pick(p.random, all)
	p.random.Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
	return changes
}

// putBackSome puts back up to three files of a commit. Most such turns are sound.
func (p *planner) putBackSome() turn {
	changes := p.shuffledCommit(1)
	count := min(1+p.random.IntN(3), len(changes))
	return p.undo(changes[:count]...)
}

var identifier = regexp.MustCompile(`[A-Za-z_]\w{5,}`)

// putBackWhatIsUsed puts back a file that thereby loses a name which another file
// of the commit has. Such turns often break something.
func (p *planner) putBackWhatIsUsed() turn {
	changes := p.shuffledCommit(2)
	if len(changes) == 0 || testName.MatchString(changes[0].path) {
		return turn{}
	}
	t := p.undo(changes[0])
	if len(t.edits) == 0 {
		return turn{}
	}
	earlier := string(t.edits[0].text)
	for _, name := range identifier.FindAllString(p.read(changes[0].path), -1) {
		// A name with no capital or underscore is more likely a word of a comment.
		isWord := strings.ToLower(name) == name && !strings.Contains(name, "_")
		if isWord || strings.Contains(earlier, name) {
			continue
		}
		if slices.ContainsFunc(changes[1:], func(other change) bool { return strings.Contains(p.read(other.path), name) }) {
			return t
		}
	}
	return turn{}
}

// recentSource picks a source file that a recent commit added or modified. It passes
// over tests, on which little depends.
func (p *planner) recentSource() (change, bool) {
	status := pick(p.random, []byte{added, modified})
	ch := pick(p.random, changesOf(p.commits, status, sourceName))
	return ch, p.tracked[ch.path] && !testName.MatchString(ch.path)
}

func (p *planner) deleteSource() turn {
	ch, found := p.recentSource()
	if !found {
		return turn{}
	}
	return turn{commit: ch.commit, edits: []edit{{path: ch.path, deleted: true}}}
}

// reviveSource brings back a file that a commit deleted from a folder that is still there.
func (p *planner) reviveSource() turn {
	ch := pick(p.random, changesOf(p.commits, deleted, sourceName))
	if ch.path == "" || p.exists(ch.path) || !p.exists(path.Dir(ch.path)) {
		return turn{}
	}
	e, err := p.editFor(ch.reversed())
	if err != nil {
		return turn{}
	}
	return turn{commit: ch.commit, edits: []edit{e}}
}

func (p *planner) copySource() turn {
	ch, found := p.recentSource()
	if !found || p.exists(otherName(ch.path)) {
		return turn{}
	}
	return turn{edits: []edit{{path: otherName(ch.path), text: []byte(p.read(ch.path))}}}
}

func otherName(file string) string { return path.Join(path.Dir(file), "new_"+path.Base(file)) }

func (p *planner) move(from, to string) turn {
	if !p.tracked[from] || p.exists(to) {
		return turn{}
	}
	return turn{edits: []edit{{path: to, movedFrom: from}}}
}

// renameBack gives a file the name that it had before a commit.
func (p *planner) renameBack() turn {
	ch := pick(p.random, changesOf(p.commits, renamed, sourceName))
	if testName.MatchString(ch.path) {
		return turn{}
	}
	t := p.move(ch.path, ch.oldPath)
	t.commit = ch.commit
	return t
}

// moveSource renames a file in its folder, or moves it to that of another.
func (p *planner) moveSource() turn {
	ch, found := p.recentSource()
	if !found {
		return turn{}
	}
	elsewhere := path.Join(path.Dir(pick(p.random, p.sources)), path.Base(ch.path))
	return p.move(ch.path, pick(p.random, []string{otherName(ch.path), elsewhere}))
}

// putBackFile takes one of the last modifications out of a file, however old they are.
func (p *planner) putBackFile(file string) turn {
	if file == "" {
		return turn{}
	}
	commits, err := p.log("--max-count=8", "--no-merges", "--diff-filter=M", "--", ":(literal)"+file)
	if err != nil {
		return turn{}
	}
	return p.undo(pick(p.random, commits).changes...)
}

func (p *planner) putBackProjectFile() turn { return p.putBackFile(pick(p.random, p.projectFiles)) }

func (p *planner) dropProjectLine() turn {
	file := pick(p.random, p.projectFiles)
	lines := slices.Collect(strings.Lines(p.read(file)))
	if len(lines) == 0 {
		return turn{}
	}
	i := p.random.IntN(len(lines))
	text := strings.Join(slices.Delete(lines, i, i+1), "")
	return turn{edits: []edit{{path: file, text: []byte(text)}}}
}

// changeInput deletes, renames or puts back a header or a file of data.
func (p *planner) changeInput() turn {
	// The type is picked first, so that hundreds of fonts do not crowd out one JSON file.
	byType := map[string][]string{}
	for _, input := range p.inputs {
		byType[path.Ext(input)] = append(byType[path.Ext(input)], input)
	}
	extension := pick(p.random, slices.Sorted(maps.Keys(byType)))
	file := pick(p.random, byType[extension])
	if file == "" {
		return turn{}
	}
	switch p.random.IntN(4) {
	case 0:
		return turn{edits: []edit{{path: file, deleted: true}}}
	case 1:
		return p.move(file, otherName(file))
	}
	return p.putBackFile(file)
}
