package pending

import (
	"maps"
	"slices"
)

// This file keeps the files that are left to a checker. They are no work for the server, unless
// the checker turns out not to judge them. [List.Add] then takes them up.

// Defer leaves a settled file to a checker.
func (l *List) Defer(path string, doubt Doubt) {
	if l.deferred == nil {
		l.deferred = map[string]Doubt{}
	}
	l.deferred[path] = max(l.deferred[path], doubt)
}

// IsDeferred reports whether a file is left to a checker.
func (l *List) IsDeferred(path string) bool {
	_, isDeferred := l.deferred[path]
	return isDeferred
}

// Deferred lists the files that are left to a checker, by their paths.
func (l *List) Deferred() []string { return slices.Sorted(maps.Keys(l.deferred)) }

// DropDeferred forgets the deferred files that need no check any more.
func (l *List) DropDeferred(isNeedless func(path string) bool) {
	maps.DeleteFunc(l.deferred, func(path string, _ Doubt) bool { return isNeedless(path) })
}
