//go:build linux

package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type repo struct {
	*testing.T
	Source
	registry Registry
}

// start makes a.go and d/b.go, and a branch that changes the one and adds c.go.
const start = `
git init -q -b main $FORMAT
echo a1 >a.go; mkdir d; echo b1 >d/b.go; echo built/ >.gitignore
git add .; git commit -qm one
git checkout -qb other; echo a2 >a.go; echo c2 >c.go; git add .; git commit -qm two; git checkout -q main
`

func newRepo(t *testing.T, script string) *repo {
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	r := &repo{T: t, Source: Source{Root: root, MaxEntries: 1000, MaxFileBytes: 100}}
	r.run(script)
	return r
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *repo) run(script string) string {
	r.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = r.Root, []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com",
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v: %s", script, err, out)
	}
	return string(out)
}

func isGo(path string) bool { return strings.HasSuffix(path, ".go") }

// describe lists changes as "path=earlier text", with "+" for a new file and "?" for
// an unknown text.
func describe(changes []Change) string {
	var words []string
	for _, c := range changes {
		switch {
		case !c.Known:
			words = append(words, c.Path+"=?")
		case c.Before == nil:
			words = append(words, c.Path+"=+")
		default:
			words = append(words, c.Path+"="+strings.TrimSuffix(string(c.Before), "\n"))
		}
	}
	return strings.Join(words, " ")
}

func (r *repo) end(w *Watch, want string) {
	r.Helper()
	changes, err := w.End(r.Context(), isGo)
	if got := describe(changes.Written); got != want || err != nil {
		r.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

func (r *repo) command(w *Watch, script, want string) {
	r.Helper()
	check(r.T, w.Begin(r.Context()))
	r.run(script)
	r.end(w, want)
}

func TestWhatACommandAnswersFor(t *testing.T) {
	for name, c := range map[string]struct{ before, command, want string }{
		"nothing":                 {"echo mine >a.go", "git status; touch a.go d/b.go", ""},
		"an edit":                 {"", "sed -i s/1/3/ d/b.go", "d/b.go=b1"},
		"the same size and time":  {"touch -d 2020-01-01 a.go; git status", "echo a3 >a.go; touch -d 2020-01-01 a.go", "a.go=a1"},
		"after another's edit":    {"echo mine >a.go; echo new >n.go; : >e.go", "echo 3 | tee a.go n.go e.go", "a.go=mine e.go= n.go=new"},
		"a staged text":           {"echo staged >a.go; git add a.go", "echo 3 >a.go", "a.go=staged"},
		"create, delete, move":    {"", "rm a.go; mv d e; mkdir -p f/g; echo >f/g/h.go", "a.go=a1 d/b.go=b1 e/b.go=+ f/g/h.go=+"},
		"a folder becomes a file": {"", "rm -r d; echo >d", "d=+ d/b.go=b1"},
		"not the workspace's":     {"", "mkdir built; echo >built/x.go; echo >.env; mkfifo p.go; ln -s a.go l.go; git worktree add -q tree other", ""},
		"newly ignored":           {"echo n >n.go", "echo n.go >>.gitignore", ".gitignore=built/"},
		"too large to keep":       {"seq 100 >n.go", "echo 3 >n.go", "n.go=?"},
		"CRLF in the checkout":    {"git config core.autocrlf true; rm a.go; git checkout a.go", "echo 3 >a.go", "a.go=a1\r"},
		"no repository":           {"rm -rf .git", "echo 3 >a.go", "a.go=a1"},
		"no commit":               {"rm -rf .git; git init -q", "echo 3 >a.go", "a.go=a1"},

		"checkout":                 {"", "git checkout -q other", ""},
		"checkout, with dirt":      {"echo mine >d/b.go", "git checkout -q other", ""},
		"pull":                     {"echo b2 >d/b.go; git commit -qam three", "git pull -q --no-rebase --no-edit . other", ""},
		"pull with rebase":         {"echo b2 >d/b.go; git commit -qam three", "git pull -q --rebase . other", ""},
		"stash":                    {"echo mine >a.go; echo >n.go", "git stash -q", ""},
		"restoring everything":     {"echo mine >a.go", "git checkout .", ""},
		"restoring a part":         {"echo mine | tee a.go d/b.go", "git checkout a.go", "a.go=mine"},
		"stash pop":                {"echo mine >a.go; git stash -q", "git stash pop", "a.go=a1"},
		"edit and commit":          {"", "echo 3 >a.go; git commit -qam three", "a.go=a1"},
		"the same, with no log":    {"rm -r .git/logs; git config core.logAllRefUpdates false", "echo 3 >a.go; git commit -qam three", "a.go=a1"},
		"edit, commit and pull":    {"", "echo 3 >d/b.go; git commit -qam three; git pull -q --rebase . other", "d/b.go=b1"},
		"checkout and edit":        {"", "git checkout -q other; echo 3 >a.go", "a.go=a2"},
		"checkout, edit, commit":   {"", "git checkout -q other; echo 3 >a.go; git commit -qam three", "a.go=a2"},
		"a branch and a deletion":  {"echo n >n.go", "git checkout -qb third; rm n.go", "n.go=n"},
		"a merge with a conflict":  {"echo a3 >a.go; git commit -qam three", "! git merge other", "a.go=a3"},
		"a merge that is given up": {"echo a3 >a.go; git commit -qam three; ! git merge other", "git merge --abort", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, start+c.before)
			w := r.registry.Watch(r.Source)
			r.command(w, c.command, c.want)
			r.command(w, "true", "")
		})
	}
}

