package account

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/account/reported"
	"github.com/lspfleet/lspfleet/messages"
)

// This file keeps a write's report from calling something an error that the project's checker
// will not. Such a problem is still kept, since it counts in a review where no checker has judged.

// weigh gives a file's problems their agreement: what its language foresees, and what verdicts have shown.
func (s *serverAccount) weigh(problems []reported.Problem, answer *Finding) {
	for i := range problems {
		p := &problems[i]
		p.Agreement = answer.Agreements[p.Diagnostic]
		// An error with no code may be of any kind.
		isBroad := p.Code == "" || slices.Contains(s.BroadCodes, p.Code)
		if p.IsError() && !s.IsLinter && s.account.reported.Precedents.Contradict(p.Diagnostic, isBroad) {
			p.Agreement = max(p.Agreement, reported.Doubted)
		}
	}
}

// keepPrecedents remembers the checkers' word on the servers' errors. It is for a report that is delivered.
func (d *draft) keepPrecedents() {
	rule := d.call.ruling.RuleOn
	for _, e := range d.entries {
		if rule == nil || !e.isError() || d.isLinters(e) {
			continue
		}
		if ruled, isRuled := rule(e.Diagnostic); isRuled {
			d.account.reported.Precedents.Add(e.Diagnostic, ruled)
		}
	}
}

// soften makes warnings of the entries that are doubted, and leaves out those that are not shared.
// isFinal is for a review that has come to its end. The errors that it still has are ones that count.
func soften(entries []entry, isFinal bool) []entry {
	var kept []entry
	for _, e := range entries {
		agreement := e.agreement()
		switch {
		case agreement == reported.Agreed, isFinal && e.isError():
		case agreement == reported.Doubted:
			e.Severity = messages.SeverityWarning
			e.isSoftened = true
		default:
			continue
		}
		kept = append(kept, e)
	}
	return inOrder(kept)
}

// agreement is the most that any part has.
func (e entry) agreement() reported.Agreement {
	most := reported.Excused
	for _, p := range e.parts {
		if !p.IsInDoubt() {
			return reported.Agreed
		}
		most = min(most, p.Agreement)
	}
	return most
}
