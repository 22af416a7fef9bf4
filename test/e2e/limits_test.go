package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/kit"
)

// Each limit is tried at its edge and far beyond it. BenchmarkScaling in
// test/fleet has the costs.

func TestWireLimits(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ fits, over, farOver string }{
		"max_frame_bytes":     {"frame 65536", "frame 65537", `print Content-Length: 999999999999999999999\r\n\r\n & hang`},
		"max_header_bytes":    {"header 8192", "header 8193", "header 50000000"},
		"max_server_requests": {"requests 2048", "requests 2049", "requests 100000000"},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig(t, fake.Setup{Configure: limits(func(l *lspfleet.Limits) { l.MaxFrameBytes = 64 << 10 })})
			r.Do(c.fits)
			r.Do(c.fits)
			fails(t, r.Try(c.over), messages.CodeLimitExceeded, name)
			fails(t, r.Try(c.farOver), messages.CodeLimitExceeded, name)
		})
	}
}

func TestDocumentLimit(t *testing.T) {
	const limit = 1 << 20
	r := rig(t, fake.Setup{Configure: limits(func(l *lspfleet.Limits) { l.MaxDocumentBytes = limit })})
	reports(t, r.Edit("a.fk", "error seen\n"+strings.Repeat("x", limit-11)), messages.Checked, "a.fk:1 seen")
	for _, size := range []int64{limit + 1, 1 << 40} {
		kit.Check(t, os.Truncate(r.Abs("a.fk"), size))
		fails(t, <-r.Go(t.Context(), diagnostics("a.fk")), messages.CodeLimitExceeded, "max_document_bytes")
		if size == limit+1 { // told of the other, the fake would read it all
			reports(t, r.Report("a.fk"), messages.Unavailable)
			kept(t, r)
		}
	}
}

func TestResultLimits(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\ntext\n"})
	for _, n := range []int{50, 51, 5000} {
		q := r.Command(fmt.Sprint("locations ", n, " a.fk"))
		q.Action = messages.References
		result := r.Ask(q)
		kit.Equal(t, "the locations", fmt.Sprint(len(result.Locations), result.Total, result.Truncated), fmt.Sprint(50, n, n > 50))
	}
	for _, n := range []int{4000, 4001, 400_000} {
		result := r.Ask(r.Command(fmt.Sprint("repeat ", n, " é")))
		kit.Equal(t, "the hover", fmt.Sprint(len([]rune(result.Hover)), result.Truncated), fmt.Sprint(4000, n > 4000))
	}
	r.Write("long.fk", strings.Repeat("<", 100_000))
	q := r.Command("locations 50 long.fk")
	q.Action = messages.References
	result := r.Ask(q)
	if data, _ := json.Marshal(result); len(data) > 24<<10 || len(result.Locations) == 0 || !result.Truncated {
		t.Fatalf("%d bytes for %d locations", len(data), len(result.Locations))
	}
}

func TestSymbolLimits(t *testing.T) {
	r := rig(t, fake.Setup{Configure: limits(func(l *lspfleet.Limits) { l.MaxOutputBytes = 1 << 20 })})
	q := messages.Query{Action: messages.Symbols, Path: "a.fk"}
	for _, depth := range []int{500, 501, 4000} {
		r.Write("a.fk", fmt.Sprint("symbols nested ", depth))
		result := r.Ask(q)
		kit.Equal(t, "the symbols", fmt.Sprint(len(result.Symbols), result.Total, result.Truncated), fmt.Sprint(500, depth, depth > 500))
	}
	r.Write("a.fk", "symbols nested 20000")
	fails(t, <-r.Go(t.Context(), q), messages.CodeServerFailed, "depth")
}

func TestFloodOfNotifications(t *testing.T) {
	r := rig(t, fake.Setup{})
	kit.Equal(t, "the answer", r.Do("notifications 5000 & repeat 1 done"), "done")
	kept(t, r)
}

