//go:build linux

package tree_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/git"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const start = kit.TwoBranches

type repo struct {
	*kit.Repository
	view tree.View
}

func newRepo(t *testing.T, script string) *repo {
	return &repo{Repository: kit.NewRepository(t, script)}
}

func (r *repo) source() tree.Source {
	return tree.Source{Root: r.Root, MaxEntries: 1000, MaxFileBytes: 100}
}

func (r *repo) look() string {
	r.Helper()
	scan, err := r.view.Scan(r.Context(), r.source())
	kit.Check(r, err)
	edits := r.view.Apply(scan)
	kit.Check(r, tree.LoadEdits(r.Context(), r.view.Repository(), 100, edits))
	return describe(edits)
}

func (r *repo) since(revision string) string {
	r.Helper()
	edits, err := tree.SinceCommit(r.Context(), r.source(), revision)
	kit.Check(r, err)
	return describe(edits)
}

// describe lists edits as "path=earlier text", with "+" for a new file and "?" for an unknown text.
func describe(edits []tree.Edit) string {
	var words []string
	for _, e := range edits {
		switch {
		case !e.Before.Exists:
			words = append(words, e.Path+"=+")
		case e.Before.Text == nil:
			words = append(words, e.Path+"=?")
		default:
			words = append(words, e.Path+"="+strings.TrimSuffix(*e.Before.Text, "\n"))
		}
	}
	return strings.Join(words, " ")
}

func TestWhatALookFinds(t *testing.T) {
	const notTheWorkspaces = "mkdir built; echo >built/x.go; echo >.env; mkfifo p.go; git worktree add -q tree other"
	const trackedInIgnored = "mkdir built; echo 1 | tee built/in.go built/out.go; git add -f built/in.go"
	for name, c := range map[string]struct{ before, change, want string }{
		"nothing":                 {"echo mine >a.go", "git status; touch a.go d/b.go", ""},
		"an edit":                 {"", "sed -i s/1/3/ d/b.go", "d/b.go=b1"},
		"the same size and time":  {"touch -d 2020-01-01 a.go; git status", "echo a3 >a.go; touch -d 2020-01-01 a.go", "a.go=a1"},
		"after another's edit":    {"echo mine >a.go; echo new >n.go; : >e.go", "echo 3 | tee a.go n.go e.go", "a.go=mine e.go= n.go=new"},
		"a staged text":           {"echo staged >a.go; git add a.go", "echo 3 >a.go", "a.go=staged"},
		"create, delete, move":    {"", "rm a.go; mv d e; mkdir -p f/g; echo >f/g/h.go", "a.go=a1 d/b.go=b1 e/b.go=+ f/g/h.go=+"},
		"a folder becomes a file": {"", "rm -r d; echo >d", "d=+ d/b.go=b1"},
		"not the workspace's":     {"", notTheWorkspaces, ""},
		"links":                   {"ln -s a.go old.go", "rm old.go; ln -s a.go new.go", "new.go=+ old.go=?"},
		"newly ignored":           {"echo n >n.go", "echo n.go >>.gitignore", ".gitignore=built/"},
		"tracked, though ignored": {trackedInIgnored, "echo 2 | tee built/in.go built/out.go", "built/in.go=1"},
		"too large to keep":       {"seq 100 >n.go", "echo 3 >n.go", "n.go=?"},
		"CRLF in the checkout":    {"git config core.autocrlf true; rm a.go; git checkout a.go", "echo 3 >a.go", "a.go=a1\r"},
		"no repository":           {"rm -rf .git", "echo 3 >a.go", "a.go=a1"},
		"no commit":               {"rm -rf .git; git init -q", "echo 3 >a.go", "a.go=a1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, start+c.before)
			kit.Equal(t, "the first look", r.look(), "")
			head := git.ID(strings.TrimSpace(r.Run("git rev-parse -q --verify HEAD 2>/dev/null || true")))
			saved, err := r.view.State(t.Context(), head)
			kit.Check(t, err)
			r.Run(c.change)
			kit.Equal(t, "the changes", r.look(), c.want)
			kit.Equal(t, "one more look", r.look(), "")

			// A view that was not there finds them too.
			later := &repo{Repository: r.Repository}
			later.look()
			edits, err := later.view.Since(t.Context(), r.source(), saved)
			kit.Check(t, err)
			kit.Check(t, tree.LoadEdits(t.Context(), later.view.Repository(), 100, edits))
			kit.Equal(t, "the changes since a saved state", describe(edits), strings.TrimSuffix(c.want, "\r"))
		})
	}
}

