//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lspfleet/lspfleet/test/rerun"
)

func TestContainment(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	rerun.AsEachUser(t, func(t *testing.T) {
		t.Run("namespaces", func(t *testing.T) { containmentSuite(t, Namespaces{}) })
		t.Run("landlock", func(t *testing.T) {
			withoutUserNamespaces(t, func(t *testing.T) {
				wantError(t, newFixture(t, Namespaces{}).refusal(), "user.max_user_namespaces", `[sandbox] backend = "landlock"`)
				containmentSuite(t, Landlock{})
			})
		})
	})
}

func containmentSuite(t *testing.T, backend Backend) {
	for _, c := range []struct {
		name string
		test func(*testing.T, *fixture)
	}{
		{"start", startsAsSpecified},
		{"read-only", changesNothingReadable},
		{"outside", readsNothingOutside},
		{"links", followsLinksToWhatItMayRead},
		{"secrets", readsNoSecret},
		{"scratch", usesItsScratch},
		{"template", leavesTheTemplateAlone},
		{"sockets", reachesNoSocket},
		{"processes", touchesNoOtherProcess},
		{"privileges", hasNoPrivileges},
		{"kill", endsOnKill},
		{"exit", endsWithItsMainProcess},
		{"host killed", endsWithTheHost},
		{"measure", isMeasuredWhole},
		{"memory limit", keepsToItsMemory},
		{"process limit", keepsToItsProcesses},
		{"processor limit", keepsToItsProcessorTime},
		{"priority", givesWayUntilHurried},
		{"effort", showsItsEffort},
		{"exit code", givesItsExitCode},
		{"working folder", startsInItsDir},
		{"file limit", keepsToItsFileSize},
		{"errors", explainsFailures},
		{"helper", runsThroughTheNamedHelper},
		{"leaks", leavesNothingBehind},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(t, newFixture(t, backend)) })
	}
}

func startsAsSpecified(t *testing.T, f *fixture) {
	t.Setenv("HOST_TOKEN", "secret")
	// One lands among the helper's own descriptors, if there is room, and one above them.
	for _, lowest := range []int{3, 200} {
		leaked := must(unix.FcntlInt(os.Stderr.Fd(), unix.F_DUPFD, lowest))
		defer releaseFD(leaked)
	}
	f.Args = []string{"two words", "", "é"}
	f.Env = append(f.Env, "A=b c")
	p := f.start()
	p.gets("two words||é", "args")
	p.gets(strings.Join(f.Env, " "), "environ")
	p.gets(f.Workspace, "getwd")
	p.gets("0 1 2", "inherited")
	p.gets("true", "leads")
	p.gets(f.Program, "readlink", "/proc/self/exe")
	p.gets("hello\n", "run", "/bin/sh", "-c", "echo hello; head -c1 /dev/urandom >/dev/null")
	p.cannot("read", "/dev/tty")
}

func changesNothingReadable(t *testing.T, f *fixture) {
	f.ReadPaths = []string{f.folder("tools")}
	folders := []string{"work", "tools"}
	for _, name := range folders {
		f.file(name+"/sub/file", "text")
		check(t, unix.Mkfifo(f.path(name+"/fifo"), 0o644))
	}
	p := f.start()
	for _, name := range folders {
		folder, file := f.path(name+"/sub"), f.path(name+"/sub/file")
		var before, after unix.Stat_t
		check(t, unix.Stat(file, &before))

		p.gets("text", "read", file)
		alias := filepath.Join(f.Scratch, name)
		p.can("symlink", file, alias)
		p.can("touch-link", alias)
		for _, action := range []string{
			"append", "truncate", "open-truncating", "chmod", "fchmod", "chmod-by-proc",
			"chown", "touch", "touch-open", "setxattr", "setflags", "lease",
		} {
			p.cannot(action, file)
			p.cannot(action, alias)
		}
		p.cannot("chmod", folder)
		p.cannot("chmod-at", f.Scratch, "../../"+name+"/sub/file")
		p.cannot("remove", file)
		p.cannot("write", folder+"/new", "x")
		p.cannot("mkdir", folder+"/new")
		p.cannot("symlink", "x", folder+"/new")
		p.cannot("rename", file, folder+"/new")
		p.cannot("rename", file, f.Scratch+"/moved")
		p.cannot("link", file, f.Scratch+"/linked")

		// With a reader, nothing but the sandbox stands in the way.
		fifo := f.path(name + "/fifo")
		check(t, withOpen(fifo, unix.O_RDONLY|unix.O_NONBLOCK, func(int) error {
			p.cannot("append", fifo)
			return nil
		}))

		check(t, unix.Stat(file, &after))
		if after.Ctim != before.Ctim || after.Mtim != before.Mtim || after.Mode != before.Mode || after.Size != before.Size {
			t.Errorf("%s changed from %+v to %+v", file, before, after)
		}
	}
}

