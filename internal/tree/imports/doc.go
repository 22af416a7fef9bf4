// Package imports answers one question: which files can see this change?
//
// A language server checks only the files that it is asked about. To report
// all that a write broke, we must ask about every file whose errors may have
// changed, and to be quick, about few others. A file that is wrongly left out
// makes a report silently wrong, and one that is wrongly put in only costs
// time. So wherever this package is in doubt, it widens. It reads files, and
// neither runs a program nor talks to a server.
//
// # Keys
//
// Files are not linked to each other. Each file provides some keys, such as
// "the Go package example.com/m/a" or "the path src/a, with any extension",
// and needs others, one or more for each import. A file sees those that
// provide a key that it needs. Since a key is a name, it does not matter
// whether the file behind it exists, and creating, deleting or renaming a file
// needs no other file to be read again. A language's layout, which is made
// from its project files, says which keys a file provides and needs.
//
// # Declarations
//
// Seeing a file is not being affected by each change to it. So a file is read
// as a list of top-level declarations, each with the names that it declares,
// the words that it uses, and a hash of its surface: its tokens, less the
// comments and the function bodies that other files cannot see.
//
// An edit changes the names of the declarations whose surface differs. A file
// that sees a changed name and mentions it is a candidate. Each declaration
// there whose surface uses the name has changed as well, and so on until
// nothing more changes. This is sound because an expression gets its type only
// from the names in it: code that never mentions T can hold a T only through
// some name whose declaration leads to T.
//
// Where that argument fails or the text is not understood (C's macros, Rust's
// trait implementations, JavaScript, a syntax error), a file is a single
// declaration of the word [everything], which all who see the file mention.
//
// # Where things are
//
// graph.go and listing.go follow the disk. index.go holds one language's keys,
// spread.go carries changed names along them, and reach.go puts the answer
// together. Each language has files of its own, and a row in languages.go.
package imports
