package daemon

import (
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

func TestOfTwoProgramsOnlyOneIsOlder(t *testing.T) {
	ascending := []greeting{
		{Protocol: 3, Build: build{"v9.0.0", 9}},
		{Protocol: 4, Build: build{"(devel)", 7}},
		{Protocol: 4, Build: build{"(devel)", 8}},
		{Protocol: 4, Build: build{"v0.9.0", 5}},
		{Protocol: 4, Build: build{"v0.9.0+dirty", 6}},
		{Protocol: 4, Build: build{"v0.10.0", 1}},
		{Protocol: 5},
	}
	for i, a := range ascending {
		for j, b := range ascending {
			kit.Equal(t, a.Build.Version+" is older than "+b.Build.Version, a.isOlderThan(b), i < j)
		}
	}
}
