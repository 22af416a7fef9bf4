package kit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Cobra makes a copy of spf13/cobra with its tests: real code, which is in the
// module cache because this module depends on it. It leaves out the package doc,
// and the modules that only doc or Windows needs, which may not be.
func Cobra(t testing.TB) string {
	t.Helper()
	source, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/spf13/cobra").Output()
	Check(t, err)
	root := Workspace(t, "")
	Check(t, os.CopyFS(root, os.DirFS(strings.TrimSpace(string(source)))))
	Check(t, os.RemoveAll(filepath.Join(root, "doc")))
	Check(t, exec.CommandContext(t.Context(), "go", "mod", "edit", "-droprequire=github.com/inconshreveable/mousetrap",
		"-droprequire=github.com/cpuguy83/go-md2man/v2", "-droprequire=go.yaml.in/yaml/v3", filepath.Join(root, "go.mod")).Run())
	return root
}
