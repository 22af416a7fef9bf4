package messages

// This file has the questions that the lsp tool takes.

// An Action is what a [Query] asks for.
type Action string

// The actions that every session has.
const (
	Status      Action = "status"
	Symbols     Action = "symbols"
	Definition  Action = "definition"
	References  Action = "references"
	Hover       Action = "hover"
	Diagnostics Action = "diagnostics"
	Stop        Action = "stop"
)

// The actions that a configuration must opt in to.
const (
	Search         Action = "search"
	Implementation Action = "implementation"
	Callers        Action = "callers"
	Callees        Action = "callees"
	Read           Action = "read"
	Tests          Action = "tests"
)

// A Query is one call of the lsp tool.
//
// A position is Path and Line with Symbol or Column. With no Line, Symbol is the
// name of a declaration, plain or qualified: in the file or folder Path, or with
// no Path, in the workspace. For [Search] and [Symbols], Symbol is the text to
// look for.
type Query struct {
	Action Action `json:"action"`
	Path   string `json:"path,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	Symbol string `json:"symbol,omitempty"`
	// Offset is how many entries of the list to skip or, for [Read], how many
	// lines. [Result.NextOffset] gives that of the next page.
	Offset int `json:"offset,omitempty"`
}
