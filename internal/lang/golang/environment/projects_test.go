//go:build unix

package environment_test

import (
	"fmt"
	"testing"

	"github.com/lspfleet/lspfleet/internal/lang/common/langtest"
	"github.com/lspfleet/lspfleet/internal/lang/golang/environment"
)

func TestGo(t *testing.T) {
	d := langtest.NewDisk(t, `-- api/go.mod --
module m
go 1.22
require (
	example.com/Absent v1.0.0
	example.com/there v1.0.0
	example.com/there/v2 v2.0.0
	example.com/unsummed v1.0.0
	sib v0.0.0
	inner v0.0.0
	gone v0.0.0
)
replace sib => ../../sib
replace inner => ../inner
replace gone => ../gone
-- api/go.sum --
example.com/there v1.0.0 h1:x
-- inner/a.go --
-- ../sib/a.go --
-- ../cache/example.com/there@v1.0.0/a.go --
-- ../cache/example.com/unsummed@v1.0.0/a.go --
`)
	g := environment.Go{View: d.View, Cache: d.Abs("../cache")}
	d.Cures(g, "api/x/a.go", map[string]string{
		"example.com/Absent/sub": "`go mod download` in api", "example.com/there/v2": "go mod download", "example.com/unsummed": "go mod tidy",
		"sib/x": "~/sib lies outside the workspace", "gone": "does not exist",
		"example.com/there/typo": "", "example.com/th": "", "inner/typo": "", "m/typo": "", "fmtt": "",
	})
	d.Says("what a text lacks", fmt.Sprint(g.Lacking(d.Abs("api/a.go"), `package m; import ("fmt"; a "example.com/Absent/sub"; "example.com/there"; "m/x"; "sib"); func {`)), "[example.com/Absent/sub sib]")
	d.Says("the projects", fmt.Sprint(g.Projects()), "{[example.com/Absent example.com/there/v2] modules are not downloaded")
	d.Notices(g, "-- ../cache/example.com/!absent@v1.0.0/a.go --")
	d.ReadPaths = []string{d.Abs("../sib")}
	d.Cures(g, "api/a.go", map[string]string{"sib/typo": "", "example.com/Absent/typo": ""})
}

func TestGoWorkChoosesVersionsTogether(t *testing.T) {
	d := langtest.NewDisk(t, `-- go.work --
use (
	./a
	./b
)
-- a/go.mod --
module a
require (
	example.com/dep v1.2.0
	example.com/fork v1.0.0
)
-- b/go.mod --
module b
require example.com/dep v1.10.0
replace example.com/fork => ../fork
-- fork/a.go --
-- ../cache/example.com/dep@v1.10.0/a.go --
`)
	for _, p := range (environment.Go{View: d.View, Cache: d.Abs("../cache")}).Projects() {
		if p.Missing != nil {
			t.Errorf("%s lacks %v", p.Dir, p.Missing)
		}
	}
}

func TestGoWorkAboveTheRoot(t *testing.T) {
	d := langtest.NewDisk(t, `-- ../go.work --
use (
	./work
	./sib
)
-- ../sib/go.mod --
module example.com/shop
-- ../sib/a.go --
-- go.mod --
module example.com/shop/app
-- unlisted/go.mod --
module unlisted
`)
	g := environment.Go{View: d.View, Cache: d.Abs("../cache")}
	d.Cures(g, "a.go", map[string]string{"example.com/shop/x": "~ lies outside the workspace", "example.com/shop/app/typo": "", "typo": ""})
	d.Cures(g, "unlisted/a.go", map[string]string{"example.com/shop": ""})
	d.Says("what a text lacks", fmt.Sprint(g.Lacking(d.Abs("a.go"), `package m; import ("fmt"; "example.com/shop")`)), "[example.com/shop]")
	d.ReadPaths = []string{d.Abs("..")}
	d.Cures(g, "a.go", map[string]string{"example.com/shop/typo": ""})
}
