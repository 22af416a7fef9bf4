// Faults plants seeded faults in a checkout, one at a time, and holds the tests that lspfleet names against those that
// then fail. It edits the checkout and restores it. doc.go has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
)

type options struct {
	root, sources, suite, failed string
	faults, skip                 int
	seed                         uint64
}

func main() {
	var o options
	flag.StringVar(&o.root, "root", ".", "a clean Git checkout")
	flag.StringVar(&o.sources, "sources", "", "a regular expression for the paths of the files to plant faults in")
	flag.StringVar(&o.suite, "suite", "", "a shell command that runs all tests; status 124, as from timeout, discards the fault")
	flag.StringVar(&o.failed, "failed", "", "a regular expression for its output, whose group is a test file or folder that failed")
	flag.IntVar(&o.faults, "faults", 10, "how many faults must make a test fail")
	flag.IntVar(&o.skip, "skip", 0, "how many faults to pass over, to go on from an earlier run")
	flag.Uint64Var(&o.seed, "seed", 1, "orders the faults")
	flag.Parse()
	if err := measure(o, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "faults:", err)
		os.Exit(1)
	}
}

// A fault replaces some text at an offset of a file.
type fault struct {
	file     string
	at       int
	old, now string
}

// swaps each turn a condition round, and keep the code compiling.
var swaps = [][2]string{
	{" == ", " != "}, {" != ", " == "}, {" === ", " !== "}, {" !== ", " === "}, {" && ", " || "}, {" || ", " && "},
	{" is None", " is not None"}, {" is not None", " is None"}, {"if not ", "if "}, {"if (!", "if ("},
}

// faultsIn lists every fault, in an order that takes one from each file in turn.
func faultsIn(o options) (faults []fault, err error) {
	sources, err := regexp.Compile(o.sources)
	if err != nil {
		return nil, err
	}
	listing, err := exec.Command("git", "-C", o.root, "ls-files", "-z").Output()
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(o.seed, 0))
	var byFile [][]fault
	for file := range strings.SplitSeq(string(listing), "\x00") {
		if file == "" || !sources.MatchString(file) || strings.HasSuffix(file, "_test.go") {
			continue
		}
		text, err := fs.ReadFile(os.DirFS(o.root), file)
		if err != nil {
			return nil, err
		}
		var own []fault
		for _, swap := range swaps {
			for _, span := range regexp.MustCompile(regexp.QuoteMeta(swap[0])).FindAllIndex(text, -1) {
				own = append(own, fault{file, span[0], swap[0], swap[1]})
			}
		}
		random.Shuffle(len(own), func(i, j int) { own[i], own[j] = own[j], own[i] })
		byFile = append(byFile, own)
	}
	random.Shuffle(len(byFile), func(i, j int) { byFile[i], byFile[j] = byFile[j], byFile[i] })
	for round := 0; len(byFile) > 0; round++ {
		byFile = slices.DeleteFunc(byFile, func(own []fault) bool { return len(own) <= round })
		for _, own := range byFile {
			faults = append(faults, own[round])
		}
	}
	return faults, nil
}

// An outcome is what one fault led to. failed is empty if no test noticed it.
type outcome struct {
	messages.AffectedTests
	failed []string
}

func measure(o options, out io.Writer) (err error) {
	faults, err := faultsIn(o)
	if err != nil {
		return err
	}
	pattern, err := regexp.Compile("(?m)" + o.failed)
	if err != nil || pattern.NumSubexp() != 1 || o.suite == "" {
		return errors.Join(err, errors.New("give -suite, and -failed with one group"))
	}
	if output, status := run(o); status != 0 {
		return fmt.Errorf("the suite fails with no fault:\n%s", output)
	}
	engine, err := lspfleet.New(lspfleet.Config{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	session, err := engine.NewSession(o.root)
	if err != nil {
		return err
	}
	var noticed, misses, named, suite int
	for i := o.skip; i < len(faults) && noticed < o.faults; i++ {
		result, err := try(o, session, faults[i], pattern)
		if err != nil {
			return err
		}
		missed := result.missed()
		_, _ = fmt.Fprintf(out, "%d %s@%d: named %d of %d, failed %q, missed %q\n",
			i, faults[i].file, faults[i].at, len(result.Files), result.Suite, result.failed, missed)
		if len(result.failed) > 0 {
			noticed++
			misses += len(missed)
			named += len(result.Files)
			suite += result.Suite
		}
	}
	_, _ = fmt.Fprintf(out, "%d faults, %d misses, %d of %d test files named\n", noticed, misses, named, suite)
	if misses > 0 || noticed < o.faults {
		return errors.New("a failing test was not named, or too few faults were noticed")
	}
	return nil
}

// wholeSuite stands for the failure of a suite that names no file, as when it cannot be loaded.
const wholeSuite = "*"

func try(o options, session *lspfleet.Session, f fault, pattern *regexp.Regexp) (result outcome, err error) {
	file := filepath.Join(o.root, f.file)
	text, err := os.ReadFile(file)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, os.WriteFile(file, text, 0o644)) }()
	if err := os.WriteFile(file, slices.Concat(text[:f.at], []byte(f.now), text[f.at+len(f.old):]), 0o644); err != nil {
		return result, err
	}
	result.AffectedTests, err = session.AffectedTests(context.Background(), "HEAD")
	output, status := run(o)
	if status == 0 || status == 124 {
		return result, err
	}
	for _, match := range pattern.FindAllStringSubmatch(output, -1) {
		result.failed = append(result.failed, path.Clean(match[1]))
	}
	if result.failed == nil {
		result.failed = []string{wholeSuite}
	}
	slices.Sort(result.failed)
	result.failed = slices.Compact(result.failed)
	return result, err
}

func run(o options) (output string, status int) {
	cmd := exec.Command("sh", "-c", o.suite)
	cmd.Dir = o.root
	data, _ := cmd.CombinedOutput() // the status says it
	return string(data), cmd.ProcessState.ExitCode()
}

// missed lists what failed and would not have been run.
func (r outcome) missed() []string {
	return slices.DeleteFunc(slices.Clone(r.failed), func(name string) bool {
		if name == wholeSuite {
			return len(r.Files) == r.Suite
		}
		return slices.ContainsFunc(r.Files, func(f messages.TestFile) bool {
			return f.NotRun == "" && (f.Path == name || path.Dir(f.Path) == name)
		})
	})
}
