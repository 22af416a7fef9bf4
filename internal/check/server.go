// Package check asks a running language server for the problems of some files.
//
// That is harder than it sounds. A server may answer about an older text, answer while
// it is still loading, say nothing when nothing has changed, or skip a file in silence.
// So each step here makes sure that an answer is about the very text that was asked
// about, and that "no problems" means that the server has looked.
//
// [Run] carries out a check that a session's account has handed out, and [Query] answers
// a caller's query. Both run on the goroutine of one call, and reach the server only
// through [Server]. To read on, start at check.go and then diagnose.go.
//
// An overlay is a text that a server is shown in place of the one on disk. The baseline
// is the workspace without the session's changes, which a server sees through overlays.
package check

import (
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/framing"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// A Server is a running language server, for the length of one call.
//
// No wait has a deadline of its own. When the call's passes, and the server is not visibly at
// work, the supervisor kills it, and every wait ends with an error.
type Server interface {
	// Send starts a request. Several can be under way at once.
	Send(method string, params lsp.Params) actorkit.Reply[*framing.Message]
	// RunHelper runs a program in a sandbox like the server's, and returns the start of its output.
	RunHelper(quirks.Command) (string, error)
	// Progress gives a check its time anew, since the deadline is for each answer.
	Progress()

	// Sync brings every open document up to date, and opens the wanted files.
	Sync(Sync) (View, error)
	// Touch gives an open document a new version, and returns that, or else 0.
	Touch(path string) (int32, error)
	// Reopen closes and opens a document, if it is still at a version.
	Reopen(path string, version int32)
	// MarkChecked records that the server has checked a version of a document.
	MarkChecked(version int32)
	// OverlayCount counts the overlays that the server has been shown, by any call.
	OverlayCount() (int, error)

	State() (State, error)
	// PushFor looks up the push about one version of a document.
	PushFor(path string, version int32) (Push, error)
	// LastPushes returns what was last pushed about each file, open or not, with nil for
	// an empty list. It returns nothing once more than [MaxLastPushes] files have problems.
	LastPushes(paths []string) ([]*lsp.Published, error)
	// MarkCaughtUp takes events that the server has acted on out of its backlog.
	MarkCaughtUp([]Event)
}

// MaxLastPushes bounds the files whose pushed problems are kept.
const MaxLastPushes = 32768

// A Sync says what a server is to see.
type Sync struct {
	Wanted []*workspace.File
	// Overlays stay until the call's next Sync. Till then no other call may sync.
	Overlays []*workspace.File
	// Renew asks that the wanted files' versions be newer than any change to any file.
	Renew bool
	// Together names all the wanted files in one event, after which a server checks them in one pass.
	Together bool
}

// A Reading is the outcome of reading a path. It has a file or an error.
type Reading struct {
	Path string
	File *workspace.File
	Err  error
}

// A Document is a file with the version under which the server has its text.
type Document struct {
	Reading
	Version int32
}

// A View is a server's documents just after a [Sync].
type View struct {
	// Wanted are the files that were asked for, in order.
	Wanted []Document
	// Unchecked are the open documents whose versions the server has yet to check.
	Unchecked    []Document
	Open         []*workspace.File
	OverlayCount int
}

// changedOthers are the documents that the server must take in before it is asked
// about the wanted ones.
func (v View) changedOthers() []Document {
	isTheOneWanted := func(d Document) bool { return len(v.Wanted) == 1 && d.Path == v.Wanted[0].Path }
	return slices.DeleteFunc(slices.Clone(v.Unchecked), isTheOneWanted)
}

// wantedFiles are those of the wanted that could be read.
func (v View) wantedFiles() (files []*workspace.File) {
	for _, d := range v.Wanted {
		if d.File != nil {
			files = append(files, d.File)
		}
	}
	return files
}

// A State is that of a server as a whole.
type State struct {
	Busy bool
	// BusyUntil, if set, is when the server stops counting as busy by itself.
	BusyUntil time.Time
	// BusyCount counts the times that it has become busy, or has said that its
	// answers are out of date. An answer is in doubt if this moved meanwhile.
	BusyCount int
	// Changed is closed when it is worth asking again.
	Changed <-chan struct{}
	// SpokeAt is when it last pushed or reported on its work.
	SpokeAt time.Time
	// IsWorking says that it was visibly at work within the last second, whatever it reports. That is
	// known only once a call has taken a while.
	IsWorking bool
	// HasWorked is set once it has reported any work.
	HasWorked bool
	// Trouble is why it says that it cannot work, and Warning what it could not load.
	Trouble, Warning string
	// Providers are those of pulled diagnostics that it has registered.
	Providers []lsp.Registration
	// Backlog are the changes on disk that it may not have acted on.
	Backlog []Event
}

// An Event is a change on disk that a server was sent word of.
type Event struct {
	Path string
	Kind lsp.FileEventType
	// Serial sets it apart from a later change to the same file.
	Serial int
}

// A Push is what a server has pushed about one version of a document.
type Push struct {
	// Overtaken says that the text has changed since, or the document has closed.
	Overtaken bool
	// Published is nil while the server has not reported.
	Published *lsp.Published
	// Changed is closed when it is worth looking again.
	Changed <-chan struct{}
	// Version is the document's latest, which has the same text.
	Version int32
	// SilentAt, if set, is when silence probably means that the server thinks it has
	// nothing new to say.
	SilentAt time.Time
	// HeldUntil, if set, is when a push that is held back will count as the last.
	HeldUntil time.Time
}

// MinSilence is the least time that a server is given before it is thought silent.
const MinSilence = 250 * time.Millisecond
