//go:build linux

// Package release_test makes a release, installs it as a user with no Go would, and has an agent work with it.
//
// By itself it releases for this machine alone. To test a whole release, and the installs from source:
//
//	goreleaser release --snapshot --clean
//	go test ./test/release -whole -source
package release_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/test/kit"
)

var (
	whole      = flag.Bool("whole", false, "test the release for all platforms that is in dist/")
	fromSource = flag.Bool("source", false, "also build and install the last commit, with npm and with go")
)

const checkout = "../.."

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type platform struct{ system, processor string }

func (p platform) String() string { return p.system + "_" + p.processor }

var host = platform{runtime.GOOS, runtime.GOARCH}

// A release is a folder that GoReleaser has filled.
type release struct {
	dir       string
	platforms []platform
	Version   string `json:"version"`
}

func (r release) archive(p platform) string {
	if p.system == "windows" {
		return r.file(p, "zip")
	}
	return r.file(p, "tar.gz")
}

func (r release) npmPackage(p platform) string { return r.file(p, "npm.tgz") }

func (r release) file(p platform, extension string) string {
	return filepath.Join(r.dir, fmt.Sprintf("lspfleet_%s_%s.%s", r.Version, p, extension))
}

func newRelease(t *testing.T) release {
	t.Helper()
	dist, err := filepath.Abs(filepath.Join(checkout, "dist"))
	kit.Check(t, err)
	r := release{dir: dist}
	if *whole {
		for _, system := range []string{"linux", "darwin", "windows"} {
			r.platforms = append(r.platforms, platform{system, "amd64"}, platform{system, "arm64"})
		}
	} else {
		r.dir, r.platforms = releaseForHost(t, dist), []platform{host}
	}
	decode(t, read(t, filepath.Join(r.dir, "metadata.json")), &r)
	return r
}

// releaseForHost runs GoReleaser with the tests' own compiler flags, so that the command only has to be linked.
// The folder that it returns is in dist, since GoReleaser packs only files of the checkout.
func releaseForHost(t *testing.T, dist string) string {
	t.Helper()
	goreleaser := kit.Program(t, "goreleaser")
	kit.Check(t, os.MkdirAll(dist, 0o755))
	dir, err := os.MkdirTemp(dist, "test")
	kit.Check(t, err)
	t.Cleanup(func() { kit.Check(t, os.RemoveAll(dir)) })

	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	config := "dist: dist/" + filepath.Base(dir) + "\n" + string(read(t, checkout+"/.goreleaser.yaml"))
	for key, list := range map[string]string{"targets": host.String(), "env": "", "flags": fmt.Sprintf("-race=%t, -buildvcs=false", race)} {
		line := regexp.MustCompile(`(?m)^    ` + key + `: \[.*\]$`)
		kit.Equal(t, "lines that set "+key, len(line.FindAllString(config, -1)), 1)
		config = line.ReplaceAllString(config, "    "+key+": ["+list+"]")
	}
	work := t.TempDir()
	kit.Write(t, work, "goreleaser.yaml", config)
	cmd := exec.Command(goreleaser, "release", "--snapshot", "--config", filepath.Join(work, "goreleaser.yaml"))
	cmd.Dir = checkout
	succeed(t, cmd)
	return dir
}

func TestRelease(t *testing.T) {
	t.Parallel()
	kit.Slow(t)
	r := newRelease(t)
	t.Run("checksums", r.testChecksums)
	for _, p := range r.platforms {
		t.Run("contents/"+p.String(), func(t *testing.T) { r.testContents(t, p) })
	}
	t.Run("npm", func(t *testing.T) {
		t.Parallel()
		u := newUser(t)
		u.sh(`npm install -g "$1"`, r.npmPackage(host))
		kit.Equal(t, "the version", u.sh("lspfleet version"), "lspfleet version "+r.Version+"\n")
		u.setUpAndWork("lspfleet", ".local/bin/lspfleet")
	})
	t.Run("npm on another platform", func(t *testing.T) {
		t.Parallel()
		u := newUser(t)
		// npm asks Node for the processor.
		kit.Write(t, u.home, "other.js", `Object.defineProperty(process, "arch", {value: "s390x"})`)
		said := u.sh(`if NODE_OPTIONS="--require $HOME/other.js" npm install -g "$1" 2>&1; then exit 1; fi`, r.npmPackage(host))
		kit.Contains(t, said, "Unsupported platform for lspfleet", "s390x")
	})
	t.Run("archive", func(t *testing.T) {
		t.Parallel()
		u := newUser(t)
		u.sh(`tar -xzf "$1"`, r.archive(host))
		kit.Equal(t, "the version", u.sh("lspfleet/lspfleet --version"), "lspfleet version "+r.Version+"\n")
		u.setUpAndWork("lspfleet/lspfleet", "lspfleet/lspfleet")
	})
}
