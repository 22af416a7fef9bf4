//go:build linux

package command_test

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

// An agent waits for the start of the command twice for each tool. Allocations measure that start
// on any machine. A table that breaks the bound can be made on first use, as package lazy does.
func TestAHookStartsOnlyWhatItNeeds(t *testing.T) {
	t.Parallel()
	const maxOwn, maxAll = 500, 6000
	u := shopper(t, goplsTable)
	u.env = append(u.env, "GODEBUG=inittrace=1")
	read := u.agent("one").event("PostToolUse", `"tool_name":"Read"`)
	trace := u.run(read, "hook", "--agent=claude", "--config", "a.toml", "--workspace", ".", "--no-review").stderr
	own, all := 0, 0
	for _, match := range regexp.MustCompile(`(?m)^init (\S+) .* (\d+) allocs$`).FindAllStringSubmatch(trace, -1) {
		allocations, _ := strconv.Atoi(match[2])
		all += allocations
		if strings.Contains(match[1], "/lspfleet/") {
			own += allocations
		}
	}
	t.Logf("initialisers allocate %d times, and ours %d times", all, own)
	if own == 0 || own > maxOwn || all > maxAll {
		t.Errorf("the bounds are %d and %d:\n%s", maxAll, maxOwn, trace)
	}
	unneeded := []string{"init github.com/nats-io/nats-server/v2/server ", "init github.com/modelcontextprotocol/go-sdk/mcp "}
	lacks(t, trace, unneeded...)
	kit.Contains(t, u.run("", "--version").stderr, unneeded...)
}
