//go:build linux && (amd64 || arm64)

package view_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/verdict/view"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/test/kit"
	"github.com/lspfleet/lspfleet/test/rerun"
)

func TestViews(t *testing.T) {
	kit.Slow(t)
	rerun.AsEachUser(t, func(t *testing.T) {
		for _, s := range []setting{namespaces, landlock, unconfined, hosts} {
			t.Run(s.name, func(t *testing.T) { suite(t, s) })
		}
	})
}

func TestViewsInAWrapper(t *testing.T) {
	suite(t, setting{backend: sandbox.Unconfined{Wrapper: kit.Bubblewrap(t).Wrapper}, confines: true})
}

func suite(t *testing.T, s setting) {
	for _, c := range []struct {
		name string
		test func(*fixture)
	}{
		{"kind", func(f *fixture) { f.wantMounted(f.mounts) }},
		{"layer", showsTheLayer},
		{"files and folders", swapsFilesAndFolders},
		{"follows", followsTheDisk},
		{"writes", forgetsWrites},
		{"traps", survivesWhatAProgramLeaves},
		{"secrets", showsNoSecret},
		{"reach", reachesNoFurtherThanAServer},
		{"paths", takesRealPaths},
		{"packages", leadsPackagesIntoTheView},
		{"caches", keepsCaches},
		{"shared cache", startsFromASharedCache},
		{"linked cache", followsNoLinkToACache},
		{"home", keepsItsHome},
		{"side by side", runsSideBySide},
		{"times", givesEachTextItsOwnTime},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(newFixture(t, s)) })
	}
}

func showsTheLayer(f *fixture) {
	for _, name := range []string{"new/deep/a", "new/b", "kept/a", "kept/b"} {
		f.write("work/"+name, "disk")
	}
	kit.Check(f.t, os.Chmod(f.write("work/tool", "disk"), 0o751))
	f.spec.State = view.Earlier
	f.spec.Layer = []view.File{
		text("main.txt", "earlier\n"), text("tool", "#!/bin/sh\necho ran"), text("gone/a", "deleted\n"),
		absent("new/deep/a"), absent("new/b"), absent("kept/a"), absent("never/there"), absent("gone/b"),
	}
	f.want("earlier deleted ran 751", "cat main.txt gone/a; ./tool; stat -c %a tool")
	f.want(". ./gone ./gone/a ./kept ./kept/b ./main.txt ./tool", "find . | sort")
	f.spec.Layer = nil
	f.want("disk kept main.txt new tool", "cat main.txt; ls")
}

func swapsFilesAndFolders(f *fixture) {
	f.write("work/folder/a", "disk")
	f.link("work/link", "folder")
	f.spec.Changed = []string{"folder/a", "main.txt"}
	f.spec.Layer = []view.File{absent("folder/a"), text("folder", "1 "), absent("main.txt"), text("main.txt/a", "2 "), text("link/b", "3")}
	f.want("1 2 3 b", "cat folder main.txt/a link/b; echo; ls link")
}

func followsTheDisk(f *fixture) {
	old := f.write("work/old/a", "a")
	f.want("disk main.txt old", "cat main.txt; ls")
	f.write("work/main.txt", "edit\n")
	f.write("work/new/a", "a")
	kit.Check(f.t, os.RemoveAll(filepath.Dir(old)))
	f.want("edit main.txt new", "cat main.txt; ls")
	kit.Check(f.t, os.RemoveAll(f.storeDir))
	f.want("edit main.txt new", "cat main.txt; ls")
}

func forgetsWrites(f *fixture) {
	f.write("work/.gitignore", "out\n")
	for _, name := range []string{"src/a", "src/b", "out/c", "node_modules/.tmp/d"} {
		f.write("work/"+name, "disk\n")
	}
	f.spec.Layer = []view.File{text("layer.txt", "layer\n")}
	const look = "find . -printf '%p %m\n' | sort; cat *.txt src/* out/* node_modules/.tmp/*"
	before := f.shell(look)
	f.want("DISK", `for file in *.txt out/c node_modules/.tmp/d; do echo DISK >$file; done
		rm src/a; chmod 700 src/b; mkdir -p made/deep node_modules/.cache; mv layer.txt made/deep; cat main.txt`)
	kit.Equal(f.t, "a later view", f.shell(look), before)
}

