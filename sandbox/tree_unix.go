//go:build unix

package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// This file uses only what POSIX has, so that what is tested on Linux is what runs
// on macOS.

// A tree is a process group. Its leader is a guard, which kills the group when its
// input ends, as it does when the host dies. Until the guard is reaped, no other
// group can have its number.
type tree struct {
	guard *exec.Cmd
	input io.Closer
	began time.Time
}

const guardScript = `trap '' HUP INT QUIT TERM; read line; kill -s KILL 0`

func startTree(cmd *exec.Cmd) (t *tree, err error) {
	if psProgram() == "" {
		return nil, errors.New("a server's memory cannot be measured without ps; install it (procps)")
	}
	t = &tree{guard: exec.Command("/bin/sh", "-c", guardScript)}
	t.guard.Env, t.guard.Dir, t.guard.SysProcAttr = []string{}, "/", &syscall.SysProcAttr{Setpgid: true}
	if t.input, err = t.guard.StdinPipe(); err == nil {
		err = t.guard.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("its guard does not start: %w", err)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: t.group()}
	if err := cmd.Start(); err != nil {
		t.end()
		return nil, err
	}
	t.began = time.Now()
	return t, nil
}

func (t *tree) group() int { return t.guard.Process.Pid }

func (t *tree) kill() { _ = syscall.Kill(-t.group(), syscall.SIGKILL) }

// lowNice is the nice value of [Spec.LowPriority]. It is not the lowest priority,
// since an ordinary user can never take it back.
const lowNice = 10

// setPriority lowers the group's priority, or raises it to the host's if the system allows.
func (t *tree) setPriority(low bool) {
	nice := hostNice()
	if low {
		nice = max(nice, lowNice)
	}
	_ = syscall.Setpriority(syscall.PRIO_PGRP, t.group(), nice)
}

func hostNice() int {
	priority, err := syscall.Getpriority(syscall.PRIO_PROCESS, 0)
	if err != nil {
		return 0
	}
	if runtime.GOOS == "linux" {
		return 20 - priority // The system call avoids negative results.
	}
	return priority
}

// end kills what is left, and returns when all of that is gone or a zombie.
func (t *tree) end() {
	t.kill()
	_, _ = t.input.Close(), t.guard.Wait()
	for wait := time.Millisecond; wait < 10*time.Second && syscall.Kill(-t.group(), 0) == nil; wait *= 2 {
		time.Sleep(wait)
		if table, err := processes(time.Now()); err != nil || t.usageIn(table).processes == 0 {
			return
		}
	}
}

func (t *tree) measure() (usage, error) {
	since := time.Now().Add(-tableLife)
	if since.Before(t.began) {
		since = t.began
	}
	table, err := processes(since)
	return t.usageIn(table), err
}

// usageIn also counts the descendants that have left the group, as a wrapper's may.
func (t *tree) usageIn(table *processTable) (u usage) {
	if table == nil {
		return u
	}
	counted := map[int]bool{t.group(): true}
	for members := table.byGroup[t.group()]; len(members) > 0; members = members[1:] {
		if m := members[0]; !counted[m.pid] {
			counted[m.pid], u.processes, u.memoryBytes = true, u.processes+1, u.memoryBytes+m.residentBytes
			members = append(members[:len(members):len(members)], table.byParent[m.pid]...)
		}
	}
	return u
}

// tableLife is how long one run of ps serves all trees: it takes some milliseconds.
const tableLife = time.Second

// A processTable has the machine's live processes at one moment.
type processTable struct {
	taken             time.Time
	byGroup, byParent map[int][]tableRow
}

type tableRow struct {
	pid           int
	residentBytes int64
}

// psProgram does not look on PATH, which may lead into a workspace.
var psProgram = sync.OnceValue(func() string {
	for _, path := range []string{"/bin/ps", "/usr/bin/ps"} {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
})

var latest struct {
	sync.Mutex
	table *processTable
}

// processes returns a table that was taken since a time.
func processes(since time.Time) (*processTable, error) {
	latest.Lock()
	defer latest.Unlock()
	if latest.table != nil && !latest.table.taken.Before(since) {
		return latest.table, nil
	}
	table := &processTable{taken: time.Now(), byGroup: map[int][]tableRow{}, byParent: map[int][]tableRow{}}
	ps := exec.Command(psProgram(), "-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "rss=", "-o", "stat=")
	ps.Env = []string{}
	out, err := ps.Output()
	if err != nil {
		return nil, fmt.Errorf("sandbox: cannot measure memory with %s: %w", ps.Path, err)
	}
	for line := range strings.Lines(string(out)) {
		if fields := strings.Fields(line); len(fields) == 5 && !strings.HasPrefix(fields[4], "Z") {
			number := func(i int) int { n, _ := strconv.Atoi(fields[i]); return n }
			row := tableRow{number(0), int64(number(3)) << 10}
			table.byParent[number(1)], table.byGroup[number(2)] = append(table.byParent[number(1)], row), append(table.byGroup[number(2)], row)
		}
	}
	latest.table = table
	return table, nil
}
