// Package navigate answers the lsp tool's questions about code: where a name is
// declared, who uses it, what a file holds. The table in actions.go lists them.
//
// A server answers only for the projects that it has loaded, and only about a
// position. An agent has a name, and means the whole workspace. So this package
// also reads the workspace as grep would, and puts to the server the files that
// mention the name and that its answer leaves out.
//
// It keeps nothing between queries, and reaches the server only through [Server].
package navigate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// A Server is a running language server, for the length of one query. An error
// that is a [*messages.Error] refuses a step. Any other ends the query.
type Server interface {
	// Open brings the server up to date, and has it hold some files open until the
	// next Open. It returns the first of them as it is now, and all that are open.
	Open(files ...*workspace.File) (first *workspace.File, open []*workspace.File, err error)
	// Ask sends a request, and decodes its answer. If the server says instead that
	// there is nothing to find, Ask returns its words.
	Ask(Request) (words string, err error)
	State() (State, error)
	// AwaitIndex waits, for as long as the query can, until the server can answer
	// across files. f must be open.
	AwaitIndex(f *workspace.File) (State, error)
	// HasTime reports whether the query can afford a step that it could do without.
	HasTime() bool
}

// A Request is one question to a server.
type Request struct {
	Method string
	Params lsp.Params
	Decode func(json.RawMessage) error
	// Tolerates picks the error replies, by code, that are no fault of the server.
	// Ask then returns [ErrDeclined]. It may be nil.
	Tolerates func(code int) bool
}

// ErrDeclined is an error reply that a [Request] tolerates.
var ErrDeclined = errors.New("the server declined the request")

// State is how far a server's answers can be trusted.
type State struct {
	Busy bool
	// BusyCount rises each time that it becomes busy, or calls its answers outdated.
	BusyCount int
	// StaleIndex and NoIndex say what is wrong with an index that it depends on.
	StaleIndex, NoIndex bool
}

// A Setting is where a server runs, and what it offers.
type Setting struct {
	Catalog      *catalog.Catalog
	Config       *catalog.Server
	Capabilities *lsp.Capabilities
	Workspace    *workspace.Workspace
	// ReadPaths are what the server may read besides the root and the system's
	// own folders.
	ReadPaths []string
}

// systemLibraries are where the system keeps headers and packages. Every server
// may read them.
var systemLibraries = []string{
	"/usr/include", "/usr/lib", "/usr/lib64",
	"/usr/local/include", "/usr/local/lib", "/usr/local/lib64",
}

// sources are the files that an answer may show.
func (s Setting) sources() workspace.Sources {
	if !s.Catalog.LibraryLocations {
		return s.Workspace.WithLibraries(nil)
	}
	return s.Workspace.WithLibraries(slices.Concat(s.ReadPaths, systemLibraries))
}

// An attempt is one try at answering a query.
type attempt struct {
	Setting
	ctx    context.Context
	server Server
	query  *job.Query
	paths  *render.Paths

	// file is the query's.
	file *workspace.File
	// focus is the file that the server was last asked to hold open, and open all that it holds.
	focus *workspace.File
	open  []*workspace.File
	// outlines are those that were read so far, by path.
	outlines map[string]*source
	notes    []string
	// doubtful are the files that must be open for the answer to be exact.
	doubtful []*workspace.File
	// next is set if another server may add to the answer.
	next *job.Next
}

// maxRepeats is how often a query is repeated because the server was busy.
const maxRepeats = 2

// Answer asks until the answer can be trusted. An empty one cannot while the
// server is busy, and one that spans files cannot until it has been idle.
//
// A query with no File is about a file of a library.
func Answer(ctx context.Context, server Server, s Setting, q *job.Query) (messages.Result, *job.Next, error) {
	action := actions[q.Action]
	if !action.offered(s.Capabilities) {
		return messages.Result{}, nil, s.unsupported(q.Action)
	}
	file, err := s.fileOf(q)
	if err != nil {
		return messages.Result{}, nil, err
	}
	toOpen := []*workspace.File{file}
	awaitsIndex := action.spansFiles
	repeats := 0
	for {
		a := &attempt{Setting: s, ctx: ctx, server: server, query: q, paths: render.PathsOf(s.sources())}
		before, err := a.begin(toOpen, awaitsIndex)
		if err != nil {
			return messages.Result{}, nil, err
		}
		result, answerErr := action.answer(a)
		if answerErr != nil && !isRefusal(answerErr) {
			return result, nil, answerErr
		}

		// If some files must be open for an exact answer, ask once more with them.
		room := s.Config.Limits.MaxOpenDocuments - 1
		if a.doubtful != nil && len(toOpen) == 1 && room > 0 {
			toOpen = append(toOpen, atMost(room, a.doubtful)...)
			continue
		}

		isEmpty := result.Total+result.Omitted+len(result.Hover) == 0
		if action.spansFiles || isEmpty {
			after, err := server.State()
			if err != nil {
				return result, nil, err
			}
			settled := !after.Busy && after.BusyCount == before.BusyCount
			waitedInVain := awaitsIndex && before.Busy
			if !settled && !waitedInVain && repeats < maxRepeats {
				repeats++
				awaitsIndex = true
				continue
			}
			a.noteState(after, action.spansFiles)
		}
		result.Note = render.Notes(a.notes...)
		return result, a.next, answerErr
	}
}

func (s Setting) fileOf(q *job.Query) (*workspace.File, error) {
	if q.File != nil {
		return q.File, nil
	}
	return s.sources().Load(q.Path)
}

// begin opens some files, the query's first. It returns the server's state before any question.
func (a *attempt) begin(files []*workspace.File, awaitsIndex bool) (state State, err error) {
	a.file, a.open, err = a.server.Open(files...)
	if err != nil {
		return State{}, err
	}
	a.focus = a.file
	state, err = a.server.State()
	if err != nil || !awaitsIndex {
		return state, err
	}
	return a.server.AwaitIndex(a.file)
}

// noteState says how the server's state may have spoiled an answer.
func (a *attempt) noteState(s State, spansFiles bool) {
	if s.Busy {
		a.note("%s had not finished loading or indexing, so this may be incomplete; ask again later", a.Config.Name)
	}
	if spansFiles && s.StaleIndex {
		a.note("%s has not indexed all the files that changed on disk, so this may be incomplete; use stop to have it start afresh",
			a.Config.Name)
	}
	if spansFiles && s.NoIndex {
		a.note("%s has built no index, so this may be incomplete", a.Config.Name)
	}
}

func (a *attempt) note(format string, operands ...any) {
	a.notes = append(a.notes, fmt.Sprintf(format, operands...))
}

// isRefusal reports whether the server is fit for more after err.
func isRefusal(err error) bool {
	_, refused := err.(*messages.Error)
	return refused
}

// atMost returns the first n items of a list, or all if it has fewer.
func atMost[T any](n int, list []T) []T { return list[:min(len(list), n)] }
