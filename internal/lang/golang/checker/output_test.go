package checker

import (
	"fmt"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const printed = `go: warning: "./x/..." matched no packages
# shop/a
a/a.go:3:13: too many arguments in call to F
	have (number)
	want ()
a/a.go:9:2: too many errors
b/b.go:3:22: fmt.Printf format %d has arg "x" of wrong type string
# shop/c [shop/c.test]
# [shop/c]
vet: c/c_test.go:2:9: not enough arguments
	have ()
# shop/d
runtime.main_main·f: function main is undeclared in the main package
`

func TestBlocks(t *testing.T) {
	var got []string
	for _, b := range readBlocks(printed)[1:] {
		text := fmt.Sprintf("%s cut=%t unplaced=%d", b.name, b.isCutShort, len(b.unplaced))
		for _, d := range b.problems {
			text += fmt.Sprintf(" %s:%d:%d/%d", d.Path, d.Line, d.Column, strings.Count(d.Message, "\n")+1)
		}
		got = append(got, text)
	}
	const want = `shop/a cut=true unplaced=0 a/a.go:3:13/3
 cut=false unplaced=0 b/b.go:3:22/1
shop/c cut=true unplaced=0 c/c_test.go:2:9/2
shop/d cut=false unplaced=1`
	if strings.Join(got, "\n") != want {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}

func FuzzBlocks(f *testing.F) {
	f.Add(printed)
	f.Fuzz(func(t *testing.T, text string) {
		for _, b := range readBlocks(text) {
			for _, d := range b.problems {
				if !strings.Contains(text, d.Path) || d.Path == "" {
					t.Errorf("the path %q was not printed", d.Path)
				}
			}
		}
	})
}
