package check

import (
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/account"
)

// This file takes a large check through the server a few files at a time. The steps share one
// baseline, which is dear to choose.

func (r run) inSteps() (Outcome, error) {
	allowed := r.client.deadline.Sub(r.client.began)
	var all Outcome
	for files := range slices.Chunk(r.order.Files, r.order.AtOnce) {
		step := r.narrowedTo(files, allowed)
		if err := step.diagnoseAll(); err != nil {
			return Outcome{}, err
		}
		answer, err := step.answer()
		if err != nil {
			return Outcome{}, err
		}
		answer.Files = append(all.Answer.Files, answer.Files...)
		answer.Caveats = append(all.Answer.Caveats, answer.Caveats...)
		answer.Partial = answer.Partial || all.Answer.Partial
		all = Outcome{Answer: answer, Changed: append(all.Changed, step.changed...)}
	}
	return all, nil
}

// narrowedTo is the run for some of its files. It has its time anew, since the deadline is for each answer.
func (r run) narrowedTo(files []account.Wanted, allowed time.Duration) *run {
	order, c := *r.order, *r.client
	// The check's other fields are the account's, which changes them meanwhile.
	order.Check = &account.Check{Files: files, AtOnce: order.AtOnce, InBaseline: order.InBaseline, Changes: order.Changes}
	c.began = time.Now()
	c.deadline = c.began.Add(allowed)
	r.order, r.client, r.found = &order, &c, map[string]diagnosis{}
	return &r
}
