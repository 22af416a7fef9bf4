package reported

import "slices"

// This file has what was reported of the checkers' verdicts, and of the session as a whole.

// maxExplained bounds the caveats that are remembered.
const maxExplained = 64

// A Session is what has been reported that belongs to no server. The zero value is empty.
type Session struct {
	// Confirmed are the problems of the checkers' last verdicts.
	Confirmed []*Problem
	// HasOpenErrors is set from a report that lists an error until one says that the last is gone.
	HasOpenErrors bool
	Precedents    Precedents

	explained []string
}

// Explain takes note that a report has a caveat, and reports whether it is the first.
func (s *Session) Explain(caveat string) bool {
	if slices.Contains(s.explained, caveat) {
		return false
	}
	if len(s.explained) < maxExplained {
		s.explained = append(s.explained, caveat)
	}
	return true
}

// Recall gives a checker's problems what was reported of the same ones in earlier verdicts,
// wherever in their files they have moved. It returns the earlier ones that are not among them.
func (s *Session) Recall(problems []*Problem) []*Problem {
	type saying struct{ path, source, message string }
	earlier := map[saying][]*Problem{}
	for _, p := range s.Confirmed {
		key := saying{p.Path, p.Source, p.Message}
		earlier[key] = append(earlier[key], p)
	}
	for _, p := range problems {
		key := saying{p.Path, p.Source, p.Message}
		same := earlier[key]
		if len(same) > 0 {
			p.IsReported = same[0].IsReported
			p.Reviews = same[0].Reviews
			earlier[key] = same[1:]
		}
	}
	var missing []*Problem
	for _, rest := range earlier {
		missing = append(missing, rest...)
	}
	return missing
}

// HasCheckersError reports whether a checker's error stands that no server can say is gone.
func (s *Session) HasCheckersError() bool {
	return slices.ContainsFunc(s.Confirmed, func(p *Problem) bool { return p.IsSureError() && !p.IsShared })
}