// The host writes where the program has written, and with more rights.
func survivesWhatAProgramLeaves(f *fixture) {
	for _, name := range []string{"work/src/a", "work/pipe/a", "work/closed/a", "outside/a"} {
		f.write(name, name+"\n")
	}
	f.spec.Caches = []view.Cache{{Path: f.path("work/target")}}
	f.shell(`rm -r src pipe main.txt "$2/tmp"; ln -s "$1" src; ln -s "$1/a" main.txt; ln -s "$1" "$2/tmp"; mkfifo pipe
		mkdir -p made/deep; touch made/deep/a; chmod 0 made/deep made closed`, f.path("outside"), f.store.Home())
	f.spec.Layer = []view.File{text("src/b", "layer\n")}
	const look = `cat main.txt src/* pipe/a closed/a; ls "$1/tmp/"; test ! -e made`
	f.want("disk work/src/a layer work/pipe/a work/closed/a", look, f.store.Home())
}

func showsNoSecret(f *fixture) {
	for _, name := range []string{".env", "src/a.key", ".ssh/id", "private/notes", "node_modules/p/.env"} {
		f.write("work/"+name, "secret")
	}
	f.link("work/alias", "src/a.key")
	w, err := workspace.Open(f.path("work"), workspace.Policy{Protected: []string{"private"}})
	kit.Check(f.t, err)
	f.spec.Workspace = w
	f.spec.Changed = []string{".env", "private/notes", "alias"}
	f.spec.Layer = []view.File{text("src/a.key", "secret"), text("old.key", "secret"), text(".ssh/old", "secret")}
	f.spec.Caches = []view.Cache{{Path: f.path("work/private"), Shared: true}}
	f.want("", "cat .env src/a.key old.key alias .ssh/* private/* 2>/dev/null || true")
	f.want("", "exec 2>/dev/null; set +e; ln .env linked; mv src moved; cat linked moved/a.key; true")
	f.want("", `grep -rls secret "$1" || true`, f.store.Home())
	if f.confines {
		// The path is put together inside, where the view cannot translate it.
		f.want("", `cat node_modules/p/.env "$1/work/.env" "$1/work/private/notes" 2>/dev/null || true`, f.dir)
	}
}

func reachesNoFurtherThanAServer(f *fixture) {
	if !f.confines {
		return
	}
	f.write("outside/a", "outside")
	f.write("tools/a", "tool")
	f.write("work/node_modules/p/a", "package")
	f.link("work/escape", "../outside/a")
	kit.Write(f.t, f.storeDir, "beside", "outside")
	f.process.ReadPaths = []string{f.path("tools")}
	f.want("tool", `exec 2>/dev/null; set +e
		for file in "$1/tools/a" "$1/outside/a" "$1/work/main.txt" "$1/new" node_modules/p/a escape; do echo x >>"$file"; done
		cat "$1/tools/a" "$1/outside/a" escape "$2/beside"; true`, f.dir, f.storeDir)
}

func takesRealPaths(f *fixture) {
	f.write("sibling/a", "sibling\n")
	f.write("work/sub/a", "disk\n")
	kit.Check(f.t, os.Chmod(f.write("work/tool", "#!/bin/sh\necho disk"), 0o755))
	f.spec.Layer = []view.File{text("sub/a", "layer\n"), text("tool", "#!/bin/sh\npwd; cat a \"$1\" \"$FILE\" ../../sibling/a; echo >a")}
	f.process.Dir = f.path("work/sub")
	f.process.Env = append(f.process.Env, "FILE="+f.path("work/sub/a"))
	for _, readable := range []string{f.path("sibling"), f.dir} {
		f.process.ReadPaths = []string{readable, f.path("work/sub")}
		output, err := f.run(f.path("work/tool"), f.path("work/sub/a"))
		kit.Equal(f.t, "the output", output, f.process.Dir+"\nlayer\nlayer\nlayer\nsibling\n")
		kit.Check(f.t, err)
	}
}

