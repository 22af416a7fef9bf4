package wire

import "context"

// This file carries a request's Quiet field to the end of its work, which may be any of several kinds of report.
//
// A quiet report has only the new syntax errors. All else stays unreported, for a review or a report that is not quiet.

type quietKey struct{}

func withQuiet(ctx context.Context, isQuiet bool) context.Context {
	if !isQuiet {
		return ctx
	}
	return context.WithValue(ctx, quietKey{}, true)
}

// IsQuiet reports whether ctx is that of a quiet request.
func IsQuiet(ctx context.Context) bool { return ctx.Value(quietKey{}) != nil }
