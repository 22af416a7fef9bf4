package share

// This file says which runs are not shared, and why.
//
//   - A run outside the namespaces backend can see files that are not compared.
//   - A run with very many files, with very much output, or that is quick for its number of files costs more to share
//     than it saves.
//   - A run that failed, found a gap, or whose files changed meanwhile may fare better in another session.
//   - After a session's first run of the workspace's code, that code may have changed its caches.
//   - A run that has not ended is not waited for, so that no session depends on another.
//
// Go's module cache counts as fixed by go.sum, and of the system's folders only the top is looked at.
