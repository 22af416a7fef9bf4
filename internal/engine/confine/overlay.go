package confine

// An Overlay shows folders, one over another, at a path where the program may then
// write. All paths are absolute, and one in the workspace has no symbolic link in it.
type Overlay struct {
	// Path need not exist on the host, unless it lies in a folder that is readable.
	Path string
	// Lower are the folders that are shown, the top one first. There is at least one.
	Lower []string
	// Upper is the folder that takes the writes. It serves one process at a time, and
	// the backend keeps a folder of its own beside it.
	Upper string
	// FixedTimes has the program's calls to set a time do nothing, on any file. To set
	// that of a lower file, the kernel would first copy it whole.
	FixedTimes bool
}
