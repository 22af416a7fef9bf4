//go:build unix

package environment_test

import (
	"path/filepath"
	"testing"

	"github.com/lspfleet/lspfleet/internal/lang/common/langtest"
)

func TestGoToolchain(t *testing.T) {
	m := langtest.NewMachine(t)
	m.Write("bin/gopls", "")
	m.Refuses("gopls", "go", "install Go")
	m.Prints("bin/go", `{"GOROOT":"~/sdk/go","GOMODCACHE":"~/go/pkg/mod","GOEXPERIMENT":"jsonv2","GOOS":"js","CGO_ENABLED":"0"}`)
	install := m.Find("gopls", "go")
	m.Readable(install, true, "sdk/go/src", "go/pkg/mod/x")
	m.Readable(install, false, "go/src", ".config/go/env")
	m.Equal("the experiments", langtest.Variable(install, "GOEXPERIMENT"), "jsonv2")
	m.Equal("the system", langtest.Variable(install, "GOOS"), "js")
	m.Equal("cgo", langtest.Variable(install, "CGO_ENABLED"), "0")
	m.Equal("the start of PATH", filepath.SplitList(langtest.Variable(install, "PATH"))[0], "~/sdk/go/bin")
}