func TestANotedFileIsFollowedThoughIgnored(t *testing.T) {
	r := newRepo(t, start+"mkdir built")
	r.look()
	r.Run("echo 1 | tee a.go built/x.go")
	r.view.Note("a.go", tree.Holding("1\n"))
	r.view.Note("built/x.go", tree.Holding("1\n"))
	kit.Equal(t, "what was noted", r.look(), "")
	r.Run("echo 2 | tee a.go built/x.go")
	kit.Equal(t, "a later change", r.look(), "a.go=1 built/x.go=1")
}

func TestFilesHonoursIgnoreFiles(t *testing.T) {
	r := newRepo(t, start+`
printf '\357\273\277*.log\r\nbuild/\r\n/top\r\n' >.gitignore; printf '!build/\n!keep.log\n/own' >d/.gitignore
echo skip >.ignore; echo local >.git/info/exclude; mkdir build d/build
touch x.log tracked.log build/x top skip local own d/top d/own d/keep.log d/build/x d/build/x.log .env; git add -f tracked.log`)
	files, err := tree.Files(t.Context(), r.Root, 1000)
	kit.Check(t, err)
	slices.Sort(files)
	kit.Equal(t, "files", strings.Join(files, " "), ".gitignore .ignore a.go d/.gitignore d/b.go d/build/x d/keep.log d/top own tracked.log")
	_, err = tree.Files(t.Context(), r.Root, 2)
	kit.Contains(t, fmt.Sprint(err), "max_workspace_entries")
}

func TestTextsThatGitHasAreNotKept(t *testing.T) {
	for _, script := range []string{
		start, "FORMAT=--object-format=sha256" + start, start + "touch a.go; printf 'b1\\r\\n' >d/b.go",
		start + "git add -A; git read-tree HEAD; git status",
	} {
		r := newRepo(t, script+"\necho new >n.go")
		r.look()
		kept := 0
		r.view.Each(func(_ string, c tree.Content) { kept += c.Bytes() })
		kit.Equal(t, script, kept, len("new\n"))
	}
}

func TestARootBelowTheTopOfItsRepository(t *testing.T) {
	r := newRepo(t, start)
	r.Root = filepath.Join(r.Root, "d")
	r.look()
	r.Run("echo 3 | tee b.go ../a.go")
	kit.Equal(t, "a look", r.look(), "b.go=b1")
	kit.Equal(t, "since a commit", r.since("other"), "b.go=b1")
}

func TestSinceCommit(t *testing.T) {
	r := newRepo(t, start+`git checkout -q other; git mv d/b.go d/moved.go; echo >new.go
mkdir built; echo | tee built/x.go built/forced.go; git add -f built/forced.go; touch .gitignore`)
	kit.Equal(t, "changes", r.since("main"), "a.go=a1 built/forced.go=+ c.go=+ d/b.go=b1 d/moved.go=+ new.go=+")
	kit.Equal(t, "a sparse checkout", newRepo(t, start+"git sparse-checkout set none").since("HEAD"), "")
	for _, revision := range []string{"nothing", "--output=made", "HEAD:a.go", ""} {
		_, err := tree.SinceCommit(t.Context(), r.source(), revision)
		kit.Contains(t, fmt.Sprint(err), "is not a commit")
	}
}

