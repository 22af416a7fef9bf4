//go:build unix

package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// This file ends and measures a tree of [Unconfined] on Unix. It uses only what POSIX
// has, so that what is tested on Linux is what runs on macOS.

// A tree is a process group. Its leader is a guard, which kills the group when its
// input ends, as it does when the host dies. Until the guard is reaped, no other
// group can have its number.
type tree struct {
	guard *exec.Cmd
	input io.Closer
	began time.Time
}

const guardScript = `trap '' HUP INT QUIT TERM; read line; kill -s KILL 0`

func startTree(cmd *exec.Cmd) (*tree, error) {
	if psProgram() == "" {
		return nil, errors.New("a server's memory cannot be measured without ps; install it (procps)")
	}
	t, err := startGuard()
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

// startGuard returns a tree that has only its guard.
func startGuard() (*tree, error) {
	guard := exec.Command("/bin/sh", "-c", guardScript)
	guard.Env = []string{}
	guard.Dir = "/"
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}
	return &tree{guard: guard, input: input}, nil
}

func (t *tree) group() int { return t.guard.Process.Pid }

func (t *tree) kill() { _ = syscall.Kill(-t.group(), syscall.SIGKILL) }

// lowNice is the nice value of [Spec.LowPriority]. It is not the lowest priority,
// since an ordinary user can never take it back.
const lowNice = 10

// setPriority lowers the group's priority, or raises it to the host's if the system allows. It reports
// whether that was so.
func (t *tree) setPriority(low bool) bool {
	nice := hostNice()
	if low {
		nice = max(nice, lowNice)
	}
	err := syscall.Setpriority(syscall.PRIO_PGRP, t.group(), nice)
	return err == nil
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
	_ = t.input.Close()
	_ = t.guard.Wait()
	for wait := time.Millisecond; wait < 10*time.Second && t.exists(); wait *= 2 {
		time.Sleep(wait)
		table, err := processes(time.Now())
		if err != nil || t.usageIn(table).processes == 0 {
			return
		}
	}
}

// exists reports whether the group has a process, even a zombie. Signal 0 is never delivered.
func (t *tree) exists() bool { return syscall.Kill(-t.group(), 0) == nil }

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
	counted := map[int]bool{t.group(): true} // The guard is left out.
	// Other trees share the table, so the queue is clipped: it must grow into a copy.
	queue := slices.Clip(table.byGroup[t.group()])
	for i := 0; i < len(queue); i++ {
		member := queue[i]
		if counted[member.pid] {
			continue
		}
		counted[member.pid] = true
		u.processes++
		u.pids = append(u.pids, member.pid)
		u.memoryBytes += member.residentBytes
		u.processorTime += member.processorTime
		u.isRunnable = u.isRunnable || member.isRunnable
		queue = append(queue, table.byParent[member.pid]...)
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
	effort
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
	ps := exec.Command(psProgram(), "-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "rss=", "-o", "stat=", "-o", "time=")
	ps.Env = []string{}
	out, err := ps.Output()
	if err != nil {
		return nil, fmt.Errorf("sandbox: cannot measure memory with %s: %w", ps.Path, err)
	}
	for line := range strings.Lines(string(out)) {
		table.add(strings.Fields(line))
	}
	latest.table = table
	return table, nil
}

// add takes the fields of a line of ps. It leaves out a zombie.
func (t *processTable) add(fields []string) {
	if len(fields) != 6 || strings.HasPrefix(fields[4], "Z") {
		return
	}
	pid, _ := strconv.Atoi(fields[0])
	parent, _ := strconv.Atoi(fields[1])
	group, _ := strconv.Atoi(fields[2])
	kibibytes, _ := strconv.Atoi(fields[3])
	row := tableRow{pid: pid, residentBytes: int64(kibibytes) << 10}
	row.processorTime = parseProcessorTime(fields[5])
	row.isRunnable = strings.ContainsAny(fields[4][:1], "RDU") // the last two wait for the disk
	t.byParent[parent] = append(t.byParent[parent], row)
	t.byGroup[group] = append(t.byGroup[group], row)
}

// parseProcessorTime reads [[DD-]HH:]MM:SS, whose seconds may have a fraction.
func parseProcessorTime(text string) (total time.Duration) {
	parts := strings.FieldsFunc(text, func(r rune) bool { return r == '-' || r == ':' })
	slices.Reverse(parts)
	units := []time.Duration{time.Second, time.Minute, time.Hour, 24 * time.Hour}
	for i := range min(len(parts), len(units)) {
		count, _ := strconv.ParseFloat(parts[i], 64)
		total += time.Duration(count * float64(units[i]))
	}
	return total
}
