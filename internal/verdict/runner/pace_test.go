package runner

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/sandbox"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A starvedProcess wants a processor until some time, and never gets one.
type starvedProcess struct {
	sandbox.Process
	until time.Time
}

func (p starvedProcess) Effort() (time.Duration, bool) { return 0, !time.Now().After(p.until) }

func TestACheckerHasTimeForAsLongAsItWorks(t *testing.T) {
	for _, c := range []struct {
		works, ends time.Duration
		says        string
	}{
		{0, 10 * time.Second, "did not end within 10 s"},
		{time.Minute, 70 * time.Second, "did not end within 10 s"},
		{time.Hour, 200 * time.Second, "worked for 200 s"},
	} {
		synctest.Test(t, func(t *testing.T) {
			limits, _ := config.FillLimits(config.Limits{CheckerTimeoutSeconds: 10})
			ctx, stop := context.WithCancelCause(t.Context())
			began := time.Now()
			r := &commands{deadline: newDeadline(limits, stop)}
			defer r.deadline.stop()
			r.watchPace(ctx, starvedProcess{until: began.Add(c.works)}, false, ctx.Done(), stop)
			if took := time.Since(began); took != c.ends || !strings.Contains(context.Cause(ctx).Error(), c.says) {
				t.Errorf("after %v of work it ended at %v: %v", c.works, took, context.Cause(ctx))
			}
		})
	}
}

// A lowProcess ends only if it is killed at its full priority.
type lowProcess struct {
	sandbox.Process
	isHurried, hasEnded bool
}

func (p *lowProcess) Kill() { p.hasEnded = p.isHurried }

func (p *lowProcess) Hurry() bool {
	p.isHurried = true
	return true
}

func TestARunAheadEndsAtFullPriority(t *testing.T) {
	process := new(lowProcess)
	kill(process)
	if !process.hasEnded {
		t.Error("it was killed at low priority")
	}
}
