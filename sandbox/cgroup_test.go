//go:build linux && (amd64 || arm64)

package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestFindHierarchy(t *testing.T) {
	const (
		memory    = "40 36 0:36 / /cg/memory rw,relatime shared:1 - cgroup cgroup rw,memory\n"
		cpu       = "37 36 0:33 / /cg/cpu rw - cgroup cgroup rw,cpu\n"
		unified   = "46 36 0:42 / /cg/unified rw - cgroup2 cgroup2 rw\n"
		container = "40 36 0:36 /docker/a /cg/memory rw - cgroup cgroup rw,memory\n"
	)
	for _, c := range []struct {
		membership, mounts string
		want               hierarchy
	}{
		{"4:memory:/a/b\n1:cpu:/\n0::/c\n", cpu + unified + memory, hierarchy{"/cg/memory/a/b", false}},
		{"0::/c\n4:memory:/a\n", unified + memory, hierarchy{"/cg/memory/a", false}},
		{"0::/app.slice/a:b\n", unified, hierarchy{"/cg/unified/app.slice/a:b", true}},
		{"4:memory:/docker/a\n", container, hierarchy{"/cg/memory", false}},
		{"4:memory:/docker/ab\n", container, hierarchy{}},
		{"0::/../outside\n", unified, hierarchy{}},
		{"4:memory:/a\n0::/\n", unified, hierarchy{}},
		{"", memory, hierarchy{}},
	} {
		if got, ok := findHierarchy(memoryController, c.membership, c.mounts); ok != (c.want.path != "") || ok && got != c.want {
			t.Errorf("%q: got %+v, %v, want %+v", c.membership, got, ok, c.want)
		}
	}
	if got, _ := findHierarchy(cpuController, "3:cpuset:/x\n2:cpu,cpuacct:/a\n", memory+cpu); got.path != "/cg/cpu/a" {
		t.Errorf("got %+v for the processor", got)
	}
}

func TestOnlyADelegatedParentIsUsed(t *testing.T) {
	f := newFixture(t, nil)
	f.file("unit/cgroup.subtree_control", "cpu memory\n")
	f.file("unit/leaf/cgroup.subtree_control", "\n")
	unit, leaf := f.path("unit"), f.path("unit/leaf")
	if path, ok := delegated(memoryController, unit); !ok || path != unit {
		t.Errorf("got %q, %v for a cgroup that limits its children", path, ok)
	}
	if path, ok := delegated(memoryController, leaf); ok {
		t.Errorf("got %q without delegation", path)
	}
	check(t, unix.Setxattr(unit, "user.delegate", []byte("1"), 0))
	if path, ok := delegated(memoryController, leaf); !ok || path != unit {
		t.Errorf("got %q, %v with delegation", path, ok)
	}
}

func TestACgroupInAThreadedDomainIsMadeThreaded(t *testing.T) {
	f := newFixture(t, nil)
	for kind, want := range map[string]string{"domain invalid": "threaded", "domain": "domain"} {
		f.file(kind+"/cgroup.procs", "")
		file := f.file(kind+"/cgroup.type", kind+"\n")
		c := &cgroup{path: f.path(kind), unified: true, event: -1, refusals: -1}
		check(t, c.configure(Spec{}))
		c.remove()
		if got := string(must(os.ReadFile(file))); !strings.HasPrefix(got, want) {
			t.Errorf("%q became %q, want %q", kind, got, want)
		}
	}

	// The rest asks the kernel itself, where the test may make cgroups of version 2. It needs no controller.
	own, ok := findHierarchy("none", string(must(os.ReadFile("/proc/self/cgroup"))), string(must(os.ReadFile("/proc/self/mountinfo"))))
	if !ok || unix.Access(own.path, unix.W_OK) != nil {
		return
	}
	domain := must(os.MkdirTemp(own.path, "lspfleet-test-"))
	defer func() { check(t, os.Remove(domain)) }()
	sibling := must(os.MkdirTemp(domain, "threads-"))
	defer func() { check(t, os.Remove(sibling)) }()
	check(t, os.WriteFile(filepath.Join(sibling, "cgroup.type"), []byte("threaded"), 0))
	c := hierarchy{path: domain, unified: true}.create(nil, Spec{})
	if c == nil {
		t.Fatal("no cgroup was made")
	}
	defer c.remove()
	member := exec.Command("sleep", "60")
	check(t, member.Start())
	defer func() { _, _ = member.Process.Kill(), member.Wait() }()
	_, err := unix.Write(c.join, []byte(strconv.Itoa(member.Process.Pid)))
	check(t, err)
}

func TestSweepTakesOnlyAbandonedCgroups(t *testing.T) {
	f := newFixture(t, nil)
	kept := []string{f.folder("cg/" + cgroupPrefix + "live"), f.folder("cg/" + ownCgroupPrefix() + "own"), f.folder("cg/foreign")}
	f.folder("cg/" + cgroupPrefix + "abandoned")
	defer releaseFD(must(lockFolder(kept[0])))
	hierarchy{path: f.path("cg")}.sweep()
	for _, path := range kept {
		check(t, os.Remove(path))
	}
	if entries := must(os.ReadDir(f.path("cg"))); len(entries) > 0 {
		t.Errorf("the sweep left %v", entries)
	}
}
