// Package imports answers one question: which files can see this change?
//
// A language server checks only the files that it is asked about. To report what a write broke, we must ask about
// every file whose errors may have changed, and to be quick, about few others. This package has one job: to make an
// edit inside an existing source file cheap. Any other change, and whatever it is not sure of, reaches the file's
// whole project and the projects that depend on it. It reads files, runs no program, and knows no language: each one
// gives it [Rules].
//
// # Keys
//
// Files are not linked to each other. Each file provides some keys, such as "the package example.com/m/a" or "the
// path src/a, with any extension", and needs others, one or more for each import. A file sees those that provide a
// key that it needs. Since a key is a name, it does not matter whether the file behind it exists. A language's
// [Layout], which is made from its project files, says which keys a file provides and needs.
//
// # Declarations
//
// Seeing a file is not being affected by each change to it. So a file is read as a list of top-level declarations,
// each with the names that it declares, the words that it uses, and a hash of its surface: its tokens, less the
// comments and the function bodies that other files cannot see.
//
// An edit changes the names of the declarations whose surface differs. A file that sees a changed name and mentions
// it is affected. Each declaration there whose surface uses the name has changed as well, and so on until nothing
// more changes. This is sound because an expression gets its type only from the names in it: code that never
// mentions T can hold a T only through some name whose declaration leads to T.
//
// Where that argument fails, as with macros or after a syntax error, a file is a single declaration of the word
// [Everything], which all who see the file mention.
//
// # Where things are
//
// graph.go and listing.go follow the disk, and index.go holds one language's keys. A question starts in reach.go or
// sees.go. batch.go and versions.go parse its edits, spread.go carries changed names along the keys, and projects.go
// widens.
package imports