func TestArgumentLimit(t *testing.T) {
	r := rig(t, fake.Setup{})
	const status = `{"action":"status"}`
	padded := func(size int) error {
		_, err := r.Tool().Call(t.Context(), []byte(status+strings.Repeat(" ", size-len(status))))
		return err
	}
	kit.Check(t, padded(16<<10))
	fails(t, padded(16<<10+1), messages.CodeLimitExceeded, "max_argument_bytes")
	fails(t, padded(16<<20), messages.CodeLimitExceeded)
}

func TestSessionCallLimit(t *testing.T) {
	r := rig(t, fake.Setup{Configure: limits(func(l *lspfleet.Limits) { l.MaxSessionCalls = 2 })})
	one, two := r.Go(t.Context(), r.Command("gate one")), r.Go(t.Context(), r.Command("gate two"))
	r.Reached("one")
	r.Reached("two")
	for range 100 {
		fails(t, r.Try("id"), messages.CodeOverloaded, "max_session_calls")
	}
	r.Open("one")
	r.Open("two")
	kit.Check(t, <-one)
	kit.Check(t, <-two)
	kept(t, r)
}

func TestWorkspaceLimit(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\n-- b/c.fk --\n", Configure: limits(func(l *lspfleet.Limits) { l.MaxWorkspaceEntries = 3 })})
	r.Ask(diagnostics("a.fk"))
	kit.Check(t, r.Rescan(t.Context()))
	r.Write("b/d.fk", "")
	fails(t, r.Rescan(t.Context()), messages.CodeLimitExceeded, "max_workspace_entries")
	// A workspace that cannot be searched for secrets gets no server.
	fails(t, <-r.Go(t.Context(), diagnostics("a.fk")), messages.CodeLimitExceeded, "max_workspace_entries")
}

func TestMemoryLimit(t *testing.T) {
	r := rig(t, fake.Setup{Configure: func(c *lspfleet.Config) { c.Servers[0].MemoryLimitMB = 64 }})
	r.Do("grow 24")
	// With no kernel limit to be had, a breach shows at a later call's end.
	err := r.Try("grow 200")
	kit.Eventually(t, "the breach is noticed", func() bool {
		if err == nil {
			err = r.Try("id")
		}
		return err != nil
	})
	fails(t, err, messages.CodeLimitExceeded, "memory_limit_mb")
	discarded(t, r, messages.CauseLimit)
}

func TestProcessLimit(t *testing.T) {
	r := rig(t, fake.Setup{Configure: limits(func(l *lspfleet.Limits) { l.MaxProcesses = 40 })})
	r.Do("brood 4")
	if kit.Unconfined() {
		// They are only counted, and not at every call.
		err := r.Try("brood 40")
		kit.Eventually(t, "the breach is noticed", func() bool {
			if err == nil {
				err = r.Try("id")
			}
			return err != nil
		})
		fails(t, err, messages.CodeLimitExceeded, "max_processes")
	} else if fake.CountsProcesses(r.Tag) {
		// The server makes light of it, but its answer is not taken.
		fails(t, r.Try("brood 60"), messages.CodeLimitExceeded, "max_processes")
		discarded(t, r, messages.CauseLimit)
	} else {
		kept(t, r)
	}
}

func TestScratchLimit(t *testing.T) {
	r := rig(t, fake.Setup{Configure: limits(func(l *lspfleet.Limits) { l.ScratchLimitMB = 4 })})
	r.Do("fill 3")
	if err := r.Try("fill 12"); err != nil {
		fails(t, err, messages.CodeLimitExceeded)
	}
	kit.Contains(t, r.Events.Nth(t, 1, messages.EventDiscarded).Error.Message, "scratch_limit_mb")
	kit.Equal(t, "the files left", len(r.Scratches("fill*")), 0)
	discarded(t, r, messages.CauseLimit)
}
