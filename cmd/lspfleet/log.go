package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/activity"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/terminal"
)

// This file shows the user what the hook has done: call by call in the log command, and session by session
// in status. Neither needs a daemon, or a configuration that is valid.

const (
	// followGap is the time between two looks at the log.
	followGap = 200 * time.Millisecond
	// followBacklog is how many earlier entries come before those that are followed.
	followBacklog = 20
	// recent is how long status lists a session after its last call.
	recent = 24 * time.Hour
)

func (a *app) logCommand() *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use: "log", Short: "Show what the hook has told your agents, and how long they waited",
		Long: "Show what the hook has told your agents, how long they waited, and what was not checked.\n" +
			"With --workspace, --config or --join, only the calls for that folder or file are listed.",
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: interruptible(func(ctx context.Context, _ []string) error { return a.showLog(ctx, follow) }),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "show the last calls, and then each new one")
	cmd.Flags().BoolVar(&a.json, "json", false, "print one JSON object for each call")
	return cmd
}

func (a *app) showLog(ctx context.Context, follow bool) error {
	view, err := a.logView()
	if err != nil {
		return err
	}
	for isFirst := true; ; isFirst = false {
		entries, err := view.next()
		if err != nil {
			return err
		}
		if !a.json {
			entries = slices.DeleteFunc(entries, isRoutine)
		}
		if isFirst && len(entries) == 0 {
			a.note("no call of the hook is in the log; lspfleet setup AGENT installs the hook")
		}
		if isFirst && follow {
			entries = entries[max(0, len(entries)-followBacklog):]
		}
		for _, e := range entries {
			a.printEntry(e)
		}
		a.noteUnread(&view.reader)
		if !follow || a.out.Err() != nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(followGap):
		}
	}
}

// A logView is the part of the log that the flags ask for.
type logView struct {
	reader activity.Reader
	// Either may be "", for all.
	config, workspace string
}

func (a *app) logView() (view logView, err error) {
	view.reader.Log, err = activity.Default()
	if err != nil {
		return view, err
	}
	if a.configFlag != "" || a.joinFlag != "" {
		source, err := settings.Choose(a.configFlag, a.joinFlag)
		if err != nil {
			return view, err
		}
		view.config = project.Real(source.Path)
	}
	if a.workspaceFlag != "" {
		p, err := a.place()
		if err != nil {
			return view, err
		}
		view.workspace = p.workspace
	}
	return view, nil
}

func (v *logView) next() ([]activity.Entry, error) {
	entries, err := v.reader.Next()
	if err != nil {
		return nil, fmt.Errorf("the log cannot be read (%w); remove %s", err, v.reader.Log.Dir)
	}
	return slices.DeleteFunc(entries, func(e activity.Entry) bool {
		_, isInside := below(v.workspace, e.Workspace)
		return v.workspace != "" && !isInside || v.config != "" && e.Config != v.config
	}), nil
}

// below is a path from dir, or the path as it is if it lies elsewhere.
func below(dir, path string) (rel string, isInside bool) {
	rel, err := filepath.Rel(dir, path)
	if err != nil || !filepath.IsLocal(rel) {
		return path, false
	}
	return rel, true
}

func (a *app) noteUnread(reader *activity.Reader) {
	if reader.Damaged > 0 {
		a.note("the log has " + plural(reader.Damaged, "damaged line") + ", as a full disk or a crash leaves")
	}
	if reader.Later > 0 {
		a.note("the log has " + plural(reader.Later, "line") + " that only a later version of lspfleet can read")
	}
	reader.Damaged, reader.Later = 0, 0
}

// isRoutine tells a call before a tool that was quick and went well.
func isRoutine(e activity.Entry) bool {
	isBefore := e.Event == activity.BeforeWrite || e.Event == activity.BeforeCommand || e.Event == activity.BeforeQuery
	return isBefore && e.Failure == "" && e.WaitedSeconds < 1
}

