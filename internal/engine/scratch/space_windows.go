package scratch

import "golang.org/x/sys/windows"

// isFull is false where the system does not say.
func isFull(dir string) bool {
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return false
	}
	var free uint64
	err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	return err == nil && free < minFreeBytes
}
