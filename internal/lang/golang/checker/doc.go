package checker

// This file has what the checker leaves out: files behind other build tags, and the folders that go.mod ignores. In
// those, all of the server's errors count.
//
// A go.work above the root can be followed only if its folder is in read_paths and the sandbox can mount the view.
// Otherwise a module that imports another through it is a gap.