func (a *app) printEntry(e activity.Entry) {
	if a.json {
		a.out.JSON(e)
		return
	}
	who := strings.TrimSpace(word(e.Agent) + " " + word(shortID(e.Session)))
	if e.Subagent != "" {
		who += "/" + word(shortID(e.Subagent))
	}
	what := strings.ReplaceAll(word(string(cmp.Or(e.Event, "call"))), "_", " ")
	for _, path := range e.Paths {
		rel, _ := below(e.Workspace, path)
		what += " " + word(rel)
	}
	if e.Workspace != "" {
		what += " in " + word(e.Workspace)
	}
	colour, result := resultOf(e)
	heading := fmt.Sprintf("%s  %s  %s: ", e.Time.Local().Format(time.DateTime), who, what)
	a.out.Marked(heading, colour, result, ", waited "+seconds(e.WaitedSeconds))

	toModel := "told the model"
	if e.SentBack {
		toModel = "sent the model back"
	}
	a.printDetail(toModel, e.ToModel)
	a.printDetail("told you", e.ToUser)
	a.printDetail("failure", e.Failure)
	a.printGaps(e.Gaps)
}

// resultOf calls nothing clean unless a report has shown that.
func resultOf(e activity.Entry) (terminal.Colour, string) {
	switch {
	case e.Failure != "":
		return terminal.Red, "failed"
	case e.Errors > 0:
		return terminal.Red, plural(e.Errors, "error")
	case len(e.Gaps) > 0:
		return terminal.Yellow, "not fully checked"
	case e.Standing > 0:
		return terminal.Yellow, plural(e.Standing, "error") + " not fixed yet"
	case e.IsClean():
		return terminal.Green, "no new errors"
	case e.ExpectsReport():
		return terminal.Plain, "nothing checked"
	}
	return terminal.Plain, "done"
}

// printDetail indents every line of a text, so that none can pass for an entry.
func (a *app) printDetail(label, text string) {
	if text != "" {
		a.out.Line("  " + terminal.Indent(label+": "+text))
	}
}

func (a *app) printGaps(gaps []activity.Gap) {
	for _, gap := range gaps {
		text := gap.Text
		if gap.Cure != "" {
			text += "\n" + gap.Cure
		}
		a.printDetail("gap "+string(gap.Code), text)
	}
}

// recentSessions never fails status, whose first job is the daemon.
func (a *app) recentSessions() []activity.Summary {
	view, err := a.logView()
	var entries []activity.Entry
	if err == nil {
		entries, err = view.next()
	}
	if err != nil {
		a.note(err.Error())
	}
	return slices.DeleteFunc(activity.Summarize(entries), func(s activity.Summary) bool { return time.Since(s.LastCall) > recent })
}

func (a *app) printSessions(sessions []activity.Summary) {
	for _, s := range sessions {
		state := "last call"
		if s.Ended {
			state = "ended"
		}
		when := s.LastCall.Local().Format(time.DateTime)
		a.out.Line(fmt.Sprintf("%s %s in %s, %s %s", word(s.Agent), word(shortID(s.Session)), word(s.Workspace), state, when))
		counts := fmt.Sprintf("  %s checked, %s caught, waited %s, %s",
			plural(s.WritesChecked, "write"), plural(s.ErrorsCaught, "error"), seconds(s.WaitedSeconds), plural(len(s.OpenGaps), "open gap"))
		if s.FailedCalls > 0 {
			counts += ", " + plural(s.FailedCalls, "failed call")
		}
		a.out.Line(counts)
		a.printGaps(s.OpenGaps)
	}
}

// shortID is the end of an id. Some agents begin theirs with the time, so that many begin alike.
func shortID(id string) string {
	const length = 8
	letters := []rune(id)
	return string(letters[max(0, len(letters)-length):])
}

// word quotes a name unless it reads as one word.
func word(name string) string {
	quoted := strconv.Quote(name)
	if quoted != `"`+name+`"` || strings.Contains(name, " ") {
		return quoted
	}
	return name
}

func seconds(n float64) string {
	return time.Duration(n * float64(time.Second)).Round(time.Millisecond).String()
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
