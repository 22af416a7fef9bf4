package main

import (
	"context"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/probe"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/terminal"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is doctor's part about checkers. It runs none of them.

// checkers says who judges the workspace's projects. Projects of which there is the same to
// say share a line.
func (d *doctor) checkers(ctx context.Context, p *probe.Probe) {
	planned, err := p.Checkers(ctx)
	if err != nil {
		d.report("checkers", "", err)
	}
	for len(planned) > 0 {
		first := planned[0]
		var projects []string
		planned = slices.DeleteFunc(planned, func(other messages.PlannedVerdict) bool {
			isAlike := other.Checker == first.Checker && other.Program == first.Program && slices.Equal(other.Gaps, first.Gaps)
			if isAlike {
				projects = append(projects, other.Project)
			}
			return isAlike
		})
		d.checker(first, projects)
	}
}

func (d *doctor) checker(planned messages.PlannedVerdict, projects []string) {
	colour, word := terminal.Green, "ok"
	lines := []string{"the verdict is from " + planned.Program}
	if planned.Program == "" {
		lines = []string{"it cannot run"}
	}
	for _, gap := range planned.Gaps {
		colour, word = terminal.Yellow, "note"
		lines = append(lines, gap.Text, gap.Cure)
	}
	// To keep the workspace's code from running is the operator's choice.
	isFault := func(gap messages.Gap) bool { return gap.Code != messages.GapWorkspaceCode }
	if planned.Program == "" && slices.ContainsFunc(planned.Gaps, isFault) {
		d.failed = true
		colour, word = terminal.Red, "missing"
	}
	d.finding(colour, word, "checker "+planned.Checker+" in "+joinFirst(projects), strings.Join(lines, "\n"))
}
