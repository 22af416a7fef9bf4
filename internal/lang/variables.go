package lang

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
)

// This file picks out of an agent's environment the few variables that the languages go by.
// All else stays in the agent's process, so no secret of it travels, or is kept.

// Variables lists those of the user's environment that the toolchains depend on.
func Variables() []string {
	names := gather(func(l *language.Language) []string { return l.Variables })
	for _, v := range sessionVariables() {
		names = append(names, v.Name)
	}
	return names
}

func sessionVariables() []language.Variable {
	return gather(func(l *language.Language) []language.Variable { return l.SessionVariables })
}

// SessionEnvironment returns, sorted, what counts of some NAME=value entries. Of two with one
// name, the later does.
func SessionEnvironment(environ []string) (kept []string) {
	for name, value := range keptValues(environ) {
		kept = append(kept, name+"="+value)
	}
	slices.Sort(kept)
	return kept
}

// SessionVariables has those of a session's variables in which it differs from the host. In the
// others the host's value stands whole, with any part that a session could not have passed.
func SessionVariables(environ []string) map[string]string {
	values := keptValues(environ)
	if len(values) == 0 {
		return nil
	}
	host := keptValues(os.Environ())
	maps.DeleteFunc(values, func(name, value string) bool { return value == host[name] })
	return values
}

func keptValues(environ []string) map[string]string {
	variables := sessionVariables()
	values := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if toolchain.OnWindows {
			name = strings.ToUpper(name)
		}
		i := slices.IndexFunc(variables, func(v language.Variable) bool { return v.Name == name })
		if i < 0 || strings.ContainsRune(value, 0) {
			continue
		}
		if keep := variables[i].Keep; keep != nil {
			value = keep(value)
		}
		values[name] = value
	}
	return values
}
