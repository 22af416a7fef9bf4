package affected

import (
	"os/exec"
	"strings"
	"testing"
	"unicode"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/text/shell"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestAShellGetsEachNameAsOneWord(t *testing.T) {
	names := []string{
		"plain.py", "two words", "-rf", "it's", `"double"`, "$HOME", "$(echo x)", "`echo x`", "a;b", "a&b|c>d", "*", "[ab]?", "{a,b}", "~",
		"!!", "#", `back\`, "%s%n", "new\nline", "ends\n", "\r\t", "\x1b[2J", "\u202eright", "caf\xe9", "café", "‘curved’", "\x011",
	}
	script := `printf '%s\0'`
	want := ""
	for _, name := range names {
		script += " " + shell.Quote(Relative(".", name))
		want += Relative(".", name) + "\x00"
	}
	if strings.ContainsFunc(script, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		t.Errorf("it cannot be shown: %q", script)
	}
	for _, program := range []string{"sh", "bash"} {
		got, err := exec.Command(program, "-c", script).Output()
		if err != nil || string(got) != want {
			t.Errorf("%s got %q, %v\nwant %q", program, got, err, want)
		}
	}
}

func TestALongCommandRunsWholeSuites(t *testing.T) {
	var suite []*node
	var tests []route
	add := func(dir string, targets ...string) {
		runner := Runner{Dir: dir, All: "all", Some: "some"}
		suite = append(suite, &node{Traits: Traits{Runner: runner, Target: "unaffected"}})
		for _, target := range targets {
			n := &node{Traits: Traits{Runner: runner, Target: target}}
			suite = append(suite, n)
			tests = append(tests, route{node: n})
		}
	}
	add(".", "a")
	add("-x y", "b", "c", "d")
	for limit, want := range map[int]string{
		100: "some a && (cd './-x y' && some b c d)",
		32:  "some a && (cd './-x y' && all)",
		1:   "all && (cd './-x y' && all)",
	} {
		if got := command(tests, suite, limit); got != want {
			t.Errorf("in %d bytes: %s", limit, got)
		}
	}
}
