package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

func keys(set func(*lspfleet.ServerConfig)) func(*lspfleet.Config) {
	return func(c *lspfleet.Config) { set(&c.Servers[0]) }
}

var genericFault = keys(func(s *lspfleet.ServerConfig) { s.PlantedFault = nil })

func TestServerThatFindsTheGenericFaultIsProven(t *testing.T) {
	eachMode(t, fake.Setup{Configure: genericFault}, func(t *testing.T, r *fake.Rig) {
		kit.Contains(t, r.Edit("a.fk", "one\n").String(), "checked: no new problems")
		reports(t, r.Edit("a.fk", "error two\n"), messages.Checked, "a.fk:1 two")
	})
}

func TestServerThatMissesTheGenericFaultIsUnproven(t *testing.T) {
	eachMode(t, fake.Setup{Script: script.Script{Blind: true}, Configure: genericFault}, func(t *testing.T, r *fake.Rig) {
		first, second := r.Edit("a.fk", "one\n"), r.Edit("a.fk", "two\n")
		review, err := r.Review(t.Context())
		kit.Check(t, err)
		for _, report := range []messages.Report{first, second, review} {
			reports(t, report, messages.Checked)
			if !report.Unproven || !strings.HasPrefix(report.String(), "not fully checked: a server is unproven") {
				t.Fatalf("it passes for clean:\n%s", report)
			}
		}
		kit.Contains(t, first.Note, "lspfleet doctor")
		kit.Equal(t, "whether the first and the second are quiet", [2]bool{first.Quiet(), second.Quiet()}, [2]bool{false, true})
		kit.Equal(t, "the file is unproven", second.Files[0].Unproven, true)
		kit.Equal(t, "a result is unproven", r.Ask(diagnostics("a.fk")).Unproven, true)
		kit.Equal(t, "a file with an error is unproven", r.Edit("a.fk", "error three\n").Unproven, false)
		kept(t, r)
	})
}

func TestOperatorsFaultReplacesTheGenericOne(t *testing.T) {
	t.Parallel()
	for fault, want := range map[string]messages.CheckStatus{"error planted\n": messages.Checked, "": messages.Checked, "harmless\n": messages.Unavailable} {
		r := fake.New(t, fake.Setup{Script: script.Script{Blind: true}, Configure: keys(func(s *lspfleet.ServerConfig) { s.PlantedFault = &fault })})
		report := r.Edit("a.fk", "one\n")
		reports(t, report, want)
		kit.Equal(t, "unproven", report.Unproven, false)
	}
}

func TestServerThatIsSilentOnCleanFiles(t *testing.T) {
	t.Parallel()
	for freshness, set := range map[messages.Freshness]func(*lspfleet.ServerConfig){
		messages.FreshnessPushBeforeReply: func(s *lspfleet.ServerConfig) { s.Diagnostics, s.Barrier = "barrier", "textDocument/hover" },
		messages.FreshnessPushUnversioned: func(s *lspfleet.ServerConfig) { s.Diagnostics, s.QuietMillis = "quiet", 10 },
	} {
		r := fake.New(t, fake.Setup{Script: script.Script{Mode: script.Unversioned, Terse: true}, Configure: keys(set)})
		clean := r.Edit("a.fk", "one\n")
		reports(t, clean, messages.Checked)
		kit.Equal(t, "freshness", clean.Files[0].Freshness, freshness)
		reports(t, r.Edit("a.fk", "error two\n"), messages.Checked, "a.fk:1 two")
		kit.Equal(t, "standing, of which nothing was pushed", r.Edit("a.fk", "error two\nthree\n").Standing, 1)
		kit.Equal(t, "resolved", r.Edit("a.fk", "four\n").Resolved, 1)
	}
}

