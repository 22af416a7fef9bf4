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

// This file checks the operator's [Unconfined.Wrapper], and fills in its placeholders.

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
				known := []string{rootPlace, scratchPlace, readList, fileList, folderList}
				return fmt.Errorf("the wrapper has %.40s; choose from %s", name, strings.Join(known, ", "))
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
	files, folders := secretsByKind(spec.Secrets)
	lists := map[string][]string{readList: readable(spec), fileList: files, folderList: folders}
	words = append(words, wrapper[0])
	for _, entry := range wrapper[1:] {
		list := listIn(entry)
		if list == "" {
			fill := strings.NewReplacer(rootPlace, spec.Workspace, scratchPlace, spec.Scratch)
			words = append(words, fill.Replace(entry))
			continue
		}
		for _, path := range lists[list] {
			fill := strings.NewReplacer(rootPlace, spec.Workspace, scratchPlace, spec.Scratch, list, path)
			for _, word := range strings.Fields(entry) {
				words = append(words, fill.Replace(word))
			}
		}
	}
	return words
}

// listIn returns the placeholder of a list that an entry has, or "". [checkWrapper] allows only one.
func listIn(entry string) string {
	for _, list := range []string{readList, fileList, folderList} {
		if strings.Contains(entry, list) {
			return list
		}
	}
	return ""
}

// secretsByKind lists the secrets that are files, and those that are folders.
func secretsByKind(secrets []Secret) (files, folders []string) {
	for _, secret := range secrets {
		info, err := os.Lstat(secret.Path)
		if err != nil {
			continue
		}
		if info.IsDir() {
			folders = append(folders, secret.Path)
		} else if info.Mode().IsRegular() {
			files = append(files, secret.Path)
		}
	}
	return files, folders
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
