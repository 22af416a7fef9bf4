package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestFreshnessLabels(t *testing.T) {
	t.Parallel()
	for mode, want := range map[script.Mode]messages.Freshness{
		script.Pull:        messages.FreshnessPull,
		script.Registered:  messages.FreshnessPull,
		script.Push:        messages.FreshnessPushVersioned,
		script.Unversioned: messages.FreshnessPushUnversioned,
	} {
		t.Run("mode="+string(mode), func(t *testing.T) {
			r := rig(t, fake.Setup{Script: script.Script{Mode: mode}, Configure: func(c *lspfleet.Config) {
				c.Servers[0].DynamicRegistration = new(mode == script.Registered)
			}})
			report := r.Edit("a.fk", "error one\n")
			reports(t, report, messages.Checked, "a.fk:1 one")
			kit.Equal(t, "the file", report.Files[0], messages.FileStatus{Path: "a.fk", Server: "fake", Status: messages.Checked, Freshness: want})
			kit.Equal(t, "the result's freshness", r.Ask(diagnostics("a.fk")).Freshness, want)
			lacks(t, report.String(), string(want))
		})
	}
}

func TestSlowFixNeverShowsTheOldError(t *testing.T) {
	eachMode(t, fake.Setup{Files: "-- a.fk --\nerror old\n", Configure: shortWait}, func(t *testing.T, r *fake.Rig) {
		problems(t, r.Ask(diagnostics("a.fk")).Diagnostics, "a.fk:1 old")
		r.Write("a.fk", "check gate slow\n")
		reports(t, r.Report("a.fk"), messages.Pending)
		r.Reached("slow")
		r.Open("slow")
		report := r.Report()
		reports(t, report, messages.Checked)
		kit.Equal(t, "resolved", report.Resolved, 1)
	})
}

func TestPushForAnOlderVersionIsIgnored(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\ncheck gate old\nerror old\n", Script: script.Script{Mode: script.Push}})
	r.Ask(at(messages.Hover, "a.fk", 2, "old"))
	r.Write("a.fk", "check gate new\nerror new\n")
	answer := make(chan messages.Result)
	go func() {
		result, _ := r.Query(t.Context(), diagnostics("a.fk"))
		answer <- result
	}()
	r.Reached("new")
	r.Open("old")
	r.Do("gate old")
	r.Open("new")
	problems(t, (<-answer).Diagnostics, "a.fk:2 new")
}

func TestRewriteWithTheSameSizeAndTime(t *testing.T) {
	eachMode(t, fake.Setup{Files: "-- a.fk --\nerror one\n-- b.fk --\n"}, func(t *testing.T, r *fake.Rig) {
		for i, word := range []string{"two", "six", "ten"} {
			r.Ask(diagnostics("a.fk"))
			before, err := os.Stat(r.Abs("a.fk"))
			kit.Check(t, err)
			r.Write("a.fk", "error "+word+"\n")
			kit.Check(t, os.Chtimes(r.Abs("a.fk"), before.ModTime(), before.ModTime()))
			kit.Equal(t, "drifted", fmt.Sprint(r.Ask(diagnostics("b.fk")).Drifted), "[a.fk]")
			kit.Equal(t, "the event's path", r.Events.Nth(t, i+1, messages.EventDrift).Path, "a.fk")
			result := r.Ask(diagnostics("a.fk"))
			problems(t, result.Diagnostics, "a.fk:1 "+word)
			kit.Equal(t, "drift reported twice", len(result.Drifted), 0)
		}
		kit.Equal(t, "drift from a reported write", len(r.Edit("a.fk", "\n").Drifted), 0)
	})
}

func TestChangeDuringAQueryIsStale(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\none\n"})
	kit.Equal(t, "stale", r.Ask(diagnostics("a.fk")).Stale, false)
	q, answer := r.Command("gate slow"), make(chan messages.Result)
	go func() {
		result, _ := r.Query(t.Context(), q)
		answer <- result
	}()
	r.Reached("slow")
	r.Write("a.fk", "two\n")
	r.Open("slow")
	kit.Equal(t, "stale", (<-answer).Stale, true)
}

func TestErrorSilenceAndExitAreNotClean(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{
		"fail -32603 broke":          "server_failed: fake answered textDocument/diagnostic with error -32603",
		"hang":                       "timeout: fake gave no answer",
		"crash":                      "server_failed: fake exited",
		"reply null":                 "server_failed: fake sent a bad answer",
		`reply {"kind":"unchanged"}`: "server_failed: fake sent a bad answer",
	} {
		t.Run(command, func(t *testing.T) {
			setup := fake.Setup{}
			if command == "hang" {
				setup.Configure = shortQuery
			}
			r := rig(t, setup)
			report := r.Edit("a.fk", "check "+command+"\n")
			reports(t, report, messages.Unavailable)
			kit.Contains(t, report.String(), "NOT checked", want)
			lacks(t, report.String(), "no new problems")
			_, err := r.Query(t.Context(), diagnostics("a.fk"))
			kit.Contains(t, fmt.Sprint(err), want)
		})
	}
}