func TestReopenAlwaysSendsNoChange(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\n", Script: script.Script{Mode: script.Unversioned}, Configure: keys(func(s *lspfleet.ServerConfig) { s.Reopen = "always" })})
	for i := range 5 {
		reports(t, r.Edit("a.fk", fmt.Sprint("error e", i, "\n")), messages.Checked, fmt.Sprint("a.fk:1 e", i))
		kit.Equal(t, "resolved", r.Edit("a.fk", "\n").Resolved, 1)
	}
	history := r.Do("history")
	lacks(t, history, "didChange a.fk")
	kit.Contains(t, history, "didClose a.fk\nfence\ndidOpen a.fk")
}

func TestSparePushAfterWorkIsNotTheAnswer(t *testing.T) {
	r := rig(t, fake.Setup{Script: script.Script{Mode: script.Unversioned}, Configure: keys(func(s *lspfleet.ServerConfig) { s.Reopen = "always" })})
	commands := []string{
		notifies("$/progress", `{"token":"index","value":{"kind":"begin"}}`),
		notifies("$/progress", `{"token":"index","value":{"kind":"end"}}`),
		notifies("textDocument/publishDiagnostics", `{"uri":"`+lsp.URI(r.Root())+`/a.fk","diagnostics":[]}`),
		"toil 20",
	}
	reports(t, r.Edit("a.fk", "error one\ncheck "+strings.Join(commands, " & ")+"\n"), messages.Checked, "a.fk:1 one")
}

// logs is a command by which the fake logs a text.
func logs(text string) string {
	return notifies("window/logMessage", `{"type":1,"message":"`+text+`"}`)
}

// notifies is a command by which it sends any notification.
func notifies(method, params string) string {
	body := `{"jsonrpc":"2.0","method":"` + method + `","params":` + params + `}`
	return fmt.Sprintf(`print Content-Length: %d\r\n\r\n%s`, len(body), strings.ReplaceAll(body, `"`, `\"`))
}

func TestStartWaitsForTheSignAndQuotesTheLog(t *testing.T) {
	kit.Slow(t)
	t.Parallel()
	start := func(says string, seconds int) error {
		r := fake.New(t, fake.Setup{Script: script.Script{OnStart: logs(says)}, Configure: func(c *lspfleet.Config) {
			c.Servers[0].ReadyAfter, c.Limits.StartTimeoutSeconds = `^window/logMessage .*"indexed"`, seconds
		}})
		return r.Start(t.Context(), "fake")
	}
	kit.Check(t, start("indexed", 60))
	fails(t, start("cannot make a folder", 3), messages.CodeTimeout, "Its log ends with:\ncannot make a folder")
}

func TestPlacesAreFilledIn(t *testing.T) {
	r := rig(t, fake.Setup{Script: script.Script{Source: "${root_uri}"}, Configure: keys(func(s *lspfleet.ServerConfig) {
		s.Env = map[string]string{"DATA": "${scratch} ${root} ${other}"}
		s.Settings = []byte(`{"folder":"${root_uri}"}`)
	})})
	kit.Equal(t, "the argument", r.Edit("a.fk", "error one\n").Diagnostics[0].Source, lsp.URI(r.Root()))
	kit.Contains(t, r.Do("env"), "DATA="+r.Scratches("")[0]+" "+r.Root()+" ${other}")
	kit.Contains(t, r.Do(`ask workspace/configuration {"items":[{"section":"folder"}]}`), lsp.URI(r.Root()))
}

func TestManyServersKeepThePromptShort(t *testing.T) {
	r := rig(t, fake.Setup{Configure: func(c *lspfleet.Config) {
		for i := range 200 {
			s := c.Servers[0]
			s.Name, s.Extensions = fmt.Sprint("server", i), []string{fmt.Sprint("x", i)}
			c.Servers = append(c.Servers, s)
		}
	}})
	reports(t, r.Edit("a.x199", "error one\n"), messages.Checked, "a.x199:1 one")
	prompt := r.Tool().PromptContext()
	if kit.Contains(t, prompt, "fk, x0, ", " more. "); len(prompt) > 1000 {
		t.Fatalf("the prompt has %d bytes: %s", len(prompt), prompt)
	}
}
