package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// This file plans the turns of -forward. Commits that a project merged have passed its checks. Played
// forward as turns, none of them should send the agent back.

// planForward makes a turn of each of the last commits that changed a source or
// project file. The commits between them join the next turn. It also returns the
// edits that lead from HEAD to the state before the first turn that is played.
func planForward(c *checkout, o options) (turns []turn, rewind []edit, err error) {
	const commitsPerTurn = 20
	args := []string{"--first-parent", "--diff-merges=first-parent", "--max-count=" + strconv.Itoa(o.turns*commitsPerTurn), "--"}
	commits, err := c.log(append(args, strings.Fields(o.paths)...)...)
	if err != nil {
		return nil, nil, err
	}
	number := o.turns + 1
	for _, commit := range commits {
		if slices.ContainsFunc(commit.changes, affectsBuild) {
			number--
			if number == 0 {
				break
			}
			turns = slices.Insert(turns, 0, turn{number: number, kind: "forward", commit: commit.id})
		}
		for _, ch := range commit.changes {
			back, err := c.editFor(ch.reversed())
			if err != nil {
				return nil, nil, fmt.Errorf("leave %s out with -paths: %w", ch.path, err)
			}
			if number >= o.only {
				rewind = append(rewind, back)
			}
			// What came after the last turn is rewound, and never played.
			if len(turns) == 0 {
				continue
			}
			e, err := c.editFor(ch)
			if err != nil {
				return nil, nil, fmt.Errorf("leave %s out with -paths: %w", ch.path, err)
			}
			steps := []edit{e}
			if o.hunks {
				steps, err = c.hunksOf(ch, e)
			}
			if err != nil {
				return nil, nil, err
			}
			turns[0].edits = slices.Insert(turns[0].edits, 0, steps...)
		}
	}
	if len(turns) < o.turns {
		return nil, nil, fmt.Errorf("the history has commits for only %d turns", len(turns))
	}
	random := rand.New(rand.NewPCG(o.seed, 0))
	for i := range turns {
		turns[i].tool = chooseTool(random, turns[i].edits)
		if o.hunks {
			turns[i].tool = "Edit"
		}
	}
	return turns, rewind, nil
}

func affectsBuild(ch change) bool {
	return sourceName.MatchString(ch.path) || projectName.MatchString(ch.path)
}
