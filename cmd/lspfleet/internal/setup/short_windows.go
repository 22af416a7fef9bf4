package setup

import "golang.org/x/sys/windows"

// shortPath is a folder's name in the old form without spaces, if its disk keeps those.
func shortPath(dir string) string {
	short := make([]uint16, windows.MAX_LONG_PATH)
	long, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		_, err = windows.GetShortPathName(long, &short[0], uint32(len(short)))
	}
	if err != nil {
		return dir
	}
	return windows.UTF16ToString(short)
}
