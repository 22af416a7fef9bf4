// Recreate measures the false errors of the presets that check one file at a time.
//
// A committed file is nearly always sound. So it takes each away, writes it back as an agent
// would, and prints the errors in that write's report, for a reader to judge.
// doc.go has the method.
//
//	go run ./test/recreate -presets json,yaml ~/src/one ~/src/another
//
// It exits with 1 if a report had an error, and with 2 if it could not run.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
)

// options are the command's flags and arguments.
type options struct {
	checkouts, presets []string
	files, jobs        int
	seed               uint64
	verbose            bool
}

func main() {
	var o options
	presets := flag.String("presets", "json,yaml,tombi,taplo,css,html,dockerfile,bash", "the `presets` to measure, with commas between")
	flag.IntVar(&o.files, "files", 100, "the most files of one checkout that a preset gets")
	flag.IntVar(&o.jobs, "jobs", 8, "how many checkouts are worked on at once")
	flag.Uint64Var(&o.seed, "seed", 1, "chooses the files")
	flag.BoolVar(&o.verbose, "v", false, "also print each file that was skipped, and each warning")
	flag.Parse()
	o.presets = strings.Split(*presets, ",")
	o.checkouts = flag.Args()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	hasErrors, err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "recreate:", err)
		os.Exit(2)
	}
	if hasErrors {
		os.Exit(1)
	}
}
