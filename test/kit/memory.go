package kit

import (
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
				total += treeKB(strconv.Itoa(pid))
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
func treeKB(pid string) (total int64) {
	if isOnlyForked(pid) {
		return 0
	}
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	for _, match := range heldMemory.FindAllSubmatch(status, -1) {
		size, _ := strconv.ParseInt(string(match[1]), 10, 64)
		total += size
	}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			total += treeKB(child)
		}
	}
	return total
}

// isOnlyForked is true of a process that still shows its parent's memory as its own.
func isOnlyForked(pid string) bool {
	const flagsField, forkedWithoutExec = 6, 0x40
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= flagsField {
		return false
	}
	flags, _ := strconv.ParseInt(fields[flagsField], 10, 64)
	return flags&forkedWithoutExec != 0
}
