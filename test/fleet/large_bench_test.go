//go:build linux

package fleet

import (
	"flag"
	"fmt"
	"os"
	"runtime/pprof"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

// These benchmarks are about large changes and large roots, in a generated Python project. Each runs on ty, as
// server and checker, and on the fake, which takes so little time that the engine's own shows.
var (
	codemodFiles = flag.Int("codemod-files", 300, "the files of the smaller codemod")
	rootFiles    = flag.Int("root-files", 50_000, "the files of the root that sessions share")
	heapProfile  = flag.String("sessions-heap", "", "a file for the profile of the heap with all sessions open")
)

func onPythonServers(b *testing.B, run func(b *testing.B, config lspfleet.Config)) {
	config := lspfleet.Config{
		Limits: lspfleet.Limits{TimeoutSeconds: 300, WriteWaitSeconds: 300},
		Fleet:  lspfleet.FleetConfig{MaxServers: 32},
	}
	b.Run("fake", func(b *testing.B) {
		server, checker := fake.Server(script.Script{}), fake.Checker(script.Script{})
		server.Extensions, server.Imports = []string{"py"}, "python"
		checker.Extensions = server.Extensions
		config.Servers, config.Checkers = []lspfleet.ServerConfig{server}, []lspfleet.CheckerConfig{checker}
		run(b, config)
	})
	b.Run("ty", func(b *testing.B) {
		config.Servers, config.Checkers = []lspfleet.ServerConfig{{Preset: "ty", Command: kit.Program(b, "ty")}}, nil
		run(b, config)
	})
}

func moduleName(i int) string { return fmt.Sprintf("app.p%d.m%d", i/20, i) }

func modulePath(i int) string { return fmt.Sprintf("app/p%d/m%d.py", i/20, i) }

// moduleText imports two earlier modules, so that a change to one is seen by many.
func moduleText(i int) string {
	text := ""
	if i > 0 {
		text = fmt.Sprintf("from %s import f%d\nfrom %s import f%d\n", moduleName(i/2), i/2, moduleName(i/3), i/3)
	}
	return text + fmt.Sprintf("\n\ndef f%[1]d(a: int) -> int:\n    return f%[2]d(a) + f%[3]d(a)\n", i, i/2, i/3)
}

func pythonRepository(b *testing.B, files int) *kit.Repository {
	r := kit.NewRepository(b, "git init -q; git config user.name t; git config user.email t@example.com; git config gc.auto 0; touch ty.toml")
	for i := range files {
		kit.Write(b, r.Root, modulePath(i), moduleText(i))
	}
	r.Run("git add .; git commit -qm one")
	return r
}

// BenchmarkCodemod times a command that changes every file, from its end to that of the turn, with the server running.
func BenchmarkCodemod(b *testing.B) {
	const eachFile = "find . -name '*.py' | xargs sed -i "
	for _, c := range []struct {
		name, command string
		isBroken      bool
	}{
		{"signature", eachFile + "'s/a: int/a: int, b: int = 0/'", false},
		{"error", eachFile + "'$a error = missing'", true},
		{"move", "mv app shop; " + eachFile + "'s/from app/from shop/'", false},
	} {
		b.Run(c.name, func(b *testing.B) {
			onPythonServers(b, func(b *testing.B, config lspfleet.Config) {
				var small, large []time.Duration
				for b.Loop() {
					small = append(small, timeCodemod(b, config, *codemodFiles, c.command, c.isBroken))
					large = append(large, timeCodemod(b, config, 10**codemodFiles, c.command, c.isBroken))
				}
				b.ReportMetric(kit.MedianMillis(small), "small-ms")
				b.ReportMetric(kit.MedianMillis(large), "large-ms")
				b.ReportMetric(kit.MedianMillis(large)/kit.MedianMillis(small), "ratio")
			})
		})
	}
}

func timeCodemod(b *testing.B, config lspfleet.Config, files int, command string, isBroken bool) time.Duration {
	r, engine := pythonRepository(b, files), kit.Engine(b, config)
	defer func() { kit.Check(b, engine.Close()) }()
	s := kit.Session(b, engine, r.Root)
	_, err := s.BeforeTurn(b.Context())
	kit.Check(b, err)
	_, err = s.Query(b.Context(), messages.Query{Action: messages.Diagnostics, Path: modulePath(0)})
	kit.Check(b, err)
	kit.Check(b, s.BeforeCommand(b.Context()))
	r.Run(command)
	return kit.Timed(func() {
		report, err := s.AfterCommand(b.Context())
		kit.Check(b, err)
		if report.Status != messages.Checked || len(report.Files) < files || isBroken != (report.Total == files) {
			b.Fatalf("the report is wrong:\n%s", report)
		}
		endTurn(b, s)
	})
}

// endTurn also makes the record, as the daemon does.
func endTurn(b *testing.B, s *lspfleet.Session) {
	report, err := s.Review(b.Context())
	kit.Check(b, err)
	if report.Status != messages.Checked || report.Verdicts == nil {
		b.Fatalf("there is no verdict:\n%s", report)
	}
	_, err = s.Record(b.Context())
	kit.Check(b, err)
}

// BenchmarkSessionsOnOneRoot sets the engine's heap with twenty sessions against that with one. Each has had
// a turn, in which it added a function, and has its server and its verdict. Every fourth has added a file too.
func BenchmarkSessionsOnOneRoot(b *testing.B) {
	onPythonServers(b, func(b *testing.B, config lspfleet.Config) {
		for b.Loop() {
			r, engine := pythonRepository(b, *rootFiles), kit.Engine(b, config)
			sessions := []*lspfleet.Session{startTurn(b, engine, r.Root, 0)}
			endTurn(b, sessions[0])
			one := float64(measure().HeapKB) / 1024
			for i := 1; i < 20; i++ {
				sessions = append(sessions, startTurn(b, engine, r.Root, i))
			}
			for _, s := range sessions {
				endTurn(b, s)
			}
			twenty := float64(measure().HeapKB) / 1024
			writeHeapProfile(b)
			b.ReportMetric(one, "one-MB")
			b.ReportMetric(twenty, "twenty-MB")
			b.ReportMetric(twenty/one, "ratio")
			kit.Check(b, engine.Close())
		}
	})
}

func startTurn(b *testing.B, engine *lspfleet.Engine, root string, number int) *lspfleet.Session {
	s := kit.Session(b, engine, root)
	_, err := s.BeforeTurn(b.Context())
	kit.Check(b, err)
	module := *rootFiles - 1 - number
	writeFile(b, s, modulePath(module), moduleText(module)+"\n\ndef added() -> None: ...\n")
	if number%4 == 0 {
		writeFile(b, s, fmt.Sprintf("app/new%d.py", number), "x = 1\n")
	}
	return s
}

func writeFile(b *testing.B, s *lspfleet.Session, path, text string) {
	kit.Check(b, s.BeforeWrite(b.Context(), path))
	kit.Write(b, s.Root(), path, text)
	_, err := s.AfterWrite(b.Context(), path)
	kit.Check(b, err)
}

func writeHeapProfile(b *testing.B) {
	if *heapProfile == "" {
		return
	}
	file, err := os.Create(*heapProfile)
	kit.Check(b, err)
	kit.Check(b, pprof.WriteHeapProfile(file))
	kit.Check(b, file.Close())
}
