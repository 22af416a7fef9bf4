package progress

import (
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/sandbox"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestTimeoutCountsFromTheLastSignOfWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		defaults, _ := config.FillLimits(config.Limits{})
		limit := LimitOf(defaults, 30)
		ago := func(seconds int) time.Time { return time.Now().Add(-time.Duration(seconds) * time.Second) }
		for name, c := range map[string]struct {
			began, workedAt time.Time
			left            time.Duration
			isAtCeiling     bool
		}{
			"never at work":       {ago(10), time.Time{}, 20 * time.Second, false},
			"on an earlier call":  {ago(30), ago(31), 0, false},
			"at work":             {ago(300), ago(1), 29 * time.Second, false},
			"has stopped working": {ago(300), ago(30), 0, false},
			"near the ceiling":    {ago(595), ago(0), 5 * time.Second, false},
			"a busy loop":         {ago(600), ago(0), 0, true},
		} {
			if left := limit.Left(c.began, c.workedAt); left != c.left || limit.IsAtCeiling(c.began) != c.isAtCeiling {
				t.Errorf("%s: %v is left, want %v", name, left, c.left)
			}
		}
		if ceiling := LimitOf(defaults, defaults.CheckerTimeoutSeconds).Ceiling; ceiling != time.Hour {
			t.Errorf("a checker's ceiling is %v", ceiling)
		}
	})
}

type tree struct {
	sandbox.Process
	used       time.Duration
	isRunnable bool
}

func (t tree) Effort() (time.Duration, bool) { return t.used, t.isRunnable }

func TestGaugeTellsWorkFromIdling(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		before, after tree
		want          Pace
	}{
		"asleep":               {tree{used: 900 * ms}, tree{used: 900 * ms}, Idle},
		"a timer's work":       {tree{}, tree{used: 20 * ms, isRunnable: true}, Idle},
		"in bursts":            {tree{}, tree{used: 200 * ms}, Working},
		"flat out":             {tree{isRunnable: true}, tree{used: 990 * ms, isRunnable: true}, Working},
		"given no time at all": {tree{isRunnable: true}, tree{isRunnable: true}, Starved},
		"a child has ended":    {tree{used: 900 * ms}, tree{used: 100 * ms}, Working},
	} {
		synctest.Test(t, func(t *testing.T) {
			var gauge Gauge
			first := gauge.Look(c.before)
			<-time.After(time.Second)
			if got := gauge.Look(c.after); first != Idle || got != c.want {
				t.Errorf("%s: the paces are %d and %d, want %d", name, first, got, c.want)
			}
		})
	}
}