func leadsPackagesIntoTheView(f *fixture) {
	f.write("work/packages/lib/a", "disk\n")
	f.write("work/node_modules/other/a", "other\n")
	f.write("work/node_modules/patched/a", "disk\n")
	f.write("work/node_modules/patched/deep/b", "deep\n")
	f.link("work/node_modules/lib", "../packages/lib")
	f.link("work/node_modules/@scope/lib", f.path("work/packages/lib"))
	f.link("work/node_modules/.bin/lib", "../lib/a")
	f.spec.Layer = []view.File{text("packages/lib/a", "layer\n"), text("node_modules/patched/a", "patch\n")}
	f.want("layer layer layer other patch deep", "cd node_modules; cat lib/a @scope/lib/a .bin/lib other/a patched/a patched/deep/b")
}

func keepsCaches(f *fixture) {
	f.write("work/target/log", "user\n")
	f.write("cache/log", "user\n")
	for _, c := range []view.Cache{
		{Path: f.path("work/target")}, {Path: f.path("cache")}, {Path: f.path("work/target"), Empty: true},
		{Path: f.path("cache"), Empty: true}, {Path: f.path("work/not/there")}, {Path: f.path("not/there")},
	} {
		f.useStore(filepath.Join(f.t.TempDir(), "store"))
		f.spec.Caches = []view.Cache{c, {Path: c.Path + "/inner"}}
		start := ""
		if _, err := os.Stat(c.Path); err == nil && f.mounts && !c.Empty {
			start = "user "
		}
		const add = `echo $2 >>"$1/log"; cat "$1/log"`
		f.spec.State = view.Present
		f.want(start+"1", add, c.Path, "1")
		f.spec.State = view.Earlier
		f.want(start+"2", add, c.Path, "2")
		f.spec.State = view.Present
		f.want(start+"1 3", add, c.Path, "3")
		f.wantMounted(f.mounts)
	}
}

func startsFromASharedCache(f *fixture) {
	f.write("cache/00/index", "user\n")
	large := f.write("cache/00/large", fmt.Sprintf("%10000s\n", "large"))
	cache := f.path("cache")
	f.spec.Caches = []view.Cache{{Path: cache, Shared: true}}
	f.want("user present large", `cd "$1/00"; echo present >>index; cat index large`, cache)

	f.spec.State = view.Earlier
	f.write("cache/01/index", "later\n")
	kit.Check(f.t, os.Remove(large))
	f.want("user present later again", `cd "$1"; echo again >00/large; cat */index 00/large`, cache)

	kit.Check(f.t, os.RemoveAll(f.storeDir))
	f.want("user later", `cat "$1"/*/index`, cache)
	f.spec.Caches[0].Empty = true
	f.want("", `ls "$1"`, cache)
}

func followsNoLinkToACache(f *fixture) {
	f.write("outside/cache/a", "outside")
	f.link("work/target", "../outside/cache")
	f.link("work/above", "../outside")
	for _, name := range []string{"work/target", "work/above/cache"} {
		f.spec.Caches = []view.Cache{{Path: f.path(name), Shared: true}}
		f.want("", `ls "$1/"; touch "$1/kept"`, f.path(name))
		f.want("kept", `ls "$1/"`, f.path(name))
	}
}

func keepsItsHome(f *fixture) {
	f.shell(`touch "$1/kept" "$1/tmp/gone"`, f.store.Home())
	f.want("", `test -e "$1/kept"; ls "$1/tmp"`, f.store.Home())
}

func runsSideBySide(f *fixture) {
	v := f.open()
	var runs sync.WaitGroup
	for i := range 4 {
		runs.Go(func() {
			output, err := f.runIn(v, "/usr/bin/sh", "-ec", "cp main.txt $0; cat $0", fmt.Sprint(i))
			if output != "disk\n" || err != nil {
				f.t.Errorf("got %q, %v", output, err)
			}
		})
	}
	runs.Wait()
	kit.Check(f.t, v.Close())
}

