package cargo

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// This file learns which files the compiler read, from the Makefile rules that it
// leaves in the build folder. No other file may pass for clean.

// listOf says what kind of target a list is of.
type listOf int

const (
	compiledTarget listOf = iota
	// Cargo does not name the list of a failed target, so the glob also matches
	// those of earlier runs. After a syntax error there is no new one.
	failedTarget
)

// noteList remembers where to find the list for an event's target.
func (b *build) noteList(e event) {
	if !strings.Contains(e.Package, "path+") {
		return
	}
	name := strings.ReplaceAll(e.Target.Name, "-", "_")
	if e.Message.isError() {
		// A build for another system has one more folder.
		for _, dir := range []string{"debug/deps", "debug/examples", "debug/build/*", "*/debug/deps", "*/debug/examples"} {
			b.lists[dir+"/"+name+"-*.d"] = failedTarget
		}
	}
	for _, artifact := range e.Filenames {
		if dir, inside := strings.CutPrefix(filepath.Dir(artifact), b.shadow.target()+"/"); inside && e.Target.isBuildScript() {
			b.lists[dir+"/"+name+"-*.d"] = compiledTarget
		} else if _, hash, hashed := strings.Cut(filepath.Base(artifact), "-"); inside && hashed {
			b.lists[dir+"/"+name+"-"+strings.TrimSuffix(hash, filepath.Ext(hash))+".d"] = compiledTarget
		}
	}
}

func (b *build) readLists() {
	scratch, err := os.OpenRoot(b.Scratch)
	if err != nil {
		return
	}
	defer func() { _ = scratch.Close() }()
	for glob, kind := range b.lists {
		names, _ := fs.Glob(scratch.FS(), b.shadow.name+"/target/"+glob)
		for _, name := range names {
			info, err := scratch.Lstat(name)
			if err != nil || !info.Mode().IsRegular() || info.Size() > int64(b.Limits.MaxFrameBytes) || kind == failedTarget && info.ModTime().Before(b.shadow.updated) {
				continue
			}
			rules, _ := scratch.ReadFile(name)
			b.readList(string(rules))
		}
	}
}

// readList takes the rules that have no prerequisite: there is one for each file.
func (b *build) readList(rules string) {
	for line := range strings.Lines(rules) {
		file, bare := strings.CutSuffix(line, ":\n")
		if file = strings.ReplaceAll(file, `\ `, " "); !bare || strings.HasPrefix(file, b.shadow.target()) || strings.HasPrefix(file, "#") {
			continue
		}
		if !filepath.IsAbs(file) {
			file = filepath.Join(b.Root, file)
		}
		if rel, inside := b.relative(file); inside {
			file = b.Workspace.Abs(rel)
		}
		b.result.read[filepath.Clean(b.shadow.original(file))] = true
	}
}
