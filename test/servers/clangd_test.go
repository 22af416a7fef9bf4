package servers_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

// clangd builds several documents at once, and reads the disk for a header that is
// closed, if only to be opened again.
func TestClangdSeesEveryEarlierTextAtOnce(t *testing.T) {
	const pairs = 8
	var modules []module
	for i := range pairs {
		modules = append(modules, pair(fmt.Sprint("p", i))...)
	}
	p := named("clangd").create(t, backends[0], "", modules)
	for i := 0; i < pairs; i += 2 {
		var files []string
		var callers []spot
		names := []string{fmt.Sprint("p", i), fmt.Sprint("p", i+1)}
		for _, name := range names {
			files = append(files, p.file("lib"+name), p.file(name))
		}
		report := p.change(func() {
			for _, name := range names {
				p.put(widened(name))
				p.put(mod(name, append(slices.Clone(pair(name)[1].funcs), fn("Added", 0, number(1)))...))
				callers = append(callers, p.callSite(name))
			}
		}, files...)
		p.wantNew(report, callers...)
	}
}

// An open header has no byte-order mark, so it differs from what clangd has built.
func TestClangdOnAHeaderWithAByteOrderMark(t *testing.T) {
	p := named("clangd").create(t, backends[0], "", pair("bom"))
	user, library := p.file("bom"), p.file("libbom")
	kit.Write(t, p.root, library, "\ufeff"+p.lang.text(pair("bom")[0]))
	p.wantProblems(p.problems(user), p.oldError("bom"))
	p.wantProblems(p.problems(library))
	report := p.write(mod("bom", fn("Usebom", 0, call("libbom", "Fbom", 2)), pair("bom")[1].funcs[1]))
	if p.wantNew(report, p.callSite("bom")); report.Resolved != 0 {
		t.Errorf("nothing was mended:\n%s", report)
	}
}
