package navigate

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is the table of the tool's actions: what each needs from a query and from a server, and
// which function answers it.

// Lookup is the first step of a query that gives a name and no file. Its result
// is for [Choose]. No catalog has this action, so no caller can ask for it.
const Lookup messages.Action = "lookup"

// declared is [messages.Definition] after a [Lookup] has found the declaration. A
// server that was asked there might lead away, to a prototype or an override.
const declared messages.Action = "declared"

// An action is all that the engine knows about one kind of query.
type action struct {
	// offered and answer are nil for one that is not this package's to answer.
	offered func(*lsp.Capabilities) bool
	answer  func(*attempt) (messages.Result, error)
	// positional marks an action on a name at a position.
	positional bool
	// byName marks an action on a name, wherever that is.
	byName bool
	// needsFile marks an action on a whole file.
	needsFile bool
	// spansFiles marks an action whose answer needs the server's index.
	spansFiles bool
}

// actions is set by init, since the answers refer to it.
var actions map[messages.Action]action

func init() {
	actions = map[messages.Action]action{
		messages.Status:      {},
		messages.Stop:        {},
		messages.Tests:       {},
		messages.Diagnostics: {needsFile: true},
		messages.Symbols:     {needsFile: true, offered: offersSymbols, answer: (*attempt).symbols},
		messages.Search:      {byName: true, spansFiles: true, offered: offersNames, answer: (*attempt).search},
		Lookup:               {byName: true, spansFiles: true, offered: offersNames, answer: (*attempt).lookup},
		messages.Hover:       {positional: true, offered: offersHover, answer: (*attempt).hover},
		messages.Read:        {positional: true, offered: offersSymbols, answer: (*attempt).read},
		messages.Definition:  {positional: true, offered: offersDefinition, answer: defining((*attempt).definitions)},
		declared:             {positional: true, offered: offersNames, answer: defining((*attempt).itself)},

		messages.References:     acrossFiles(offersReferences, everyFile((*attempt).references)),
		messages.Implementation: acrossFiles(offersSubtypes, everyPart((*attempt).implementations)),
		messages.Callers:        acrossFiles(offersCalls, everyPart((*attempt).callers)),
		messages.Callees:        acrossFiles(offersCalls, (*attempt).callees),
	}
}

// acrossFiles is an action that starts at a position, and lists locations in any file.
func acrossFiles(offered func(*lsp.Capabilities) bool, find finder) action {
	return action{positional: true, spansFiles: true, offered: offered, answer: listing(find)}
}

func offersSymbols(c *lsp.Capabilities) bool    { return c.DocumentSymbol.Offered }
func offersNames(c *lsp.Capabilities) bool      { return c.WorkspaceSymbol.Offered || offersSymbols(c) }
func offersHover(c *lsp.Capabilities) bool      { return c.Hover.Offered }
func offersDefinition(c *lsp.Capabilities) bool { return c.Definition.Offered }
func offersReferences(c *lsp.Capabilities) bool { return c.References.Offered }
func offersCalls(c *lsp.Capabilities) bool      { return c.CallHierarchy.Offered }

func offersSubtypes(c *lsp.Capabilities) bool {
	findsThemByUse := offersReferences(c) && offersSymbols(c)
	return c.Implementation.Offered || c.TypeHierarchy.Offered || findsThemByUse
}

// IsPositional reports whether an action is about a name at a position.
func IsPositional(name messages.Action) bool { return actions[name].positional }

// TakesName reports whether a query's symbol can be found with no file.
func TakesName(q messages.Query) bool {
	action := actions[q.Action]
	return action.byName || action.positional && q.Line == 0
}

// Check refuses a query that is wrong whatever the workspace holds.
func Check(c *catalog.Catalog, q messages.Query) error {
	action := actions[q.Action]
	known := slices.Contains(c.Actions, q.Action)
	needsPath := action.needsFile || action.positional && q.Line != 0
	switch {
	case !known && catalog.IsExtra(q.Action):
		return fail.New(messages.CodeUnsupported, "action %q is not enabled (extra_actions); choose from %v", q.Action, c.Actions)
	case !known:
		return invalid("action is %.40q; choose from %v", q.Action, c.Actions)
	case len(q.Path)+len(q.Symbol) > c.Limits.MaxArgumentBytes:
		return fail.New(messages.CodeLimitExceeded,
			"path and symbol are longer than %d bytes (max_argument_bytes); shorten them", c.Limits.MaxArgumentBytes)
	case q.Offset < 0:
		return invalid("offset is %d; give the number of entries to skip, from 0", q.Offset)
	case action.byName && q.Symbol == "":
		return invalid("%s needs symbol; give the name to look for", q.Action)
	case needsPath && q.Path == "":
		return invalid("%s needs path; give a file's path, relative to the workspace root", q.Action)
	case action.positional:
		return checkPosition(q)
	}
	return nil
}

// checkPosition refuses a query that gives neither a position nor a name to find one by.
func checkPosition(q messages.Query) error {
	switch {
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
