package checker

// This file sorts a command's flags: those that only say what to write are dropped, those that
// are known to name no program are kept, and the rest need the operator's leave.

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// A flag has a value if that came as a word of its own.
type flag struct{ name, value string }

func (f flag) words() []string {
	if f.value == "" {
		return []string{f.name}
	}
	return []string{f.name, f.value}
}

var (
	folderFlags = []string{"-I", "-iquote", "-isystem", "-idirafter"}
	// forcingFlags take in a file before the source's first line.
	forcingFlags = []string{"-include", "-imacros"}
	// plainFlags have a value that is only ever read as text.
	plainFlags = slices.Concat(folderFlags, forcingFlags, []string{"-D", "-U", "-F", "-iframework", "-isysroot"})
	// outputFlags have a value that says where to write, or what to do after compiling.
	outputFlags = []string{
		"-o", "-MF", "-MT", "-MQ", "-MJ", "--serialize-diagnostics", "-L", "-l", "-Xlinker", "-Xassembler", "-framework",
		"-dumpbase", "-dumpbase-ext", "-dumpdir", "-include-pch",
	}
	otherValueFlags = []string{
		"-x", "-target", "-arch", "--param", "--sysroot", "-B", "-wrapper", "-specs", "--specs", "--config", "-mllvm", "-Xclang",
		"-Xpreprocessor", "-iprefix", "-iwithprefix", "-iwithprefixbefore", "-ivfsoverlay", "-resource-dir", "-cxx-isystem",
	}
	valueFlags = slices.Concat(plainFlags, outputFlags, otherValueFlags)
)

func anyOf(patterns ...string) *lazy.Pattern {
	return lazy.Regexp(`^(?:` + strings.Join(patterns, "|") + `)$`)
}

var (
	// needless matches the flags that say what to write, how to link, or how to print errors.
	needless = anyOf(
		`-[cSEv]|--|-pipe|-fsyntax-only|-o.+|-M(M?D?|[PG]|[FTQJ].+)|-Wp,-M.*|-W[al],.*|-[Ll].+`,
		`-g(\d|gdb\d?|dwarf.*|split-dwarf.*|line-tables-only|z.*|(no-)?column-info|full|codeview)?`,
		`--?save-temps.*|--coverage|-f(test-coverage|stack-usage|time-trace.*|time-report|dump-.*|deps-.*|module-mapper=.*|use-ld=.*)`,
		`-Wfatal-errors|-f(max-errors|error-limit|message-length)=.*`,
		`-f(no-)?(diagnostics-.*|color-diagnostics|ansi-escape-codes|caret-diagnostics|show-column|show-source-location)`,
	)
	// harmless matches a flag, and its value after a space, that can neither name a program nor load one.
	harmless = anyOf(
		`-O\w*|-w|-ansi|--?pedantic(-errors)?|-pthread|-nostd(inc|inc\+\+|lib|libinc)|-static(-[\w+]+)?|-shared|-rdynamic|-(no-)?pie|-pg`,
		`--?std(lib)?=[\w+:]+|-W[\w+=#-]*|-Wp,-[DU]\w[^,]*|-Qunused-arguments|-trigraphs|-undef|-nostartfiles|-nodefaultlibs`,
		`-x ?(objective-)?c(\+\+)?(-header)?|(-target |--target=|-arch )\w[\w.-]*|--param[ =]\w[\w=-]*`,
		`-m\w[\w+-]*(=[\w.,+:-]+)?|-f[\w+-]+|-Xclang -fno-pch-timestamp|-Xpreprocessor -fopenmp`,
		`-f(no-)?(visibility|sanitize(-recover|-trap|-coverage)?|lto(-partition)?|template-[\w-]+|constexpr-[\w-]+|cf-protection|`+
			`fp-[\w-]+|openmp|(input|exec)-charset|tls-model|trivial-auto-var-init|strict-[\w-]+|abi-version|excess-precision|`+
			`align-\w+|aligned-new|bracket-depth|zero-[\w-]+|patchable-function-entry|profile-update|pack-struct)=[\w,+-]+`,
		`-f(file|macro|debug|coverage)-prefix-map=.*`,
	)
)

// groupFlags pairs flags with their values, and leaves out the files to compile.
func groupFlags(words []string) (flags []flag) {
	for i := 0; i < len(words); i++ {
		f := flag{name: words[i]}
		// CMake hands a precompiled header, and its source, to Clang behind the driver's back.
		isWrapped := f.name == "-Xclang" && i+3 < len(words) && strings.HasPrefix(words[i+1], "-include") && words[i+2] == "-Xclang"
		switch {
		case isWrapped:
			f = flag{words[i+1], words[i+3]}
			i += 3
		case slices.Contains(valueFlags, f.name) && i+1 < len(words):
			i++
			f.value = words[i]
		case !strings.HasPrefix(f.name, "-"):
			continue
		default:
			f = splitJoined(f.name)
		}
		flags = append(flags, f)
	}
	return flags
}

// splitJoined parts a flag such as -Isrc from its value.
func splitJoined(word string) flag {
	for _, name := range plainFlags {
		if value, found := strings.CutPrefix(word, name); found && !strings.HasPrefix(value, "-") {
			return flag{name, value}
		}
	}
	return flag{name: word}
}

func (f flag) isNeedless() bool {
	if f.name == "-Xclang" {
		return f.value == "-emit-pch" || needless.MatchString(f.value)
	}
	return slices.Contains(outputFlags, f.name) || f.value == "" && needless.MatchString(f.name)
}

func (f flag) isHarmless() bool {
	if slices.Contains(plainFlags, f.name) {
		// Some stage of the compiler would take such a value for a flag, or for a file of flags.
		return f.value != "" && f.value[0] != '-' && f.value[0] != '@'
	}
	return harmless.MatchString(strings.Join(f.words(), " "))
}

// values lists the values of some flags of a unit.
func (u *unit) values(names ...string) (values []string) {
	for _, f := range u.flags {
		if slices.Contains(names, f.name) {
			values = append(values, f.value)
		}
	}
	return values
}
