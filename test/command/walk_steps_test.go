//go:build linux

package command_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/test/kit"
)

// This file has what the actors of a walk can do to the workspace.

// An act is one edit, or one use of Git.
type act struct {
	name string
	run  func()
	// file is set for one that a write tool could make.
	file   string
	isMove bool
}

func pick[T any](w *walk, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w *walk) serial() int {
	w.serials++
	return w.serials
}

func (w *walk) project(dir string) project {
	p := project{}
	paths, _ := filepath.Glob(filepath.Join(dir, "*.py"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		kit.Check(w, err)
		p[filepath.Base(path)] = string(text)
	}
	return p
}

// edit chooses an edit of the project in a folder.
func (w *walk) edit(dir string) act {
	p := w.project(dir)
	files := slices.DeleteFunc(slices.Sorted(maps.Keys(p)), func(path string) bool { return path == "lib.py" || path == "use.py" })
	write := func(name, path, text string) act {
		return act{name: name + " in " + path, file: path, run: func() { kit.Write(w, dir, path, text) }}
	}
	fault := fmt.Sprintf("print(missing_%d)", w.serial())
	fresh := fmt.Sprintf("n%d.py", w.serial())
	if len(files) == 0 {
		return write("create", fresh, "import lib\n")
	}
	file, other := pick(w, files...), pick(w, files...)
	function := fmt.Sprint("f", w.random.IntN(functions))
	declaration := regexp.MustCompile(`def ` + function + `\(.*\)`)
	rest, line := w.withoutLine(p[file])
	switch w.random.IntN(12) {
	case 0, 1, 2:
		return write(fault, file, w.withLine(p[file], fault))
	case 3:
		use := fmt.Sprintf("lib.%s(%d)", function, 100+w.serial())
		return write(use, file, w.withLine(p[file], use))
	case 4:
		broken := fmt.Sprintf("def %s(a: int, need_%d: int)", function, w.serial())
		return write(broken, "lib.py", declaration.ReplaceAllString(p["lib.py"], broken))
	case 5:
		return write("restore "+function, "lib.py", declaration.ReplaceAllString(p["lib.py"], "def "+function+"(a: int)"))
	case 6:
		return write("remove "+line, file, rest)
	case 7:
		return write("create "+fault, fresh, "import lib\n"+pick(w, fault, "# sound")+"\n")
	case 8:
		return act{name: "delete " + file, run: func() { kit.Check(w, os.Remove(filepath.Join(dir, file))) }}
	case 9:
		return act{name: "rename " + file + " to " + fresh, run: func() {
			kit.Check(w, os.Rename(filepath.Join(dir, file), filepath.Join(dir, fresh)))
		}}
	}
	if other == file || line == "" {
		return write("comment", file, w.withLine(p[file], fmt.Sprint("# ", w.serial())))
	}
	moved := w.withLine(p[other], line)
	return act{name: "move " + line + " from " + file + " to " + other, run: func() {
		kit.Write(w, dir, file, rest)
		kit.Write(w, dir, other, moved)
	}}
}

// withLine adds a line anywhere below the first.
func (w *walk) withLine(text, line string) string {
	lines := strings.SplitAfter(text, "\n")
	return strings.Join(slices.Insert(lines, 1+w.random.IntN(len(lines)-1), line+"\n"), "")
}

// withoutLine takes out a line of code, if there is one.
func (w *walk) withoutLine(text string) (rest, line string) {
	lines := strings.SplitAfter(text, "\n")
	for _, i := range w.random.Perm(len(lines)) {
		if line := strings.TrimSpace(lines[i]); call.MatchString(line) || undefined.MatchString(line) {
			return strings.Join(slices.Delete(lines, i, i+1), ""), line
		}
	}
	return text, ""
}

// git runs a script as an actor, whose commits bear its name. Any command may be refused.
func (w *walk) git(actor, dir, script string) string {
	address := "user@example.com"
	if actor == upstream {
		address = "upstream@example.com"
	}
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env = dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.home, "GIT_CONFIG_NOSYSTEM=1", "GIT_EDITOR=true",
		"GIT_AUTHOR_NAME=" + actor, "GIT_AUTHOR_EMAIL=" + address, "GIT_COMMITTER_NAME=" + actor, "GIT_COMMITTER_EMAIL=" + address,
	}
	out, _ := cmd.Output()
	return string(out)
}

const upstream = "upstream"

