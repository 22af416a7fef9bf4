// Replay measures whether reports agree with a language's own checker.
//
// It takes the commits of a Git checkout that changed several source files. In a
// copy, at each such commit, it puts one file at a time back to its earlier text:
// a real edit, left half done. It compares what a session reports with what the
// checker finds new, and times both. docs/replay.md has the method.
//
//	go run ./test/replay -checkout ~/src/cobra -preset gopls -prepare 'go mod download'
//
// It exits with 1 if they disagree anywhere, and with 2 if it could not run.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// options are the command's flags.
type options struct {
	checkout, from, only       string
	preset, server, checker    string
	prepare                    string
	edits, reaching, perCommit int
	thorough, verbose          bool
}

func main() {
	var o options
	flag.StringVar(&o.checkout, "checkout", ".", "the Git checkout, with its packages installed; it is only read")
	flag.StringVar(&o.from, "from", "HEAD", "the newest commit to take")
	flag.StringVar(&o.only, "only", "", "replay just these edits, each a `commit:path`, with white space between")
	flag.StringVar(&o.preset, "preset", "", "the server's preset: one of "+presetNames())
	flag.StringVar(&o.server, "server", "", "the server's program, if not the one that .ci/install pins")
	flag.StringVar(&o.checker, "checker", "", "the checker's program, if not the one that comes with the server")
	flag.StringVar(&o.prepare, "prepare", "", "a shell command that readies the copy, after each commit is checked out")
	flag.IntVar(&o.edits, "edits", 40, "how many edits to replay")
	flag.IntVar(&o.reaching, "reaching", 0, "how many of them must break another file, as the checker sees it")
	flag.BoolVar(&o.thorough, "thorough", false, "look for those among all edits, not only where a name changed in two files")
	flag.IntVar(&o.perCommit, "per-commit", 4, "the most edits to take from one commit")
	flag.BoolVar(&o.verbose, "v", false, "print every report")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	outcomes, err := replay(ctx, o, os.Stdout)
	stop()
	sum := summarize(outcomes)
	if sum.edits > 0 {
		fmt.Print(sum)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "replay:", err)
		os.Exit(2)
	}
	if !sum.agrees() {
		os.Exit(1)
	}
}
