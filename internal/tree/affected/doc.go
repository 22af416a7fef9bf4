package affected

// This file has what the answer can miss: a change to an ignored, secret or protected file, or in a submodule; and a test
// whose code under test runs another program of the workspace, or reads a file of another project, by a computed name.
//
// The command may run more than is listed. A runner gets a folder or its whole suite where all of its tests are named,
// where it would read a name as a pattern, or where the list would be too long. A runner that matches parts of paths may
// also run a namesake in another folder. The command stops at the first runner that fails.
//
// A changed source in a language with no rules is a gap, and so is a workspace in which no test is recognised. A file
// that has a test's path in such a language is named for any change, and left out of the command.
