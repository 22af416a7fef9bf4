// Package quirks has what a check must allow for in the servers of one language.
package quirks

// Quirks are those of one language.
type Quirks struct{}
