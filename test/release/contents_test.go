//go:build linux

package release_test

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"debug/macho"
	"debug/pe"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

// This file looks into a release's files, also those that cannot run here.

func (r release) testChecksums(t *testing.T) {
	listed := string(read(t, filepath.Join(r.dir, "checksums.txt")))
	kit.Equal(t, "the number of checksums", strings.Count(listed, "\n"), 2*len(r.platforms))
	for _, p := range r.platforms {
		for _, path := range []string{r.archive(p), r.npmPackage(p)} {
			kit.Contains(t, listed, fmt.Sprintf("%x  %s\n", sha256.Sum256(read(t, path)), filepath.Base(path)))
		}
	}
}

func (r release) testContents(t *testing.T, p platform) {
	dir, name := t.TempDir(), "lspfleet"
	succeed(t, exec.Command("tar", "-C", dir, "-xzf", r.npmPackage(p)))
	if p.system == "windows" {
		name += ".exe"
		unzip(t, r.archive(p), dir)
	} else {
		succeed(t, exec.Command("tar", "-C", dir, "-xzf", r.archive(p)))
	}
	binary := read(t, filepath.Join(dir, "lspfleet", name))
	kit.Equal(t, "both have the same binary", bytes.Equal(binary, read(t, filepath.Join(dir, "package", name))), true)
	checkFormat(t, binary, p)
	checkPapers(t, filepath.Join(dir, "lspfleet"), binary)
	checkPapers(t, filepath.Join(dir, "package"), binary)

	var manifest struct {
		Name, Version              string
		OS, CPU                    []string
		Bin, Scripts, Dependencies map[string]string
	}
	decode(t, read(t, filepath.Join(dir, "package/package.json")), &manifest)
	inNodesWords := strings.NewReplacer("windows", "win32", "amd64", "x64").Replace(p.String())
	kit.Equal(t, "npm's platform", strings.Join(slices.Concat(manifest.OS, manifest.CPU), "_"), inNodesWords)
	kit.Equal(t, "the package", manifest.Name+"@"+manifest.Version, "lspfleet@"+r.Version)
	kit.Equal(t, "its command", manifest.Bin["lspfleet"], name)
	kit.Equal(t, "its scripts and dependencies", len(manifest.Scripts)+len(manifest.Dependencies), 0)
}

func unzip(t *testing.T, path, dir string) {
	archive, err := zip.OpenReader(path)
	kit.Check(t, err)
	kit.Check(t, cmp.Or(os.CopyFS(dir, archive), archive.Close()))
}

// checkFormat wants an executable of the platform's kind, for its processor.
func checkFormat(t *testing.T, binary []byte, p platform) {
	var isAMD64, isARM64 bool
	switch p.system {
	case "linux":
		f, err := elf.NewFile(bytes.NewReader(binary))
		kit.Check(t, err)
		isAMD64, isARM64 = f.Machine == elf.EM_X86_64, f.Machine == elf.EM_AARCH64
		// The tests' own flags link the C library.
		if *whole && f.Section(".interp") != nil {
			t.Error("the binary is not static")
		}
	case "darwin":
		f, err := macho.NewFile(bytes.NewReader(binary))
		kit.Check(t, err)
		isAMD64, isARM64 = f.Cpu == macho.CpuAmd64, f.Cpu == macho.CpuArm64
	case "windows":
		f, err := pe.NewFile(bytes.NewReader(binary))
		kit.Check(t, err)
		isAMD64, isARM64 = f.Machine == pe.IMAGE_FILE_MACHINE_AMD64, f.Machine == pe.IMAGE_FILE_MACHINE_ARM64
	}
	kit.Equal(t, "it is for amd64", isAMD64, p.processor == "amd64")
	kit.Equal(t, "it is for arm64", isARM64, p.processor == "arm64")
}

// checkPapers wants the licence, the manual, and the terms of every module that the binary says it has.
func checkPapers(t *testing.T, dir string, binary []byte) {
	pages, err := fs.Glob(os.DirFS(checkout), "docs/*.md")
	kit.Check(t, err)
	for _, name := range append(pages, "LICENSE", "README.md") {
		kit.Equal(t, name+" is the checkout's", bytes.Equal(read(t, filepath.Join(dir, name)), read(t, filepath.Join(checkout, name))), true)
	}
	notices := string(read(t, filepath.Join(dir, "NOTICES")))
	kit.Contains(t, notices, "The Go Authors", "Apache License")
	info, err := buildinfo.Read(bytes.NewReader(binary))
	kit.Check(t, err)
	for _, module := range info.Deps {
		kit.Contains(t, notices, "\n== "+module.Path+"@"+module.Version+"/")
	}
}
