//go:build unix

package scratch

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet/internal/tree/git"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// sh runs a script with Git, and returns what it prints.
func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com"}
	out, err := cmd.Output()
	must(t, err)
	return strings.TrimSpace(string(out))
}

// checkouts makes the repository "main" with the worktree "linked", and returns their folder and commit.
func checkouts(t *testing.T) (string, git.ID) {
	dir := t.TempDir()
	commit := sh(t, dir, "git init -q main; cd main; git commit -q --allow-empty -m one; git worktree add -q ../linked; git rev-parse HEAD")
	return dir, git.ID(commit)
}

func repositoryAt(t *testing.T, root string, protected ...string) *Repository {
	w, err := workspace.Open(root, workspace.Policy{Protected: protected})
	must(t, err)
	return RepositoryOf(w)
}

func preparedFor(t *testing.T, s *Store, r *Repository, flat bool) (*Dir, string) {
	d := s.NewDir()
	d.SetRepository(r)
	template, err := d.Prepare(keyFor(t, plainServer, ""), flat)
	must(t, err)
	return d, template
}

func shelveOne(t *testing.T, s *Store, r *Repository, commit git.ID) {
	d, _ := preparedFor(t, s, r.At(commit), true)
	write(t, d.Path()+"/own", "repository")
	must(t, d.Freeze())
}

func TestRepositorysTemplateServesOnlyItsWorktrees(t *testing.T) {
	dir, commit := checkouts(t)
	s := open(t, t.TempDir(), t.TempDir())
	shelveOne(t, s, repositoryAt(t, dir+"/linked"), commit)
	sh(t, dir, "git clone -q main clone; mkdir plain; cp -R linked copy")
	for name, row := range map[string]struct {
		repository *Repository
		isServed   bool
	}{
		"the main checkout":           {repositoryAt(t, dir+"/main"), true},
		"the worktree":                {repositoryAt(t, dir+"/linked"), true},
		"a clone":                     {repositoryAt(t, dir+"/clone"), false},
		"a folder with no repository": {repositoryAt(t, dir+"/plain"), false},
		"a copy of the worktree":      {repositoryAt(t, dir+"/copy"), false},
		"other protections":           {repositoryAt(t, dir+"/main", "private"), false},
	} {
		if _, template := preparedFor(t, s, row.repository, false); (template != "") != row.isServed {
			t.Errorf("%s: the template is %q", name, template)
		}
	}
	sh(t, dir, "rm -rf main; git init -q main; cd main; git commit -q --allow-empty -m other")
	if _, template := preparedFor(t, s, repositoryAt(t, dir+"/main"), false); template != "" || s.shelf() != nil {
		t.Errorf("another repository at the same path got %q, and %v is left", template, s.shelf())
	}
}

func TestRepositorysTemplateIsMadeOverTheGeneralOne(t *testing.T) {
	dir, commit := checkouts(t)
	s, r := open(t, t.TempDir(), t.TempDir()), repositoryAt(t, dir+"/main")
	shelveOne(t, s, r, commit)
	warm(t, s, keyFor(t, plainServer, ""))
	if d, template := preparedFor(t, s, r, false); !maps.Equal(contents(t, template), warmed) || d.TakesLayers() {
		t.Errorf("after a warming, the template holds %v", contents(t, template))
	}
	shelveOne(t, s, r, commit)
	_, template := preparedFor(t, s, r, false)
	if got := contents(t, template); got["own"] != "repository" || got["dir/a"] != "warm" {
		t.Errorf("the template holds %v", got)
	}
	if _, general := preparedFor(t, s, nil, false); !maps.Equal(contents(t, general), warmed) {
		t.Errorf("the general template holds %v", contents(t, general))
	}
}

func TestTemplateIsUnpackedOnlyWhileInUse(t *testing.T) {
	dir, commit := checkouts(t)
	s, r := open(t, t.TempDir(), t.TempDir()), repositoryAt(t, dir+"/main")
	shelveOne(t, s, r, commit)
	first, template := preparedFor(t, s, r, false)
	second, same := preparedFor(t, s, r, false)
	must(t, first.Remove())
	if same != template || !exists(template) {
		t.Fatalf("want one copy while it is used, got %q and %q", template, same)
	}
	must(t, second.Remove())
	if exists(template) {
		t.Error("it outlives its last user")
	}
}

func TestTemplateIsMadeOnlyWhereItSavesWork(t *testing.T) {
	dir, commit := checkouts(t)
	s, r := open(t, t.TempDir(), t.TempDir()), repositoryAt(t, dir+"/main")
	holding := func(bytes int) *Dir {
		d, _ := preparedFor(t, s, r, false)
		write(t, d.Path()+"/cache", strings.Repeat("x", bytes))
		return d
	}
	claim := func(what string, d *Dir, want bool) (done func()) {
		t.Helper()
		done, isClaimed := d.ClaimTemplate()
		if isClaimed != want {
			t.Fatalf("%s: claimed: %t", what, isClaimed)
		}
		return done
	}
	claim("a small cache", holding(1), false)
	first, second := holding(worthKeeping), holding(worthKeeping)
	done := claim("a large one", first, true)
	claim("while one is made", second, false)
	done()
	claim("a second try", first, false)
	shelveOne(t, s, r, commit)
	claim("with a fresh template", second, false)
	must(t, os.Chtimes(s.shelf()[0].path, time.Time{}, time.Now().Add(-renewAfter)))
	claim("with an old one", second, true)
}

func TestShelfIsBoundedAndExpires(t *testing.T) {
	cache := t.TempDir()
	const day = 24 * time.Hour
	put := func(name string, age time.Duration) string {
		path := filepath.Join(cache, name+archiveSuffix)
		write(t, path, "ten bytes.")
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
		return path
	}
	one, two := strings.Repeat("1", 40), strings.Repeat("2", 40)
	general, newest, older := put("s", 400*day), put("s@a@"+one, day), put("s@b@"+one, 3*day)
	replaced, expired := put("s@a@"+two, 2*day), put("s@c@"+one, expireAfter+day)
	s := open(t, t.TempDir(), cache)
	if !exists(newest) || !exists(older) || exists(replaced) || exists(expired) {
		t.Errorf("an engine's start leaves %v", s.shelf())
	}
	s.tidyShelf(15)
	if !exists(newest) || exists(older) || !exists(general) {
		t.Errorf("room for one leaves %v", contents(t, cache))
	}
}
