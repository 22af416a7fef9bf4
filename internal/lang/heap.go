package lang

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
)

// This file tells a program its limit on memory. A runtime sizes its heap by the machine, and would
// be killed with half of it garbage. Nobody knows which runtimes a program and its children use, so
// each gets the variables of all.

// BoundHeap returns a program's variables with the settings for a limit. Any that they have already win.
func BoundHeap(env []string, limitMB int) []string {
	for i := range languages {
		if heap := languages[i].Heap; heap != nil {
			env = withSetting(env, heap, fmt.Sprintf(heap.Format, limitMB*heap.Percent/100))
		}
	}
	return env
}

// WithoutHeapNotices takes out of a program's standard error what those settings make it print. Such a
// line could pass for a finding, or for a complaint that the baseline has too, and so hide a crash.
func WithoutHeapNotices(stderr string) string {
	var kept strings.Builder
	for line := range strings.Lines(stderr) {
		if !isHeapNotice(line) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func isHeapNotice(line string) bool {
	for i := range languages {
		if heap := languages[i].Heap; heap != nil && heap.Notice != "" && strings.HasPrefix(line, heap.Notice) {
			return true
		}
	}
	return false
}

func withSetting(env []string, heap *language.Heap, setting string) []string {
	prefix := heap.Variable + "="
	at := slices.IndexFunc(env, func(entry string) bool { return strings.HasPrefix(entry, prefix) })
	if at < 0 {
		return slices.Concat([]string{prefix + setting}, env)
	}
	if !heap.IsOption {
		return env
	}
	env = slices.Clone(env)
	env[at] = prefix + setting + " " + strings.TrimPrefix(env[at], prefix)
	return env
}
