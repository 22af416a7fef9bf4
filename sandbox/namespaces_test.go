//go:build linux && (amd64 || arm64)

package sandbox

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestRootHasOnlyWhatIsListed(t *testing.T) {
	f := newFixture(t, Namespaces{})
	p := f.start()
	listed := slices.Concat(systemPaths, []string{f.root, f.Program})
	for _, folder := range []string{"/etc", "/usr"} {
		for name := range strings.FieldsSeq(p.can("list", folder)) {
			if !slices.ContainsFunc(listed, func(path string) bool { return within(path, folder+"/"+name) }) {
				t.Errorf("%s/%s is visible", folder, name)
			}
		}
	}
	p.gets("fd full null random stderr stdin stdout urandom zero", "list", "/dev")
	for _, path := range []string{"/", "/dev/null", "/proc/sys", "/usr/bin"} {
		p.gets("true", "read-only", path)
	}
	p.gets("", "read", "/proc/cmdline")
	for _, kind := range []string{"user", "mnt", "pid", "ipc", "net", "uts"} {
		if path := "/proc/self/ns/" + kind; p.can("readlink", path) == must(os.Readlink(path)) {
			t.Errorf("the %s namespace is the host's", kind)
		}
	}
}

func TestFoldersNestInAnyOrder(t *testing.T) {
	folders := []string{"a", "a/x/b", "a/x/b/x/c"}
	for _, order := range [][3]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		for _, overlaid := range []bool{false, true} {
			f := newFixture(t, Namespaces{})
			for _, folder := range folders {
				f.file(folder+"/file", folder)
			}
			f.Workspace, f.Scratch, f.ReadPaths = f.path(folders[order[0]]), f.path(folders[order[1]]), []string{f.path(folders[order[2]])}
			if overlaid {
				f.Template = f.folder("template")
			}
			p := f.start()
			for _, folder := range folders {
				p.gets(folder, "read", f.path(folder+"/file"))
			}
			p.can("append", f.Scratch+"/file")
			p.cannot("append", f.Workspace+"/file")
			p.cannot("append", f.ReadPaths[0]+"/file")
		}
	}
}

func TestScratchBelowAMask(t *testing.T) {
	f := newFixture(t, Namespaces{})
	f.Scratch = f.folder("work/.cache/mine/scratch")
	f.Template = f.folder("work/.cache/template")
	f.file("work/.cache/template/file", "warm")
	f.Secrets = []Secret{{Path: f.path("work/.cache")}, {Path: f.file("work/.cache/theirs/file", "x")}, {Path: f.folder("work/keys")}}
	p := f.start()
	p.gets("mine", "list", ".cache")
	p.gets("scratch", "list", ".cache/mine")
	p.gets("", "list", "keys")
	p.gets("warm", "read", f.Scratch+"/file")
	p.can("append", f.Scratch+"/file")
	p.cannot("write", ".cache/mine/new", "x")
	if size := must(os.Stat(f.Scratch + "/file")).Size(); size != int64(len("warm+")) {
		t.Errorf("the host's scratch has %d bytes", size)
	}
}

func TestMaskFollowsNoLink(t *testing.T) {
	f := newFixture(t, Namespaces{})
	f.file("work/src/main.go", "code")
	f.file("work/real/.env", "secret")
	f.Secrets = []Secret{
		{Path: f.link("work/.env", "src/main.go")},
		{Path: f.link("work/keys", f.path("work/src"))},
		{Path: f.link("project", "work") + "/real/.env"},
	}
	p := f.start()
	p.gets("code", "read", "src/main.go")
	for _, path := range []string{".env", "keys", "real/.env"} {
		p.gets("", "read", path)
	}
}

func TestThousandsOfMasks(t *testing.T) {
	f := newFixture(t, Namespaces{})
	for i := range 3000 {
		f.Secrets = append(f.Secrets, Secret{Path: f.file(fmt.Sprintf("work/%d/%0100d.pem", i%10, i), "secret")})
	}
	f.start().gets("", "run", "/bin/sh", "-c", "cat */*.pem")
}

func mountForTest(t *testing.T, source, target, kind string, flags uintptr, options string) {
	check(t, unix.Mount(source, target, kind, flags, options))
	t.Cleanup(func() { check(t, unix.Unmount(target, unix.MNT_DETACH)) })
}

func TestMountsBelowTheWorkspace(t *testing.T) {
	withOwnMounts(t, func(t *testing.T) {
		f := newFixture(t, Namespaces{})
		mountForTest(t, "tmpfs", f.Workspace, "tmpfs", 0, "")
		check(t, unix.Mount("", f.Workspace, "", unix.MS_SHARED, ""))
		mountForTest(t, "tmpfs", f.folder("work/early"), "tmpfs", 0, "")
		f.file("work/early/file", "text")
		p := f.start()
		mountForTest(t, "tmpfs", f.folder("work/late"), "tmpfs", 0, "")
		p.gets("text", "read", "early/file")
		p.cannot("write", "early/new", "x")
		p.cannot("write", "late/new", "x")
	})
}

func TestTemplateIsOverlaid(t *testing.T) {
	withOwnMounts(t, func(t *testing.T) {
		f := newFixture(t, Namespaces{})
		// The temporary folder itself may be unable to hold an overlay.
		mountForTest(t, "tmpfs", f.path("state"), "tmpfs", 0, "")
		f.Template = f.folder("template")
		f.folder("state/scratch")
		f.file("template/file", "warm")
		p := f.start()
		p.gets("warm", "read", f.Scratch+"/file")
		p.close()
		for folder, want := range map[string]int{f.Scratch: 0, f.path("state"): 1} {
			if entries := must(os.ReadDir(folder)); len(entries) != want {
				t.Errorf("%s has %v", folder, entries)
			}
		}
	})
}

func TestTemplateIsCopiedOntoAnOverlay(t *testing.T) {
	withOwnMounts(t, func(t *testing.T) {
		f := newFixture(t, Namespaces{})
		mountForTest(t, "tmpfs", f.folder("layers"), "tmpfs", 0, "")
		mountForTest(t, "overlay", f.root, "overlay", 0, fmt.Sprintf("userxattr,lowerdir=%s,upperdir=%s,workdir=%s",
			f.folder("layers/lower"), f.folder("layers/upper"), f.folder("layers/work")))
		f.folder("work")
		f.folder("state/scratch")
		leavesTheTemplateAlone(t, f)
		if !templateCopied(f.Scratch) {
			t.Error("the template was not copied")
		}
	})
}

// ramfs stands for the tmpfs of Linux before 6.6.
func TestTemplateIsCopiedWhereThereAreNoAttributes(t *testing.T) {
	withOwnMounts(t, func(t *testing.T) {
		f := newFixture(t, Namespaces{})
		mountForTest(t, "ramfs", f.path("state"), "ramfs", 0, "")
		f.folder("state/scratch")
		leavesTheTemplateAlone(t, f)
	})
}

func TestMaskedProcIsExplained(t *testing.T) {
	withOwnMounts(t, func(t *testing.T) {
		f := newFixture(t, Namespaces{})
		mountForTest(t, f.file("empty", ""), "/proc/version", "", unix.MS_BIND, "")
		wantError(t, f.refusal(), "systempaths=unconfined", `backend = "landlock"`)
	})
}
