// Replay measures whether the end of a turn agrees with a project's own check.
//
// It plays an agent in a Git checkout. Each turn makes a change that is taken from
// the project's history, and sends Claude Code's events to a built lspfleet command.
// Then the project's check command says what the answer should have been.
// doc.go has the method.
//
//	go run ./test/replay -checkout ~/src/cobra -check 'go build ./... && go vet ./...'
//
// It exits with 1 if a turn was missed or false, or if -busy cost a verdict or a server, and with 2 if it could not run.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// options are the command's flags.
type options struct {
	checkout, check, paths string
	kind                   string
	program, initFlags     string
	seed                   uint64
	turns, only, handed    int
	forward, list, verbose bool
	plain, repairs, hunks  bool
	busy                   int
	pause                  time.Duration
	peers                  []peer
}

func main() {
	var o options
	flag.StringVar(&o.checkout, "checkout", ".", "a clean Git checkout, with its packages installed; it is edited, and then restored")
	flag.StringVar(&o.check, "check", "", "the project's own check, as a shell `command` that fails if there are errors")
	flag.StringVar(&o.paths, "paths", "", "change only the files that match these Git `pathspecs`, with spaces between")
	flag.StringVar(&o.program, "program", "lspfleet", "the built command")
	flag.StringVar(&o.initFlags, "init", "", "`flags` for lspfleet init, such as --unconfined")
	flag.Uint64Var(&o.seed, "seed", 1, "chooses the changes and the tools")
	flag.IntVar(&o.turns, "turns", 20, "how many turns to plan")
	flag.StringVar(&o.kind, "kind", "", "plan only turns of this `kind`, such as half-done")
	flag.BoolVar(&o.repairs, "repairs", false, "play only the turns that cause one to five errors")
	flag.IntVar(&o.only, "only", 0, "play just this `turn`")
	flag.IntVar(&o.handed, "handed", 0, "with -only, start from the state that this `turn` leaves")
	flag.BoolVar(&o.forward, "forward", false, "play the last merged commits, each as a turn")
	flag.BoolVar(&o.hunks, "hunks", false, "with -forward, make each changed passage with an Edit of its own")
	flag.BoolVar(&o.list, "list", false, "print the turns, and play none")
	flag.BoolVar(&o.verbose, "v", false, "print all that lspfleet and the check say")
	flag.DurationVar(&o.pause, "pause", 0, "the time before each prompt, tool and stop")
	flag.BoolVar(&o.plain, "plain", false, "compare the agent's waiting with that on a plain hook, which runs the check")
	flag.Func("peer", "with -plain, also compare the MCP server that this `file` describes; may be repeated", func(path string) error {
		p, err := readPeer(path)
		o.peers = append(o.peers, p)
		return err
	})
	flag.IntVar(&o.busy, "busy", 0, "keep this many other `processes` busy during each turn, and count the discards")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	outcomes, err := run(ctx, o, os.Stdout)
	stop()
	sum := summarize(outcomes)
	if len(outcomes) > 0 {
		fmt.Print(sum, describeWaits(outcomes))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "replay:", err)
	}
	if err != nil && !errors.Is(err, errGaveWay) {
		os.Exit(2)
	}
	if err != nil || sum.missed+sum.falselySent > 0 {
		os.Exit(1)
	}
}
