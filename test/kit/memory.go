package kit

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// This file measures processes from outside, on Linux, so that a benchmark need not trust the engine's own figures.

// WatchMemory samples the trees of some processes until it is asked for their peak together, in MB.
func WatchMemory(roots func() []int) (peakMB func() float64) {
	var peak int64
	var watcher sync.WaitGroup
	done := make(chan struct{})
	watcher.Go(func() {
		for {
			var total int64
			for _, pid := range roots() {
				total += treeKB(pid)
			}
			peak = max(peak, total)
			select {
			case <-done:
				return
			case <-time.After(50 * time.Millisecond):
			}
		}
	})
	return sync.OnceValue(func() float64 {
		close(done)
		watcher.Wait()
		return float64(peak) / 1024
	})
}

// heldMemory matches the memory that the kernel cannot drop.
var heldMemory = regexp.MustCompile(`(?m)^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)`)

// treeKB counts a process that ends meanwhile for nothing.
func treeKB(pid int) (total int64) {
	if isOnlyForked(pid) {
		return 0
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	for _, match := range heldMemory.FindAllSubmatch(status, -1) {
		size, _ := strconv.ParseInt(string(match[1]), 10, 64)
		total += size
	}
	for _, child := range Children(pid) {
		total += treeKB(child)
	}
	return total
}

// Children lists the processes that one has started.
func Children(pid int) (children []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, path := range lists {
		list, _ := os.ReadFile(path)
		for word := range strings.FieldsSeq(string(list)) {
			child, _ := strconv.Atoi(word)
			children = append(children, child)
		}
	}
	return children
}

// isOnlyForked is true of a process that still shows its parent's memory as its own.
func isOnlyForked(pid int) bool {
	const flagsField, forkedWithoutExec = 6, 0x40
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= flagsField {
		return false
	}
	flags, _ := strconv.ParseInt(fields[flagsField], 10, 64)
	return flags&forkedWithoutExec != 0
}
