package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var placeholder = regexp.MustCompile(`\$\{[^}]*\}`)

// These stand for one path each, and the lists for any number.
const (
	rootPlace    = "${root}"
	scratchPlace = "${scratch}"
	readList     = "${read_path}"
	fileList     = "${secret_file}"
	folderList   = "${secret_folder}"
)

func checkWrapper(wrapper []string) error {
	if !filepath.IsAbs(wrapper[0]) {
		return fmt.Errorf("the wrapper starts with %q; give its program's absolute path", wrapper[0])
	}
	for _, word := range wrapper[1:] {
		list := ""
		for _, name := range placeholder.FindAllString(word, -1) {
			switch {
			case name == rootPlace || name == scratchPlace:
			case name != readList && name != fileList && name != folderList:
				return fmt.Errorf("the wrapper has %.40s; choose from %s", name, strings.Join([]string{rootPlace, scratchPlace, readList, fileList, folderList}, ", "))
			case list != "" && list != name:
				return fmt.Errorf("the wrapper has both %s and %s in %q; give each an entry of its own", list, name, word)
			default:
				list = name
			}
		}
	}
	return nil
}

// wrap fills a wrapper in. Words are split before that, so a path stays one word
// whatever it holds.
func wrap(wrapper []string, spec Spec) (words []string) {
	if len(wrapper) == 0 {
		return nil
	}
	lists := map[string][]string{readList: readable(spec), fileList: nil, folderList: nil}
	for _, secret := range spec.Secrets {
		if info, err := os.Lstat(secret.Path); err == nil && info.IsDir() {
			lists[folderList] = append(lists[folderList], secret.Path)
		} else if err == nil && info.Mode().IsRegular() {
			lists[fileList] = append(lists[fileList], secret.Path)
		}
	}
	words = append(words, wrapper[0])
	for _, entry := range wrapper[1:] {
		list, group, paths := readList, []string{entry}, []string{""}
		for name, members := range lists {
			if strings.Contains(entry, name) {
				list, group, paths = name, strings.Fields(entry), members
			}
		}
		for _, path := range paths {
			fill := strings.NewReplacer(rootPlace, spec.Workspace, scratchPlace, spec.Scratch, list, path)
			for _, word := range group {
				words = append(words, fill.Replace(word))
			}
		}
	}
	return words
}

// readable lists the read paths that exist, each folder before what is in it. A link
// gives way to its folder and its target, since a wrapper may not mount one.
func readable(spec Spec) (paths []string) {
	for _, path := range append([]string{spec.Program}, spec.ReadPaths...) {
		target, err := filepath.EvalSymlinks(path)
		if err != nil {
			continue
		}
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			paths = append(paths, filepath.Dir(path), target)
		} else {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
