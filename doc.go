// Package lspfleet gives fleets of coding agents language-server answers:
// navigation through one read-only tool, and diagnostics in the result of every
// write.
//
// A host makes one [Engine] from the operator's [Config], and a [Session] for
// each agent. Servers start when they are first needed, in a sandbox, within a
// budget that all sessions share. Any failure or cancellation discards the
// server; a later call starts a new one.
//
// Everything here is safe for concurrent use, and closing twice is harmless.
// Every error is a [*messages.Error].
//
// The default sandbox re-executes the host's binary, where some package
// initialisers run again. See package sandbox.
package lspfleet