func TestCopiesServeWhereMountsFail(t *testing.T) {
	fallsBack := func(f *fixture) {
		runsSideBySide(f)
		f.wantMounted(false)
		showsTheLayer(f)
	}
	t.Run("store in the workspace", func(t *testing.T) {
		f := newFixture(t, namespaces)
		f.useStore(f.path("work/" + workspace.ScratchPrefix + "1/store"))
		kit.Check(t, os.MkdirAll(f.storeDir, 0o700))
		f.spec.Layer = []view.File{text("main.txt", "layer")}
		f.want("layer", "echo >new; cat main.txt; ls "+workspace.ScratchPrefix+"1")
		f.wantMounted(false)
	})
	t.Run("another owner", func(t *testing.T) {
		if os.Getuid() != 0 {
			t.Skip("only root can give a folder away")
		}
		f := newFixture(t, namespaces)
		kit.Check(t, errors.Join(os.Chown(f.path("work"), rerun.OrdinaryUser, 0), os.Chown(f.path("work/main.txt"), rerun.OrdinaryUser, 0)))
		f.want("new", "echo new >main.txt; cat main.txt")
		fallsBack(f)
	})
	t.Run("mount in the workspace", func(t *testing.T) {
		withOwnMounts(t, func(f *fixture) {
			kit.Check(t, os.Mkdir(f.path("work/kept"), 0o755))
			f.mount("tmpfs", "work/kept", "")
			fallsBack(f)
		})
	})
	t.Run("store on an overlay", func(t *testing.T) {
		withOwnMounts(t, func(f *fixture) {
			dir := t.TempDir()
			for _, name := range []string{"lower", "upper", "spare"} {
				kit.Check(t, os.Mkdir(filepath.Join(dir, name), 0o755))
			}
			kit.Check(t, os.Mkdir(f.path("overlay"), 0o755))
			f.mount("overlay", "overlay", fmt.Sprintf("userxattr,lowerdir=%[1]s/lower,upperdir=%[1]s/upper,workdir=%[1]s/spare", dir))
			f.useStore(f.path("overlay/store"))
			kit.Check(t, os.Mkdir(f.storeDir, 0o700))
			fallsBack(f)
		})
	})
}

// withOwnMounts runs test in a process whose mounts are its own.
func withOwnMounts(t *testing.T, test func(*fixture)) {
	f := newFixture(t, namespaces)
	if rerun.EnteredOwnMounts(t) {
		test(f)
	}
}

func (f *fixture) mount(kind, name, options string) {
	kit.Check(f.t, syscall.Mount(kind, f.path(name), kind, 0, options))
	f.t.Cleanup(func() { kit.Check(f.t, syscall.Unmount(f.path(name), syscall.MNT_DETACH)) })
}

func TestOnlyWhatIsLargeAndForeignIsLinked(t *testing.T) {
	f := newFixture(t, unconfined)
	f.write("work/.gitignore", "/small\n/large\n/meson\n/target\n")
	for _, name := range []string{".git/HEAD", "env/pyvenv.cfg", "node_modules/p/a", "node_modules/@s/p/a", "small/a"} {
		f.write("work/"+name, "")
	}
	f.write("work/target/CACHEDIR.TAG", "")
	f.write("work/meson/CACHEDIR.TAG", "")
	f.write("work/meson/compile_commands.json", "")
	for _, name := range []string{"large/a", "meson/a", "target/a"} {
		kit.Check(t, os.Truncate(f.write("work/"+name, ""), 1<<30))
	}
	f.want("./.git ./env ./large ./meson ./node_modules/@s/p ./node_modules/p", "find . -type l | sort; ls target")
}

func TestAnUnchangedFileIsCopiedOnce(t *testing.T) {
	f := newFixture(t, unconfined)
	f.settle("work/main.txt")
	const identity = "stat -c '%i %z' main.txt"
	first := f.shell(identity)
	kit.Equal(t, "the second view's file", f.shell(identity), first)
}

func TestBadSpecsAreRefused(t *testing.T) {
	for want, change := range map[string]func(*view.Spec){
		`"../a" is not a path`:     func(s *view.Spec) { s.Layer = []view.File{text("../a", "")} },
		`"/a" is not a path`:       func(s *view.Spec) { s.Layer = []view.File{absent("/a")} },
		"both a file and a folder": func(s *view.Spec) { s.Layer = []view.File{text("a", ""), text("a/b", "")} },
		"must be an absolute path": func(s *view.Spec) { s.Caches = []view.Cache{{Path: "target"}} },
		"must not hold":            func(s *view.Spec) { s.Caches = []view.Cache{{Path: s.Workspace.Root}} },
		`no state "../a"`:          func(s *view.Spec) { s.State = "../a" },
	} {
		f := newFixture(t, unconfined)
		change(&f.spec)
		_, err := f.store.Open(t.Context(), f.spec)
		kit.Contains(t, fmt.Sprint(err), want)
	}
}
