// Demo embeds lspfleet and puts real gopls to work on a small project.
//
//	go run ./cmd/demo            one agent's session, step by step
//	go run ./cmd/demo -fleet     many sessions within a small budget
//	go run ./cmd/demo -cluster   a hub and two workers, one of which is stopped
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
)

func main() {
	fleet := flag.Bool("fleet", false, "run many sessions within a small budget")
	cluster := flag.Bool("cluster", false, "run a hub and two workers")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	scene := tour
	if *fleet {
		scene = fleetScene
	} else if *cluster {
		scene = clusterScene
	}
	if err := run(ctx, scene); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// run plays the operator, who provides the server and names it in the configuration.
func run(ctx context.Context, scene func(context.Context, lspfleet.Config, string) error) error {
	gopls, err := provideGopls(ctx)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "lspfleet-demo-")
	if err != nil {
		return err
	}
	cfg := lspfleet.Config{Servers: []lspfleet.ServerConfig{{Preset: "gopls", Command: gopls, TimeoutSeconds: 120}}}
	cfg.Fleet.UserCaches = new(true) // else the review would first build the standard library
	err = scene(ctx, cfg, dir)
	return errors.Join(err, os.RemoveAll(dir))
}

// hostWrite is the first half of a host's write tool. The engine sees the file before it changes.
func hostWrite(ctx context.Context, session *lspfleet.Session, dir, path, content string) error {
	if err := session.BeforeWrite(ctx, path); err != nil {
		return err
	}
	return writeFile(dir, path, content)
}

// wholeReport is the second half: what the write caused, however long its check takes.
func wholeReport(ctx context.Context, session *lspfleet.Session, path string) (fmt.Stringer, error) {
	report, err := session.AfterWrite(ctx, path)
	if err != nil || report.Status != messages.Pending {
		return report, err
	}
	// A problem is reported once, so what the pending report held must be shown too.
	rest, err := session.Flush(ctx)
	return text(report.String() + "\n" + rest.String()), err
}

// tour is the scene with no flag: one agent's session, step by step.
func tour(ctx context.Context, cfg lspfleet.Config, dir string) (err error) {
	if err := writeProject(dir); err != nil {
		return err
	}
	started := make(chan messages.Event, 16)
	engine, err := lspfleet.New(cfg, lspfleet.WithObserver(func(e messages.Event) {
		if e.Kind == messages.EventStarted && !e.Checker {
			started <- e
		}
	}))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	session, err := engine.NewSession(dir)
	if err != nil {
		return err
	}

	var s script
	// A model's tool calls arrive as JSON.
	call := func(title, arguments, want string) {
		s.step(title, want, func() (fmt.Stringer, error) { return session.Tool().Call(ctx, []byte(arguments)) })
	}
	call("Symbols (the first call starts gopls)", `{"action":"symbols","path":"cart/cart.go"}`, "Total")
	call("Definition", `{"action":"definition","path":"main.go","line":11,"symbol":"Total"}`, "cart/cart.go:10")
	call("References", `{"action":"references","path":"cart/cart.go","symbol":"Total"}`, "receipt/receipt.go:10")
	call("Hover", `{"action":"hover","path":"main.go","line":11,"symbol":"Total"}`, "sums the prices")

	// A host wraps its write tool like this, and adds the report to its result.
	write := func(title, path, content, want string) {
		s.step(title, want, func() (fmt.Stringer, error) {
			if err := hostWrite(ctx, session, dir, path, content); err != nil {
				return nil, err
			}
			return wholeReport(ctx, session, path)
		})
	}
	write("A write that adds a parameter, and breaks callers in other files", "cart/cart.go", cartWithTax, "receipt/receipt.go:10")
	write("One caller is fixed", "main.go", payingTax.Replace(program), "fix 1 error from an earlier write")
	write("And the other", "receipt/receipt.go", payingTax.Replace(receipt), "the errors from earlier writes are fixed")
	s.step("The review at the end of the turn", "checked: no new problems", func() (fmt.Stringer, error) { return session.Review(ctx) })

	child, err := session.Child()
	if err != nil || s.err != nil {
		return errors.Join(s.err, err)
	}
	first := <-started
	var second messages.Event
	s.step("A subagent's session starts its own server; its call is cancelled", "cancelled", func() (fmt.Stringer, error) {
		cancellable, cancel := context.WithCancel(ctx)
		defer cancel()
		failed := make(chan error, 1)
		go func() {
			_, err := child.Query(cancellable, messages.Query{Action: messages.Diagnostics, Path: "main.go"})
			failed <- err
		}()
		select {
		case second = <-started:
			cancel()
			return text(fmt.Sprintf("parent's process: %d, child's: %d\n%v", first.PID, second.PID, <-failed)), nil
		case err := <-failed:
			return nil, err
		}
	})
	s.step("So the child's server is discarded", "not_started (1 start)", func() (fmt.Stringer, error) {
		return child.Query(ctx, messages.Query{Action: messages.Status})
	})
	call("And the parent's is untouched", `{"action":"status"}`, "ready (1 start)")
	s.step("Close", "0 still running", func() (fmt.Stringer, error) {
		err := engine.Close()
		return text(fmt.Sprintf("2 servers started, %d still running", running(first.PID, second.PID))), err
	})
	return s.err
}