func TestTextsThatGitHasAreNotKept(t *testing.T) {
	for _, script := range []string{start, "FORMAT=--object-format=sha256" + start, start + "touch a.go; printf 'b1\\r\\n' >d/b.go", start + "sleep 0.05; git add -A; git read-tree HEAD; git status"} {
		r := newRepo(t, script+"\necho new >n.go")
		now, err := newRecorder(r.Source).take(t.Context())
		check(t, err)
		if kept := now.top.kept(); kept != len("new\n") {
			t.Errorf("%s: kept %d bytes", script, kept)
		}
	}
}

func TestARootBelowTheTopOfItsRepository(t *testing.T) {
	r := newRepo(t, start)
	r.Root = filepath.Join(r.Root, "d")
	r.command(r.registry.Watch(r.Source), "echo 3 | tee b.go ../a.go", "b.go=b1")
	changes, err := Since(t.Context(), r.Source, "other")
	if got := describe(changes); got != "b.go=b1" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOtherPeoplesChanges(t *testing.T) {
	r := newRepo(t, start)
	w, other := r.registry.Watch(r.Source), r.registry.Watch(r.Source)
	report := func(script, path string) { r.run(script); r.registry.Reported(r.abs(path)) }
	r.command(w, "true", "")
	r.run("echo user >a.go")
	r.command(w, "echo >n.go", "n.go=+")

	check(t, w.Begin(t.Context()))
	report("echo written >a.go", "a.go")
	report("rm n.go", "n.go")
	report("echo written >d/b.go", "d/b.go")
	r.run("echo command >d/b.go")
	r.end(w, "d/b.go=written")

	// Commands side by side: a change goes to one of a session's, and to every session.
	check(t, cmp.Or(w.Begin(t.Context()), other.Begin(t.Context())))
	r.run("echo first >a.go")
	r.command(w, "true", "a.go=written")
	r.end(w, "")
	r.end(other, "a.go=written")

	// A command that never ends does not make the user's later edits the session's.
	check(t, w.Begin(t.Context()))
	r.run("echo user >a.go")
	w.Reset()
	r.command(w, "true", "")
	runtime.KeepAlive(other)
}

func TestNothingIsLostToAFailure(t *testing.T) {
	r := newRepo(t, start)
	r.end(r.registry.Watch(r.Source), "")
	r.run("echo 3 >a.go")
	w := r.registry.Watch(r.Source)
	if _, err := w.End(t.Context(), isGo); !errors.Is(err, ErrNoStart) {
		t.Errorf("with no start, in a changed workspace: %v", err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	check(t, w.Begin(t.Context()))
	r.run("echo 4 >a.go")
	if _, err := w.End(ended, isGo); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	r.command(w, "true", "a.go=3")

	r.MaxEntries = 2
	if err := r.registry.Watch(r.Source).Begin(t.Context()); !strings.Contains(fmt.Sprint(err), "max_workspace_entries") {
		t.Errorf("too many files: %v", err)
	}
}

func TestSince(t *testing.T) {
	r := newRepo(t, start+`git checkout -q other; git mv d/b.go d/moved.go; echo >new.go; mkdir built; echo | tee built/x.go built/forced.go; git add -f built/forced.go; touch .gitignore`)
	changes, err := Since(t.Context(), r.Source, "main")
	if got := describe(changes); got != "a.go=a1 built/forced.go=+ c.go=+ d/b.go=b1 d/moved.go=+ new.go=+" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	sparse := newRepo(t, start+"git sparse-checkout set none")
	if changes, err := Since(t.Context(), sparse.Source, "HEAD"); changes != nil || err != nil {
		t.Errorf("a sparse checkout: %v, %v", changes, err)
	}
	for _, revision := range []string{"nothing", "--output=made", "HEAD:a.go", ""} {
		if _, err := Since(t.Context(), r.Source, revision); !strings.Contains(fmt.Sprint(err), "is not a commit") {
			t.Errorf("%q: %v", revision, err)
		}
	}
}

func TestNoProgramOfTheRepositoryIsRun(t *testing.T) {
	log := filepath.Join(t.TempDir(), "ran")
	r := newRepo(t, start+`
echo '* filter=f diff=f' >.gitattributes; git add .; git commit -qm attributes
git cat-file commit HEAD | sed 's/^committer .*/&\ngpgsig -----BEGIN PGP SIGNATURE-----\n -----END PGP SIGNATURE-----/' | git hash-object -w -t commit --stdin | xargs git update-ref HEAD
rm -f .git/objects/$(git rev-parse HEAD:d/b.go | sed 's|..|&/|')
program() { printf '#!/bin/sh\necho %s >>`+log+`\nexit 1\n' $1 >$2; chmod +x $2; }
for key in core.fsmonitor core.pager core.sshCommand core.askPass core.alternateRefsCommand credential.helper gpg.program diff.external diff.f.textconv \
		filter.f.clean filter.f.smudge remote.origin.uploadpack; do
	program $key .git/$key; git config $key $PWD/.git/$key
done
mkdir -p .git/hooks bin; program hook .git/hooks/post-index-change; program hook .git/hooks/reference-transaction; program git bin/git
git config log.showSignature true; git config protocol.allow always
git config remote.origin.url $PWD; git config remote.origin.promisor true
touch a.go`)
	const state = "find .git -type f | sort | xargs ls -l --full-time"
	before, path := r.run(state), os.Getenv("PATH")
	t.Setenv("PATH", r.abs("bin")+":"+path)
	r.command(r.registry.Watch(r.Source), "echo 3 | tee a.go d/b.go", "a.go=a1 d/b.go=?")
	changes, err := Since(t.Context(), r.Source, "HEAD")
	if got := describe(changes); got != "a.go=a1 bin/git=+ d/b.go=?" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if ran, err := os.ReadFile(log); err == nil || r.run(state) != before {
		t.Fatalf("the repository was changed, or ran %q", ran)
	}

	// Git as a person uses it does run them.
	t.Setenv("PATH", path)
	ran := r.run("exec 2>/dev/null; echo a1 >a.go; (git status; git log -1; git show HEAD:d/b.go) >/dev/null || true; cat " + log)
	for _, key := range []string{"core.fsmonitor", "filter.f.clean", "gpg.program", "remote.origin.uploadpack"} {
		if !strings.Contains(ran, key) {
			t.Errorf("%s is not among %q", key, ran)
		}
	}
}
