// Package messages holds the plain data that a host exchanges with the engine:
// queries, results, write reports, errors, events and statistics.
//
// Every type marshals to JSON that a host can store. Lines and columns count
// from 1, columns are in UTF-16 code units, and the end of a range is
// exclusive. Paths are relative to the session's root, with forward slashes.
package messages
