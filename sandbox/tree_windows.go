package sandbox

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// This file ends and measures a tree of [Unconfined] on Windows.

// A tree is a job object. No process can leave it, and the system ends them all when
// its handle is closed, as it is when the host dies.
type tree struct{ job windows.Handle }

func startTree(cmd *exec.Cmd) (*tree, error) {
	if err := checkBatch(cmd.Args); err != nil {
		return nil, err
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("no job object can be made: %w", err)
	}
	t := &tree{job}
	if err := t.start(cmd); err != nil {
		t.end()
		return nil, err
	}
	return t, nil
}

// start sets the job up, and runs a command in it.
func (t *tree) start(cmd *exec.Cmd) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
	_, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	// It must not run before it is in the job, or its first child might not be.
	const flags = windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: flags}
	if err := cmd.Start(); err != nil {
		return err
	}
	if err := t.admit(uint32(cmd.Process.Pid)); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return err
	}
	return nil
}

// checkBatch refuses to give a batch file what cmd.exe, which runs it, would not take
// as text. No way of quoting is safe from every batch file.
func checkBatch(words []string) error {
	// Windows ignores dots and spaces at the end of a name.
	program := strings.TrimRight(words[0], ". ")
	extension := strings.ToLower(filepath.Ext(program))
	if extension != ".cmd" && extension != ".bat" {
		return nil
	}
	for _, word := range words {
		if strings.ContainsAny(word, "\"%!^&|<>\r\n") {
			return fmt.Errorf("it is a batch file, which would take %.80q for commands; configure the program that it runs", word)
		}
	}
	return nil
}

// admit puts a suspended process into the job, and lets it run.
func (t *tree) admit(pid uint32) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, pid)
	if err != nil {
		return err
	}
	defer closeHandle(process)
	if err := windows.AssignProcessToJobObject(t.job, process); err != nil {
		return fmt.Errorf("it cannot be put in a job object: %w", err)
	}
	return resume(pid)
}

// resume starts the one thread of a suspended process.
func resume(pid uint32) error {
	threads, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer closeHandle(threads)
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	err = windows.Thread32First(threads, &entry)
	for err == nil && entry.OwnerProcessID != pid {
		err = windows.Thread32Next(threads, &entry)
	}
	if err != nil {
		return fmt.Errorf("its thread cannot be found: %w", err)
	}
	thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
	if err != nil {
		return err
	}
	defer closeHandle(thread)
	_, err = windows.ResumeThread(thread)
	return err
}

func closeHandle(h windows.Handle) { _ = windows.CloseHandle(h) }

func (t *tree) kill() { _ = windows.TerminateJobObject(t.job, 1) }

// setPriority sets the class of each process. Those that start later inherit a low one.
// Any user may set it back.
func (t *tree) setPriority(low bool) bool {
	class := uint32(windows.NORMAL_PRIORITY_CLASS)
	if low {
		class = windows.BELOW_NORMAL_PRIORITY_CLASS
	}
	pids, _ := t.members()
	for _, pid := range pids {
		if process, err := windows.OpenProcess(windows.PROCESS_SET_INFORMATION, false, uint32(pid)); err == nil {
			_ = windows.SetPriorityClass(process, class)
			closeHandle(process)
		}
	}
	return true
}

// end kills what is left, and returns when that is gone.
func (t *tree) end() {
	t.kill()
	for wait := time.Millisecond; wait < 10*time.Second; wait *= 2 {
		if pids, err := t.members(); err != nil || len(pids) == 0 {
			break
		}
		time.Sleep(wait)
	}
	closeHandle(t.job)
}

func (t *tree) members() ([]uintptr, error) {
	// This is JOBOBJECT_BASIC_PROCESS_ID_LIST, with room for more than any limit allows by default.
	list := new(struct {
		assigned, listed uint32
		pids             [4096]uintptr
	})
	err := windows.QueryInformationJobObject(t.job, windows.JobObjectBasicProcessIdList,
		uintptr(unsafe.Pointer(list)), uint32(unsafe.Sizeof(*list)), nil)
	if err != nil && !errors.Is(err, windows.ERROR_MORE_DATA) {
		return nil, fmt.Errorf("sandbox: cannot list the job's processes: %w", err)
	}
	return list.pids[:list.listed], nil
}

var getProcessMemoryInfo = windows.NewLazySystemDLL("kernel32.dll").NewProc("K32GetProcessMemoryInfo")

// memoryCounters is PROCESS_MEMORY_COUNTERS.
type memoryCounters struct {
	size, _       uint32
	_, workingSet uintptr
	_             [6]uintptr
}

func (t *tree) measure() (u usage, err error) {
	pids, err := t.members()
	for _, pid := range pids {
		process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.PROCESS_VM_READ, false, uint32(pid))
		if err != nil {
			continue // it has just exited
		}
		counters := memoryCounters{size: uint32(unsafe.Sizeof(memoryCounters{}))}
		_, _, _ = getProcessMemoryInfo.Call(uintptr(process), uintptr(unsafe.Pointer(&counters)), uintptr(counters.size))
		closeHandle(process)
		u.processes++
		u.memoryBytes += int64(counters.workingSet)
	}
	u.processorTime = t.processorTime()
	return u, err
}

// processorTime asks the job, which also counts the processes that have ended. Wine's answer is zero.
// Asked about a process, Wine gives the time of whoever asks, so that a hung program would seem to work.
func (t *tree) processorTime() time.Duration {
	// This is JOBOBJECT_BASIC_ACCOUNTING_INFORMATION.
	var account struct {
		userTicks, kernelTicks int64
		_                      [2]int64
		_                      [4]uint32
	}
	_ = windows.QueryInformationJobObject(t.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&account)), uint32(unsafe.Sizeof(account)), nil) // a job that cannot be read shows no work
	const tick = 100 * time.Nanosecond
	return time.Duration(account.userTicks+account.kernelTicks) * tick
}