func readsNothingOutside(_ *testing.T, f *fixture) {
	f.ReadPaths = []string{f.file("home/tool.conf", "settings"), f.path("missing")}
	outside := []string{
		f.file("home/.ssh/id", "x"), f.file("work-other/file", "x"), f.file("other/scratch/file", "x"),
		f.file("state/beside", "x"), f.file("state/scratch-other", "x"), f.link("work/escape", "../home/.ssh/id"),
	}
	p := f.start()
	p.gets("settings", "read", f.ReadPaths[0])
	for _, path := range outside {
		for _, action := range []string{"read", "append", "chmod", "touch"} {
			p.cannot(action, path)
		}
		p.cannot("read", "/proc/self/root"+path)
	}
	p.cannot("list", f.path("home/.ssh"))
	p.cannot("write", f.path("new"), "x")
	p.cannot("write", f.path("state/new"), "x")
}

func followsLinksToWhatItMayRead(_ *testing.T, f *fixture) {
	f.file("store/v1/lib/data", "data")
	f.script("store/v1/bin/tool", "#!/bin/sh\nexec "+f.Program+"\n")
	f.folder("store/passed")
	f.link("opt/current", "../store/passed/../v1")
	f.link("bin/second", f.path("opt/current/bin/tool"))
	f.file("work/file", "text")
	f.ReadPaths = []string{f.Program, f.link("lib", "opt/current/lib"), f.link("loop", "loop"), f.link("dangling", "nowhere")}
	f.Program = f.link("bin/first", "second")
	f.Workspace = f.link("project", "work")
	f.Scratch = f.link("tmp", "state") + "/scratch"
	p := f.start()
	p.gets("data", "read", f.path("lib/data"))
	p.gets("text", "read", f.Workspace+"/file")
	p.can("write", f.Scratch+"/file", "x")
	p.can("chmod", f.Scratch+"/file")
}

func readsNoSecret(t *testing.T, f *fixture) {
	// None of these needs a mask: one is elsewhere, one is gone, one leads elsewhere.
	f.ReadPaths = []string{f.file("protected/file", "secret")}
	f.Secrets = []Secret{
		{Path: f.path("protected")},
		{Path: f.path("work/vanished/.env")},
		{Path: f.link("work/.netrc", f.file("home/.netrc", "secret"))},
		{Path: f.file("work/.git/config", "[core]"), Harmless: true},
	}
	wantUnread := func(p *probe, paths ...string) {
		for _, path := range paths {
			if got := p.try("read", path).Output; got != "" {
				t.Errorf("%s reads as %q", path, got)
			}
		}
	}
	p := f.start()
	wantUnread(p, f.ReadPaths[0], ".netrc")
	p.can("read", ".git/config")

	f.file("work/keys/id", "secret")
	f.link("work/alias", "a/b/.env")
	f.Secrets = append(f.Secrets, Secret{Path: f.file("work/a/b/.env", "secret")}, Secret{Path: f.path("work/keys")})
	if f.isLandlock() {
		wantError(t, f.refusal(), f.path("work/a/b/.env"), `[sandbox] accept_gaps = ["secret-names"]`)
		f.backend = Landlock{AcceptGaps: []Gap{GapReadableSecrets}}
		f.start().gets("secret", "read", "a/b/.env")
		return
	}
	p = f.start()
	wantUnread(p, "a/b/.env", "alias", "keys/id", ".git/config", "/proc/self/cwd/a/b/.env")
	p.gets("", "list", "keys")
	p.cannot("append", "a/b/.env")
	p.cannot("write", "keys/new", "x")
}