// gitAct chooses a use of Git. One that stops at a conflict takes a side, may add a fault, and goes on.
func (w *walk) gitAct(actor string) act {
	branch := pick(w, "main", "one", "two")
	// Two commits with one message and one tree in one second would be one commit.
	commit := fmt.Sprintf("git add -A; git commit -qm c%d", w.serial())
	script := func(isMove bool, text string) act {
		return act{name: text, isMove: isMove, run: func() { w.git(actor, w.workspace, text) }}
	}
	resolving := func(isMove bool, verb, text string) act {
		side, fault := pick(w, "--ours", "--theirs"), pick(w, "", fmt.Sprintf("print(missing_%d)", w.serial()))
		resolve := `for i in 1 2 3 4 5 6; do
  conflicts=$(git diff --name-only --diff-filter=U); [ "$conflicts" ] || break
  for f in $conflicts; do git checkout ` + side + ` $f || git rm -f $f; done
  [ $i = 1 ] && [ -e $f ] && echo '` + fault + `' >>$f
  git add -A; git VERB --continue || git VERB --skip
done; git VERB --abort`
		full := text + " || { " + strings.ReplaceAll(resolve, "VERB", verb) + "; }"
		return act{name: text + " (" + side + " " + fault + ")", isMove: isMove, run: func() { w.git(actor, w.workspace, full) }}
	}
	switch w.random.IntN(14) {
	case 0, 1, 2:
		return script(false, commit)
	case 3:
		return script(false, commit+" --amend")
	case 4:
		return script(true, fmt.Sprintf("git stash -q %s -m s%d", pick(w, "", "-u"), w.serial()))
	case 5:
		return script(true, `git stash pop || { [ "$(git diff --name-only --diff-filter=U)" ] && git reset --hard; }`)
	case 6, 7:
		return script(true, "git checkout "+branch)
	case 8:
		return resolving(true, "merge", "git merge --no-edit "+branch)
	case 9:
		return resolving(true, "rebase", "git rebase "+branch)
	case 10:
		return resolving(false, "cherry-pick", "git cherry-pick "+branch)
	case 11:
		return resolving(false, "revert", "git rev-parse HEAD~1 && git revert --no-edit HEAD")
	case 12:
		return script(true, "git reset "+pick(w, "--hard", "--hard HEAD~1", "--soft HEAD~1"))
	}
	theirs := w.edit(w.remote)
	theirs.run()
	w.git(upstream, w.remote, commit)
	how := pick(w, "merge", "rebase")
	pull := resolving(true, how, "git pull --no-edit --rebase="+fmt.Sprint(how == "rebase")+" "+w.remote+" main")
	pull.name += ", which has " + theirs.name
	return pull
}

// foreignCommits lists those that HEAD stands on, and that an actor did not make.
func (w *walk) foreignCommits(actor string) (commits []string) {
	graph := map[string][]string{}
	var head string
	for line := range strings.Lines(w.git(actor, w.workspace, "git log --format='%H %cn %P' --topo-order")) {
		fields := strings.Fields(line)
		graph[fields[0]] = fields[1:]
		head = cmp.Or(head, fields[0])
	}
	var visit func(commit string)
	visit = func(commit string) {
		if graph[commit][0] != actor {
			commits = append(commits, commit)
			return
		}
		for _, parent := range graph[commit][1:] {
			visit(parent)
		}
	}
	visit(head)
	return commits
}

// foreignStash has the trees of the top stash as one entry, if another actor made that.
func (w *walk) foreignStash(actor string) []string {
	maker, commits, _ := strings.Cut(strings.TrimSpace(w.git(actor, w.workspace, "git log -1 --format='%cn %H %P' stash --")), " ")
	ids := strings.Fields(commits)
	if maker == actor || len(ids) == 0 {
		return nil
	}
	return []string{strings.Join(append(ids[:1], ids[min(3, len(ids)):]...), " ")}
}

// errorsIn counts the errors of the files of one or more trees.
func (w *walk) errorsIn(trees string) map[string]int {
	if w.stored[trees] == nil {
		p := project{}
		for line := range strings.Lines(w.git("", w.workspace, "git grep -e '' "+trees+" -- '*.py'")) {
			parts := strings.SplitN(line, ":", 3)
			p[parts[1]] += parts[2]
		}
		w.stored[trees] = p.counts()
	}
	return w.stored[trees]
}
