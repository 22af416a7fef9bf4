package navigate

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/messages"
)

// Lookup is the first step of a query that gives a name and no file. Its result
// is for [Choose]. No catalog has this action, so no caller can ask for it.
const Lookup messages.Action = "lookup"

// declared is [messages.Definition] after a [Lookup] has found the declaration. A
// server that was asked there might lead away, to a prototype or an override.
const declared messages.Action = "declared"

// An action is all that the engine knows about one kind of query.
type action struct {
	// offered and answer are nil for one that is not this package's to answer.
	offered func(*offers) bool
	answer  func(*attempt) (messages.Result, error)
	// positional ones are about a name at a position, byName ones about a name
	// anywhere, and the rest about a whole file, if needsFile is set.
	positional, byName, needsFile bool
	// spansFiles marks one whose answer needs the server's index.
	spansFiles bool
}

type offers = lsp.Capabilities

// actions is set by init, since the answers refer to it.
var actions map[messages.Action]action

func init() {
	symbols := func(c *offers) bool { return c.DocumentSymbol.Offered }
	names := func(c *offers) bool { return c.WorkspaceSymbol.Offered || symbols(c) }
	calls := func(c *offers) bool { return c.CallHierarchy.Offered }
	subtypes := func(c *offers) bool {
		return c.Implementation.Offered || c.TypeHierarchy.Offered || c.References.Offered && symbols(c)
	}
	actions = map[messages.Action]action{
		messages.Status:         {},
		messages.Stop:           {},
		messages.Diagnostics:    {needsFile: true},
		messages.Symbols:        {needsFile: true, offered: symbols, answer: (*attempt).symbols},
		messages.Search:         {byName: true, spansFiles: true, offered: names, answer: (*attempt).search},
		Lookup:                  {byName: true, spansFiles: true, offered: names, answer: (*attempt).lookup},
		messages.Hover:          {positional: true, offered: func(c *offers) bool { return c.Hover.Offered }, answer: (*attempt).hover},
		messages.Read:           {positional: true, offered: symbols, answer: (*attempt).read},
		messages.Definition:     {positional: true, offered: func(c *offers) bool { return c.Definition.Offered }, answer: defining((*attempt).definitions)},
		declared:                {positional: true, offered: names, answer: defining((*attempt).itself)},
		messages.References:     {positional: true, spansFiles: true, offered: func(c *offers) bool { return c.References.Offered }, answer: listing(everyFile((*attempt).references))},
		messages.Implementation: {positional: true, spansFiles: true, offered: subtypes, answer: listing(everyPart((*attempt).implementations))},
		messages.Callers:        {positional: true, spansFiles: true, offered: calls, answer: listing(everyPart((*attempt).callers))},
		messages.Callees:        {positional: true, spansFiles: true, offered: calls, answer: listing(following("outgoingCalls"))},
	}
}

// IsPositional reports whether an action is about a name at a position.
func IsPositional(name messages.Action) bool { return actions[name].positional }

// TakesName reports whether a query's symbol can be found with no file.
func TakesName(q messages.Query) bool {
	return actions[q.Action].byName || actions[q.Action].positional && q.Line == 0
}

// Check refuses a query that is wrong whatever the workspace holds.
func Check(c *catalog.Catalog, q messages.Query) error {
	switch action, known := actions[q.Action], slices.Contains(c.Actions, q.Action); {
	case !known && catalog.IsExtra(q.Action):
		return fail.New(messages.CodeUnsupported, "action %q is not enabled (extra_actions); choose from %v", q.Action, c.Actions)
	case !known:
		return invalid("action is %.40q; choose from %v", q.Action, c.Actions)
	case len(q.Path)+len(q.Symbol) > c.Limits.MaxArgumentBytes:
		return fail.New(messages.CodeLimitExceeded, "path and symbol are longer than %d bytes (max_argument_bytes); shorten them", c.Limits.MaxArgumentBytes)
	case q.Offset < 0:
		return invalid("offset is %d; give the number of entries to skip, from 0", q.Offset)
	case action.byName && q.Symbol == "":
		return invalid("%s needs symbol; give the name to look for", q.Action)
	case q.Path == "" && (action.needsFile || action.positional && q.Line != 0):
		return invalid("%s needs path; give a file's path, relative to the workspace root", q.Action)
	case !action.positional:
		return nil
	case q.Line < 0 || q.Column < 0:
		return invalid("line is %d and column is %d; both count from 1", q.Line, q.Column)
	case q.Path == "" && q.Symbol == "":
		return invalid("%s needs path and line, with symbol or column; or symbol alone, for a declaration of that name", q.Action)
	case q.Line == 0 && (q.Column != 0 || q.Symbol == ""):
		return invalid("%s needs line, counted from 1, with symbol or column; or symbol alone, for a declaration of that name", q.Action)
	case q.Column == 0 && q.Symbol == "":
		return invalid("%s needs symbol or column; give the name on line %d as symbol", q.Action, q.Line)
	}
	return nil
}

func invalid(format string, operands ...any) error {
	return fail.New(messages.CodeInvalidArgument, format, operands...)
}

func (s Setting) unsupported(name messages.Action) error {
	if name == Lookup {
		return fail.New(messages.CodeUnsupported, "%s cannot list declarations; give the symbol's path and line", s.Config.Name)
	}
	return fail.New(messages.CodeUnsupported, "%s does not offer %s; use another action, such as references, or search", s.Config.Name, name)
}