func TestEmptyAnswersWhileLoading(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\nfunc f 1 {\n}\nerror real\n-- b.fk --\ncall f 1\n", Script: script.Script{Loading: "loaded"}})
	results := make([]chan messages.Result, 3)
	for i, q := range []messages.Query{diagnostics("a.fk"), at(messages.References, "a.fk", 1, "f"), at(messages.Definition, "b.fk", 1, "f")} {
		results[i] = make(chan messages.Result)
		go func() {
			result, _ := r.Query(t.Context(), q)
			results[i] <- result
		}()
	}
	r.Reached("loading")
	r.Open("loaded")
	problems(t, (<-results[0]).Diagnostics, "a.fk:3 real")
	kit.Equal(t, "the references", len((<-results[1]).Locations), 2)
	kit.Equal(t, "the definitions", len((<-results[2]).Locations), 1)
}

func TestLoadingThatNeverEnds(t *testing.T) {
	kit.Slow(t)
	r := rig(t, fake.Setup{
		Files: "-- a.fk --\nfunc f 1 {\n}\n", Script: script.Script{Loading: "never"},
		Configure: limits(func(l *lspfleet.Limits) { l.QueryTimeoutSeconds = 3 }),
	})
	kit.Contains(t, r.Ask(at(messages.References, "a.fk", 1, "f")).Note, "had not finished")
	kept(t, r)
	fails(t, <-r.Go(t.Context(), diagnostics("a.fk")), messages.CodeTimeout)
}

func TestCleanToCleanOnAQuietServer(t *testing.T) {
	eachMode(t, fake.Setup{Files: "-- a.fk --\nfine\n", Script: script.Script{Quiet: true}}, func(t *testing.T, r *fake.Rig) {
		reports(t, r.Edit("a.fk", "still fine\n"), messages.Checked)
		reports(t, r.Edit("a.fk", "error now\n"), messages.Checked, "a.fk:1 now")
		kept(t, r)
	})
}

func TestDependencyChanged(t *testing.T) {
	const files = "-- lib.fk --\nfunc f 1 {\n}\n-- use.fk --\ncall f 1\n"
	eachMode(t, fake.Setup{Files: files}, func(t *testing.T, r *fake.Rig) {
		problems(t, r.Ask(diagnostics("use.fk")).Diagnostics)

		r.Write("lib.fk", "func f 2 {\n}\n") // closed, and changed by a shell command
		kit.Check(t, r.Rescan(t.Context()))
		problems(t, r.Ask(diagnostics("use.fk")).Diagnostics, "use.fk:1 no func f 1")

		r.Write("lib.fk", "func f 1 {\n}\n") // closed, and written by another session
		r.With(r.NewSession(r.Root())).Report("lib.fk")
		problems(t, r.Ask(diagnostics("use.fk")).Diagnostics)

		r.Ask(diagnostics("lib.fk"))
		r.Write("lib.fk", "func f 3 {\n}\n") // open, and nobody says
		problems(t, r.Ask(diagnostics("use.fk")).Diagnostics, "use.fk:1 no func f 1")
	})
}

func TestClosedDocuments(t *testing.T) {
	setup := fake.Setup{Configure: limits(func(l *lspfleet.Limits) { l.MaxOpenDocuments = 2 })}
	eachMode(t, setup, func(t *testing.T, r *fake.Rig) {
		var paths, all []string
		for i := range 5 {
			paths, all = append(paths, fmt.Sprint(i, ".fk")), append(all, fmt.Sprint(i, ".fk:1 broken"))
			r.Write(paths[i], "error broken\n")
		}
		reports(t, r.Report(paths...), messages.Checked, all...)
		for i, path := range paths {
			problems(t, r.Ask(diagnostics(path)).Diagnostics, all[i])
		}

		kit.Check(t, os.Remove(r.Abs("4.fk")))
		history := r.Do("history")
		kit.Contains(t, history, "didClose 0.fk", "didClose 4.fk\ndidChangeWatchedFiles deleted 4.fk")
		kit.Equal(t, "the documents left open", strings.Count(history, "didOpen")-strings.Count(history, "didClose"), 2)
		r.Write("4.fk", "error again\n")
		problems(t, r.Ask(diagnostics("4.fk")).Diagnostics, "4.fk:1 again")

		seen := map[string]bool{}
		for _, version := range regexp.MustCompile(` v\d+`).FindAllString(r.Do("history"), -1) {
			kit.Equal(t, "whether"+version+" was used before", seen[version], false)
			seen[version] = true
		}
	})
}

func TestConcurrentQueriesBeyondTheOpenLimit(t *testing.T) {
	setup := fake.Setup{Configure: limits(func(l *lspfleet.Limits) { l.MaxOpenDocuments = 2 })}
	eachMode(t, setup, func(t *testing.T, r *fake.Rig) {
		counts := make(chan int)
		for i := range 30 {
			r.Write(fmt.Sprint(i, ".fk"), "error broken\n")
			go func() {
				result, _ := r.Query(t.Context(), diagnostics(fmt.Sprint(i, ".fk")))
				counts <- len(result.Diagnostics)
			}()
		}
		for range 30 {
			kit.Equal(t, "the number of diagnostics", <-counts, 1)
		}
	})
}

func TestServersThatTakeNoChanges(t *testing.T) {
	r := rig(t, fake.Setup{Script: script.Script{Capabilities: `{"textDocumentSync":{"openClose":true},"hoverProvider":true,"diagnosticProvider":{}}`}})
	reports(t, r.Edit("a.fk", "error one\n"), messages.Checked, "a.fk:1 one")
	report := r.Edit("a.fk", "error two\n")
	reports(t, report, messages.Checked, "a.fk:1 two")
	lacks(t, r.Do("history"), "didChange a.fk")
}
