package account

import (
	"maps"
	"slices"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// A Kind is the kind of a [Call].
type Kind int

// The kinds.
const (
	// AfterWrite waits for what its writes need, or until there are errors to tell.
	AfterWrite Kind = iota
	// Flush waits for all that is pending.
	Flush
	// Review also tries again what has failed, and lists what was told before.
	Review
)

// A Call is a caller that waits for a report.
type Call struct {
	kind  Kind
	wrote map[string]bool
	// awaits says of each server whether the call waits for it.
	awaits []bool
	ruling Ruling
}

// Awaits reports whether the call waits for a server.
func (c *Call) Awaits(server int) bool { return c.awaits[server] }

// Open begins a call, which lets the work that is owed go ahead. paths are the
// writes that it reports. It must end in [Account.Deliver] or [Account.Abandon].
func (a *Account) Open(kind Kind, paths []string) *Call {
	c := a.OpenAlone(kind, paths)
	for server := range a.books {
		a.Involve(c, server)
	}
	return c
}

// Involve lets one server's work go ahead, and has a call wait for it if there is reason to.
func (a *Account) Involve(c *Call, server int) {
	c.awaits[server] = a.books[server].open(c, slices.Collect(maps.Keys(c.wrote)))
}

// OpenAlone is [Account.Open] with no server involved yet.
func (a *Account) OpenAlone(kind Kind, paths []string) *Call {
	c := &Call{kind: kind, wrote: map[string]bool{}, awaits: make([]bool, len(a.books))}
	for _, path := range paths {
		c.wrote[path] = true
	}
	if kind == Review {
		for _, r := range a.changed {
			r.Expected = false // the turn is over, and that write never came
			a.update(r)
		}
	}
	a.calls = append(a.calls, c)
	return c
}

// open wakes the book if the call has reason to, and reports whether it waits.
func (b *book) open(c *Call, paths []string) bool {
	concerned := c.kind == Review || slices.ContainsFunc(paths, func(path string) bool { return b.active[path] != nil && b.Role(path) >= Input })
	if !concerned && b.failure != nil && !interruption(b.failure) {
		return false
	}
	for _, f := range b.active {
		if concerned && f.stage == failed && (c.kind == Review || f.failures < maxFailures) {
			b.owe(f, rest)
		}
	}
	b.rounds = 0
	waits := concerned || c.kind == Flush || !b.awake && b.working() || b.tracing()
	b.awake, b.failure = b.awake || waits, nil
	return waits
}

func (b *book) awaited() bool {
	return slices.ContainsFunc(b.account.calls, func(c *Call) bool { return c.awaits[b.index] })
}

// Ready reports whether a call has nothing more to wait for.
func (a *Account) Ready(c *Call) bool {
	early := false
	for i, b := range a.books {
		if !c.awaits[i] || !b.awake || !b.working() {
			continue
		}
		if c.kind != AfterWrite || !b.onlyRestLeft() {
			return false
		}
		early = true
	}
	return !early || a.holdsErrors()
}

func (b *book) onlyRestLeft() bool { return !b.tracing() && !b.outstanding(likely) }

// holdsErrors reports whether the files just checked give the agent work to do,
// whatever else is found.
func (a *Account) holdsErrors() bool {
	for _, b := range a.books {
		for _, f := range b.active {
			if b.current(f) && slices.ContainsFunc(f.problems, func(p problem) bool { return p.isOwnError() && (!p.told || f.fresh && !p.unsure) }) {
				return true
			}
		}
	}
	return false
}

// current reports whether a file's problems may be told.
func (b *book) current(f *file) bool { return f.stage == settled && !b.tracing() }

// claimed reports whether what a file holds is for another call than c: one that
// wrote it, or one that is about to say so.
func (a *Account) claimed(c *Call, f *file) bool {
	if c.wrote[f.Path] {
		return false
	}
	latest, _ := f.Latest.Content()
	return f.Expected && f.seen != nil && f.seen.Text != latest && c.kind == AfterWrite ||
		slices.ContainsFunc(a.calls, func(other *Call) bool { return other.wrote[f.Path] })
}

// Seen lists the texts that the next report of some kind would rest on, so that
// the caller can look whether they are still those on disk.
func (a *Account) Seen(kind Kind) (files []*workspace.File) {
	for _, b := range a.books {
		for _, f := range b.active {
			matters := func(p problem) bool { return p.own && (!p.told || kind != AfterWrite) }
			if f.stage == settled && f.seen != nil && (f.unreported || slices.ContainsFunc(f.problems, matters)) {
				files = append(files, f.seen)
			}
		}
	}
	return files
}

func (a *Account) close(c *Call) {
	a.calls = slices.DeleteFunc(a.calls, func(other *Call) bool { return other == c })
}
