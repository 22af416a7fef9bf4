package checker

import (
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

func TestFlagsThatNeedLeave(t *testing.T) {
	needsLeave := func(command string) bool {
		return slices.ContainsFunc(groupFlags(splitWords(command)), func(f flag) bool { return !f.isNeedless() && !f.isHarmless() })
	}
	for _, command := range []string{
		"-O2 -g3 -std=gnu++20 -Wall -Wformat=2 -Werror=return-type -fPIC -fvisibility=hidden -march=x86-64-v3 -pthread -pipe",
		"-DA -D 'B=a b' -Isrc -isystem /usr/include/x -include all.h -Wp,-D_FORTIFY_SOURCE=2 -Wp,-MMD,a.d -MQ a.o -MF a.d",
		"-fsanitize=address,undefined -ffile-prefix-map=/a=. --param max-inline-insns-single=9 -x c++ -target aarch64-linux-gnu",
	} {
		if needsLeave(command) {
			t.Errorf("%s needs leave", command)
		}
	}
	for _, command := range []string{
		"-fplugin=x.so", "-fplugin=x", "-fpass-plugin=x.so", "-B tools", "-Btools", "-wrapper x", "-specs=x", "--specs x", "--config x",
		"--config=x", "-Xclang -load -Xclang x.so", "-mllvm -load=x.so", "-Wp,-fplugin=x.so", "-Wp,-DA,-fplugin=x.so", "--sysroot=x",
		"-Xpreprocessor -fplugin=x.so", "-gcc-toolchain x", "-I@flags", "-D @flags", "-fdebug-compilation-dir -D -fplugin=x.so",
		"-target ../x", "-x cuda", "-unheard-of",
	} {
		if !needsLeave(command) {
			t.Errorf("%s needs no leave", command)
		}
	}
}

func TestIncludedBy(t *testing.T) {
	text := "#include <a.h>\r\n  # /* why */ include_next \"d/b.h\"\n#inc\\\r\nlude \"c.h\"\n#if __has_include(<d.h>)\n" +
		"#include NAME(x)\n#define include 1\n#embed \"e.bin\"\n"
	got := includedBy(text)
	if want := []string{"a.h", "d/b.h", "c.h", "d.h", anyFile, "e.bin"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzCommand(f *testing.F) {
	f.Add(`cc -D"A=b c" -I src -Xclang -include -Xclang a.h -o a.o a\ b.c`)
	f.Fuzz(func(t *testing.T, command string) {
		for _, flag := range groupFlags(splitWords(command)) {
			for _, word := range flag.words() {
				if flag.isHarmless() && (strings.HasPrefix(word, "@") || strings.HasPrefix(word, "-fplugin=")) {
					t.Errorf("%q passes as harmless", flag)
				}
			}
		}
	})
}

func FuzzOutput(f *testing.F) {
	w, err := workspace.Open(f.TempDir(), workspace.Policy{})
	if err != nil {
		f.Fatal(err)
	}
	db := &database{state: verdict.NewState(w, nil)}
	cmd := command{Command: verdict.Command{Dir: "."}, unit: &unit{source: "a.c"}}
	f.Add("a.o: a.c b\\ c.h\n", "In file included from a.c:1:\n/usr/include/x.h:2:3: error: no [-Werror=x]\n", 1)
	f.Add("", "a.c:1:1: error: no\na.c:2:1: internal compiler error: Segmentation fault\n", 1)
	f.Add("", "", 0)
	f.Fuzz(func(t *testing.T, stdout, stderr string, status int) {
		found, err := db.readOutput(cmd, verdict.Output{Stdout: stdout, Stderr: stderr, ExitCode: status})
		if err != nil {
			return
		}
		hasError := slices.ContainsFunc(found.problems, func(d messages.Diagnostic) bool { return d.Severity == messages.SeverityError })
		if status != 0 && !hasError || status == 0 && stdout == "" || crashLine.MatchString(stderr) && status != 0 {
			t.Errorf("a failure passes for an answer: %+v", found)
		}
		for _, d := range found.problems {
			if d.Path == "" || d.Line < 1 {
				t.Errorf("a problem has no place: %+v", d)
			}
		}
	})
}
