package servers_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestWarningsOutOfSightAreNeitherResolvedNorNew(t *testing.T) {
	t.Parallel()
	const old = "package p\n\nfunc F(x int) {\n\tx = x\n}\n"
	const own = old + "\nfunc G(y int) {\n\ty = y\n}\n"
	p := named("gopls").open(t, backends[0], kit.Workspace(t, "-- go.mod --\n"+goMod+"-- a.go --\n"+old+"-- b.go --\npackage p\n"))
	p.wantNew(p.writeText("a.go", own), p.at("a.go", "y = y"))
	for file, text := range map[string]string{"a.go": own, "b.go": "package p\n"} {
		report := p.writeText(file, text+"\nvar V int = \"text\"\n")
		p.wantNew(report, p.at(file, "var V"))
		kit.Equal(t, "the problems that the error resolved", report.Resolved, 0)
		report = p.writeText(file, text)
		p.wantNew(report)
		kit.Equal(t, "the problems that undoing it resolved", report.Resolved, 1)
	}
	report, err := p.session.Review(t.Context())
	kit.Check(t, err)
	p.wantNew(report, p.at("a.go", "y = y"))
}

func TestOneTypoIsOneEntry(t *testing.T) {
	t.Parallel()
	configs := []lspfleet.ServerConfig{named("pyright").config(t), named("ruff").config(t)}
	p := named("pyright").open(t, backends[0], kit.Workspace(t, "-- a.py --\ntotal = 1\nprint(total)\n"), configs...)
	report := p.writeText("a.py", "total = 1\nprint(totl)\n")
	kit.Equal(t, "the entries of "+report.String(), len(report.Diagnostics), 1)
	kit.Contains(t, strings.ToLower(report.Diagnostics[0].Source), "pyright", "ruff")
	kit.Equal(t, "standing", p.writeText("a.py", "total = 2\nprint(totl)\n").Standing, 1)
}

// Only one file of each package is opened, and no analyzer runs for the others.
func TestGoPackagesAreCheckedWhole(t *testing.T) {
	t.Parallel()
	const library = "package lib\n\nfunc F(a int) int { return a }\n"
	files := "-- go.mod --\n" + goMod + "-- lib/lib.go --\n" + library
	module := strings.Fields(goMod)[1]
	var users []string
	for i := range 3 {
		for name, head := range map[string]string{
			"lib/in%d.go": "lib", "lib/in%d_test.go": "lib", "lib/out%d_test.go": "lib_test", "app/app%d.go": "app",
		} {
			name, call := fmt.Sprintf(name, i), "F"
			if head != "lib" {
				head, call = head+"\n\nimport \""+module+"/lib\"", "lib.F"
			}
			users = append(users, name)
			files += fmt.Sprintf("-- %s --\npackage %s\n\nvar _ = %s(1) // here\n\nvar _ int = \"old\"\n", name, head, call)
		}
	}
	for name, config := range map[string]lspfleet.ServerConfig{"by package": named("gopls").config(t), "with pushes off": named("gopls").config(t)} {
		if name == "with pushes off" {
			config.InitializationOptions = []byte(`{"diagnosticsTrigger":"Save"}`)
		}
		p := named("gopls").open(t, backends[0], kit.Workspace(t, files), config)
		var want []spot
		for _, user := range users {
			want = append(want, p.at(user, "here"))
		}
		for range 2 {
			p.wantNew(p.writeText("lib/lib.go", strings.Replace(library, "a int", "a, b int", 1)), want...)
			report := p.writeText("lib/lib.go", library)
			p.wantNew(report)
			kit.Equal(t, name+": the mended callers", report.Resolved, len(users))
			kit.Equal(t, name+": the dependents", *report.Dependents, messages.Dependents{Checked: len(users)})
		}
	}
}

func TestBodyEditThatClosesACycle(t *testing.T) {
	t.Parallel()
	const body = "package p\n\nfunc f() int {\n\treturn 1\n}\n"
	p := named("gopls").open(t, backends[0], kit.Workspace(t, "-- go.mod --\n"+goMod+"-- f.go --\n"+body+"-- v.go --\npackage p\n\nvar V = f()\n"))
	p.writeText("f.go", strings.Replace(body, "1", "V", 1))
	report, err := p.session.Review(t.Context())
	kit.Check(t, err)
	kit.Contains(t, report.String(), "v.go:3", "initialization cycle")
	kit.Equal(t, "whether undoing it mends all", p.writeText("f.go", body).Mended, true)
}
