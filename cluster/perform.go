package cluster

import (
	"context"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// perform makes a call on a session.
func perform(ctx context.Context, s *lspfleet.Session, r request) (answer reply, err error) {
	var names []string
	switch name := string(r.Name); r.Op {
	case opQuery:
		r.Query.Path, r.Query.Symbol = name, string(r.Symbol)
		answer.Result, err = s.Query(ctx, r.Query)
	case opStart:
		err = s.Start(ctx, name)
	case opFiles:
		names, err = s.Files(ctx, name)
	case opProjects:
		answer.Projects, err = s.Projects(ctx)
	case opRescan:
		err = s.Rescan(ctx)
	case opInvalidate:
		s.Invalidate()
	case opBeforeTurn:
		names, err = s.BeforeTurn(ctx)
	case opBeforeWrite:
		err = s.BeforeWrite(ctx, convert[string](r.Paths)...)
	case opRemember:
		err = s.Remember(name, r.Text)
	case opAfterWrite:
		for i := range min(len(r.Writes), len(r.Paths)) {
			r.Writes[i].Path = string(r.Paths[i])
		}
		answer.Report, err = s.AfterWriteOf(ctx, r.Writes...)
	case opBeforeCommand:
		err = s.BeforeCommand(ctx)
	case opAfterCommand:
		answer.Report, err = s.AfterCommand(ctx)
	case opFlush:
		answer.Report, err = s.Flush(ctx)
	case opReview:
		answer.Report, err = s.Review(ctx)
	case opCheckSince:
		answer.Report, err = s.CheckSince(ctx, name)
	default:
		err = fail.New(messages.CodeUnsupported, "the worker has no operation %.40q; upgrade it", r.Op)
	}
	answer.Names = convert[exact](names)
	return answer, err
}
