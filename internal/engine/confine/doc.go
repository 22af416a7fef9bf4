// Package confine is the inside of the sandbox: the small init process that
// carries out a [Plan], starts the program, and ends its tree.
//
// The init is the host's own executable, run again with [RoleVariable] set.
// This package's initialiser then takes over and never returns. The linker
// orders initialisers by their imports and then by name, so importing nothing
// that comes after package syscall puts this one ahead of package os, and of
// every package that depends on os. That is why it has its own encoding and
// its own system call numbers, and why the host does all of the planning.
package confine
