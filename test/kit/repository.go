package kit

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// This file makes Git repositories from shell scripts.

// A Repository is a folder in which scripts run with Git, as the user t@example.com.
type Repository struct {
	testing.TB
	Root string
}

// TwoBranches makes a.go and d/b.go, and a branch "other" that changes the one and adds c.go.
const TwoBranches = `
git init -q -b main $FORMAT; git config user.name t; git config user.email t@example.com
echo a1 >a.go; mkdir d; echo b1 >d/b.go; echo built/ >.gitignore
git add .; git commit -qm one
git checkout -qb other; echo a2 >a.go; echo c2 >c.go; git add .; git commit -qm two; git checkout -q main
`

// NewRepository runs a first script in a new folder.
func NewRepository(t testing.TB, script string) *Repository {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	Check(t, err)
	r := &Repository{t, root}
	r.Run(script)
	return r
}

// Run returns what a script prints.
func (r *Repository) Run(script string) string {
	r.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = r.Root, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v: %s", script, err, out)
	}
	return string(out)
}
