package tree

import "slices"

// This file keeps one list of a view's paths for all sessions, whose verdicts each hold on to it.

// Paths lists the files, in order. The list must not be changed. It is the same one for as long as
// no file comes or goes, and shares its strings with the one before.
func (v *View) Paths() []string {
	stays := make([]bool, len(v.paths))
	var added []string
	v.Each(func(path string, _ Content) {
		if i, isListed := slices.BinarySearch(v.paths, path); isListed {
			stays[i] = true
		} else {
			added = append(added, path)
		}
	})
	if added == nil && !slices.Contains(stays, false) {
		return v.paths
	}

	paths := append(make([]string, 0, len(v.paths)+len(added)), added...)
	for i, path := range v.paths {
		if stays[i] {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	v.paths = paths
	return paths
}