func TestLinksSinceACommit(t *testing.T) {
	const links = "for name in same gone moved d/sparse; do ln -s a.go $name; done; ln -s d folder; git add .; git commit -qm links\n"
	r := newRepo(t, start+links+"rm gone folder; ln -sf d/b.go moved; ln -s a.go new; ln -s d added; git add added; ln -s d packages")
	kit.Equal(t, "changes", r.since("HEAD"), "added=+ folder=? gone=? moved=? new=+")
	kit.Equal(t, "a sparse checkout", newRepo(t, start+links+"git sparse-checkout set none").since("HEAD"), "")
	kit.Equal(t, "links as plain files", newRepo(t, start+links+"git config core.symlinks false; rm same; git checkout -q same").since("HEAD"), "")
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
	before, path := r.Run(state), os.Getenv("PATH")
	t.Setenv("PATH", filepath.Join(r.Root, "bin")+":"+path)
	r.look()
	r.Run("echo 3 | tee a.go d/b.go")
	kit.Equal(t, "a look", r.look(), "a.go=a1 d/b.go=?")
	kit.Equal(t, "since a commit", r.since("HEAD"), "a.go=a1 bin/git=+ d/b.go=?")
	refs, err := r.view.Repository().Refs(t.Context(), git.Refs{})
	kit.Check(t, err)
	made, err := r.view.Repository().MadeBetween(t.Context(), git.Refs{At: time.Unix(1, 0)}, refs)
	kit.Check(t, err)
	kit.Equal(t, "commits", len(made), 3)
	_, _ = r.view.Repository().Find(t.Context(), refs.Tips(), []string{"a.go", "d/b.go"}) // it may fail at the missing one
	if ran, err := os.ReadFile(log); err == nil || r.Run(state) != before {
		t.Fatalf("the repository was changed, or ran %q", ran)
	}

	// Git as a person uses it does run them.
	t.Setenv("PATH", path)
	ran := r.Run("exec 2>/dev/null; echo a1 >a.go; (git status; git log -1; git show HEAD:d/b.go) >/dev/null || true; cat " + log)
	for _, key := range []string{"core.fsmonitor", "filter.f.clean", "gpg.program", "remote.origin.uploadpack"} {
		if !strings.Contains(ran, key) {
			t.Errorf("%s is not among %q", key, ran)
		}
	}
}

func TestListingsLeaveOutWhatIsNotTheProjects(t *testing.T) {
	root := t.TempDir()
	for path, text := range map[string]string{
		".gitignore": "gen/", "a.go": "", "gen/b.go": "", "d/e/c.go": "", ".env": "",
		"node_modules/p/i.js": "", "venv/pyvenv.cfg": "", "venv/lib/x.py": "", "out/CACHEDIR.TAG": "",
		"w/.git": "gitdir: /elsewhere/.git/worktrees/w", "w/a.go": "",
	} {
		kit.Write(t, root, path, text)
	}
	kit.Check(t, os.Symlink("a.go", filepath.Join(root, "link")))
	source := tree.Source{Root: root, MaxEntries: 100, Stores: tree.Stores{Names: []string{"node_modules"}, Markers: []string{"pyvenv.cfg"}}}
	entries, err := tree.Listed(t.Context(), source)
	kit.Check(t, err)
	want := "[{.gitignore false false} {a.go false false} {link false true} {d/e/c.go false false} {gen/b.go true false}]"
	kit.Equal(t, "the entries", fmt.Sprint(entries), want)

	var folders []string
	for dir, files := range tree.Folders(root, source.Stores, 100) {
		folders = append(folders, fmt.Sprint(strings.TrimPrefix(dir, root), files))
	}
	kit.Equal(t, "the folders", strings.Join(folders, " "), "[.gitignore a.go link] /d[] /gen[b.go] /out[CACHEDIR.TAG] /d/e[c.go]")
}

func TestPathsAreOneListUntilAFileComesOrGoes(t *testing.T) {
	r := newRepo(t, start)
	r.look()
	first := r.view.Paths()
	r.Run("echo edited >a.go")
	r.look()
	kit.Equal(t, "it is the same list", &r.view.Paths()[0] == &first[0], true)

	r.Run("rm a.go; echo new >d/a.go")
	r.look()
	kit.Equal(t, "the paths", strings.Join(r.view.Paths(), " "), ".gitignore d/a.go d/b.go")
	kit.Equal(t, "the earlier list", strings.Join(first, " "), ".gitignore a.go d/b.go")
}
