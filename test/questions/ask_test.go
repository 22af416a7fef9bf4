// Package questions_test asks six questions of real code, of the tool and of grep,
// and counts the calls and the bytes that come back.
package questions_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A cost is what some answers took.
type cost struct{ calls, bytes int }

func (c *cost) add(other cost) { c.calls, c.bytes = c.calls+other.calls, c.bytes+other.bytes }

func (c cost) String() string { return fmt.Sprintf("%d calls, %5d bytes", c.calls, c.bytes) }

func shell(t testing.TB, root, command string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
	cmd.Dir = root
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	return string(output)
}

// ask puts a project's questions to a new session, and checks that one call gives
// each the whole, right answer.
func (p project) ask(t testing.TB, root string) (tool, grep cost) {
	session := kit.Session(t, kit.Engine(t, lspfleet.Config{
		Servers:          []lspfleet.ServerConfig{{Preset: p.preset, Command: kit.Program(t, p.program)}},
		ExtraActions:     []messages.Action{messages.Read, messages.Callers, messages.Implementation},
		LibraryLocations: true,
		Limits:           lspfleet.Limits{TimeoutSeconds: 300},
		Fleet:            lspfleet.FleetConfig{ScratchDir: t.TempDir()},
	}), root)
	for _, q := range p.questions {
		result, err := session.Query(t.Context(), q.query)
		kit.Check(t, err)
		kit.Contains(t, result.String(), q.want...)
		if result.Truncated || q.total != 0 && result.Total != q.total {
			t.Errorf("%s: %d entries, want %d and no more pages:\n%s", q.name, result.Total, q.total, result)
		}
		ours, theirs := cost{1, len(result.String())}, cost{1, len(shell(t, root, q.grep))}
		if s := result.Source; q.read {
			// No agent knows just where a body ends, so this flatters grep.
			theirs.add(cost{1, len(shell(t, root, fmt.Sprintf("cat -n %s | sed -n %d,%dp", s.Path, s.FirstLine, s.LastLine)))})
		}
		t.Logf("%-17s tool %s; grep %s", q.name, ours, theirs)
		tool.add(ours)
		grep.add(theirs)
	}
	return tool, grep
}

func TestEachQuestionTakesOneCall(t *testing.T) {
	kit.Slow(t)
	tool, grep := cobra.ask(t, kit.Cobra(t))
	t.Logf("tool %s; grep %s", tool, grep)
}

// BenchmarkQuestions needs LSPFLEET_CHECKOUTS, a folder with the three checkouts
// and their dependencies.
func BenchmarkQuestions(b *testing.B) {
	folder := os.Getenv("LSPFLEET_CHECKOUTS")
	if folder == "" {
		b.Skip("set LSPFLEET_CHECKOUTS to a folder with checkouts of gin, hono and httpx")
	}
	for _, p := range []project{gin, hono, httpx} {
		b.Run(p.name, func(b *testing.B) {
			root := filepath.Join(folder, p.name)
			if head := shell(b, root, "git rev-parse HEAD"); !strings.HasPrefix(head, p.commit) {
				b.Fatalf("%s is at %.7s; check out %s", root, head, p.commit)
			}
			var tool, grep cost
			for b.Loop() {
				tool, grep = p.ask(b, root)
			}
			b.ReportMetric(float64(tool.calls), "calls")
			b.ReportMetric(float64(grep.calls), "grep-calls")
			b.ReportMetric(float64(tool.bytes), "bytes")
			b.ReportMetric(float64(grep.bytes), "grep-bytes")
			b.ReportMetric(float64(tool.bytes)/float64(grep.bytes), "of-grep")
		})
	}
}
