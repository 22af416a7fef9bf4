package servers_test

import (
	"testing"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// With an empty cache, gopls needs longer than its time-out for these packages.
func TestColdServerIsWaitedForPastItsTimeout(t *testing.T) {
	t.Parallel()
	const imports = "package p\n\nimport (\n\t_ \"go/types\"\n\t_ \"html/template\"\n)\n"
	config := named("gopls").config(t)
	config.TimeoutSeconds = 2
	p := named("gopls").open(t, backends[0], kit.Workspace(t, "-- go.mod --\n"+goMod+"-- a.go --\n"+imports), config)

	p.wantNew(p.writeText("a.go", imports+"\nvar V int = \"text\"\n"), p.at("a.go", "var V"))
	stats := p.engine.Stats()
	kit.Equal(t, "starts and time-outs", [2]int64{stats.Starts, stats.Discards[messages.CauseTimeout]}, [2]int64{1, 0})
}