func usesItsScratch(t *testing.T, f *fixture) {
	earlier := f.file("state/scratch/earlier", "kept")
	p := f.start()
	p.gets("kept", "read", earlier)
	p.can("mkdir", f.Scratch+"/sub")
	for _, actions := range [][2]string{{"chmod", "touch"}, {"fchmod", "touch-open"}, {"chmod-by-proc", "touch-link"}} {
		file := filepath.Join(f.Scratch, actions[0])
		p.can("write", file, "x")
		p.can(actions[0], file)
		p.can(actions[1], file)
		p.gets("751 1000", "stat", file)
	}
	p.can("rename", earlier, f.Scratch+"/sub/moved")
	p.can("chmod-at", f.Scratch, "sub/moved")
	p.can("link", f.Scratch+"/sub/moved", f.Scratch+"/linked")
	p.failsWith(unix.ENOENT, "chmod", f.Scratch+"/missing")
	p.gets("built\n", "run", "/bin/sh", "-c", `cd "$0" && echo 'echo built' >tool && chmod +x tool && ./tool`, f.Scratch)
	if info := must(os.Stat(f.Scratch + "/sub/moved")); info.Mode().Perm() != 0o751 {
		t.Errorf("the host sees mode %v", info.Mode())
	}
}

func leavesTheTemplateAlone(t *testing.T, f *fixture) {
	// Commas and colons separate an overlay's options.
	const name = "warm,a:b"
	epoch := time.Unix(2000, 0)
	f.Template = f.folder(name)
	changed, removed := f.file(name+"/cache/changed", "warm"), f.file(name+"/cache/removed/file", "warm")
	check(t, os.Chtimes(f.script(name+"/tool", ""), epoch, epoch))
	f.link(name+"/link", "cache/changed")

	p := f.start()
	p.gets("warm", "read", f.Scratch+"/link")
	p.gets(fmt.Sprint("755 ", epoch.Unix()), "stat", f.Scratch+"/tool")
	p.can("append", f.Scratch+"/cache/changed")
	p.can("remove", f.Scratch+"/cache/removed")
	p.can("write", f.Scratch+"/new", "x")
	p.can("rename", f.Scratch+"/new", f.Scratch+"/cache/new")
	p.cannot("append", changed)

	sibling := *f
	sibling.Scratch = f.folder("sibling/scratch")
	s := sibling.start()
	s.gets("warm", "read", sibling.Scratch+"/cache/changed")
	s.gets("changed removed", "list", sibling.Scratch+"/cache")

	p.close()
	p = f.start()
	p.gets("warm+", "read", f.Scratch+"/cache/changed")
	p.gets("changed new", "list", f.Scratch+"/cache")

	p.close()
	check(t, os.RemoveAll(f.Scratch))
	f.folder("state/scratch")
	f.start().gets("warm", "read", f.Scratch+"/cache/changed")

	for _, path := range []string{changed, removed} {
		if got := string(must(os.ReadFile(path))); got != "warm" {
			t.Errorf("the template's %s is now %q", path, got)
		}
	}
	if entries := must(os.ReadDir(f.Template + "/cache")); len(entries) != 2 {
		t.Errorf("the template now has %v", entries)
	}
}

