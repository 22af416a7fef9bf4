package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"

	"github.com/lspfleet/lspfleet/messages"
)

// This file is -busy, which plays each turn on a machine that others keep busy. The check runs with no
// load, since only its answer matters.

// errGaveWay is for a replay that has run, and has found that load cost a verdict or a server.
var errGaveWay = errors.New("lspfleet gave way under load")

// busyLoop also ends when the replay is killed.
const busyLoop = `while kill -0 $PPID; do :; done`

// saysNoVerdict leaves out the gaps that a turn has on a quiet machine too, such as a list that was cut.
var saysNoVerdict = regexp.MustCompile(`has not finished|gave no verdict|NOT reviewed`)

// playUnderLoad is [agent.play] beside some busy processes.
func (a *agent) playUnderLoad(ctx context.Context, t turn, processes int) (answer, error) {
	for range processes {
		loop := exec.Command("sh", "-c", busyLoop)
		loop.SysProcAttr = ownSession()
		if err := loop.Start(); err != nil {
			return answer{}, err
		}
		defer func() {
			_ = loop.Process.Kill()
			_ = loop.Wait()
		}()
	}
	got, err := a.play(ctx, t)
	last := got
	if err == nil && processes > 0 && got.sentBack && got.late {
		// It may have been sent back to the server's errors, with the verdict still to come.
		last, err = a.stop(ctx)
		got.took += last.took
	}
	if saysNoVerdict.MatchString(last.text) {
		a.turnsWithNoVerdict++
	}
	return got, err
}

// judgeLoad prints what the load has cost. It needs the daemon, and so comes before the session's end.
func (r *replay) judgeLoad(ctx context.Context) error {
	printed, err := r.agent.run(ctx, nil, "status", "--json")
	if err != nil {
		return err
	}
	var status struct{ Stats messages.Stats }
	if err := json.Unmarshal(printed, &status); err != nil {
		return err
	}
	ends := status.Stats.Discards
	discards := ends[messages.CauseTimeout] + ends[messages.CauseCancelled] + ends[messages.CauseFailed] + ends[messages.CauseLimit]
	unjudged := r.agent.turnsWithNoVerdict
	r.printf("\nBeside %d busy processes: %d of %d turns got their verdict, and %d programs were discarded. All ends: %v.\n",
		r.options.busy, len(r.outcomes)-unjudged, len(r.outcomes), discards, ends)
	if discards > 0 || unjudged > 0 {
		return fmt.Errorf("%w: %d discards, %d turns with no verdict", errGaveWay, discards, unjudged)
	}
	return nil
}