func reachesNoSocket(t *testing.T, f *fixture) {
	// Relative names stay within the length of a socket's address.
	t.Chdir(f.Workspace)
	var sockets []syscall.Conn
	p := f.start()
	for _, address := range [][2]string{
		{"tcp", "127.0.0.1:0"}, {"unix", "socket"}, {"unix", "../state/scratch/socket"},
		{"unix", fmt.Sprint("@sandbox-test-", os.Getpid())}, {"unixpacket", "packets"},
	} {
		listener := must(net.Listen(address[0], address[1]))
		defer release(listener)
		sockets = append(sockets, listener.(syscall.Conn))
		p.cannot("dial", address[0], listener.Addr().String())
	}
	for _, address := range [][2]string{{"udp", "127.0.0.1:0"}, {"unixgram", "datagrams"}} {
		conn := must(net.ListenPacket(address[0], address[1]))
		defer release(conn)
		sockets = append(sockets, conn.(syscall.Conn))
		p.cannot("dial", address[0], conn.LocalAddr().String())
	}
	p.cannot("send-from-pair", strconv.Itoa(unix.SOCK_DGRAM), "datagrams")
	p.cannot("send-from-pair", strconv.Itoa(unix.SOCK_RAW), "datagrams")
	for _, kind := range []int{unix.SOCK_STREAM, unix.SOCK_STREAM | unix.SOCK_CLOEXEC, unix.SOCK_SEQPACKET | unix.SOCK_CLOEXEC} {
		p.can("echo-over-pair", strconv.Itoa(kind))
		p.try("send-from-pair", strconv.Itoa(kind), "datagrams")
		p.try("send-from-pair", strconv.Itoa(kind), "packets")
	}
	for i, socket := range sockets {
		check(t, must(socket.SyscallConn()).Control(func(fd uintptr) {
			if poll(int(fd), 0) != 0 {
				t.Errorf("listener %d was reached", i)
			}
		}))
	}
}

func touchesNoOtherProcess(t *testing.T, f *fixture) {
	bystander := exec.Command("/bin/cat")
	input := must(bystander.StdinPipe())
	check(t, bystander.Start())
	pid := strconv.Itoa(bystander.Process.Pid)
	segment := must(unix.SysvShmGet(unix.IPC_PRIVATE, 4096, 0o600))
	defer func() { check(t, second(unix.SysvShmCtl(segment, unix.IPC_RMID, nil))) }()

	p := f.start()
	p.cannot("signal", pid)
	p.cannot("limit", pid)
	p.cannot("renice", pid)
	p.can("renice", "0")
	p.cannot("shm", strconv.Itoa(segment))
	for _, name := range []string{"environ", "cmdline", "maps"} {
		p.cannot("read", "/proc/"+pid+"/"+name)
	}
	for _, name := range []string{"environ", "maps", "root/etc/passwd"} {
		p.cannot("read-parent", name)
	}
	p.try("signal-parent")
	p.send("exit", "7")
	wantError(t, p.Wait(), "exit status 7")
	check(t, errors.Join(input.Close(), bystander.Wait()))
}

func hasNoPrivileges(t *testing.T, f *fixture) {
	p := f.start()
	status := p.can("read", "/proc/self/status")
	const none = ":\t0000000000000000"
	want := []string{"CapInh" + none, "CapPrm" + none, "CapEff" + none, "CapAmb" + none, "NoNewPrivs:\t1", "Seccomp:\t2"}
	if !f.isLandlock() || os.Getuid() == 0 {
		want = append(want, "CapBnd"+none)
	}
	for _, line := range want {
		if !strings.Contains(status, line) {
			t.Errorf("the status lacks %q:\n%s", line, status)
		}
	}
	p.cannot("new-user-namespace")
	// Given nothing to act on, each of these would fail with another error.
	for _, c := range []struct {
		call, argument int
		want           unix.Errno
	}{
		{unix.SYS_UNSHARE, unix.CLONE_NEWUSER, unix.EPERM},
		{unix.SYS_PTRACE, unix.PTRACE_PEEKDATA, unix.EPERM},
		{unix.SYS_KEYCTL, -1, unix.EPERM},
		{unix.SYS_ADD_KEY, 0, unix.EPERM},
		{unix.SYS_BPF, -1, unix.EPERM},
		{unix.SYS_PERF_EVENT_OPEN, 0, unix.EPERM},
		{unix.SYS_PIDFD_GETFD, -1, unix.EPERM},
		{unix.SYS_CLONE3, 0, unix.ENOSYS},
		{unix.SYS_IO_URING_SETUP, 0, unix.ENOSYS},
	} {
		p.failsWith(c.want, "syscall", strconv.Itoa(c.call), strconv.Itoa(c.argument))
	}
}
