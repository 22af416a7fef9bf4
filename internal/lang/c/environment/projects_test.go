//go:build unix

package environment_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/lang/c/environment"
	"github.com/lspfleet/lspfleet/internal/lang/common/langtest"
)

func TestC(t *testing.T) {
	d := langtest.NewDisk(t, "-- lib/CMakeLists.txt --\n-- lib/src/CMakeLists.txt --\n-- lib/src/a.c --\n-- lib/config.h.in --\n-- lib/inc/x/a.h --\n-- lib/include/b.h --\n-- cgo/a.go --\n-- cgo/a.cc --")
	c := environment.NewC(d.View)
	const cmake = "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON` in lib"
	d.Says("the projects", fmt.Sprint(len(c.Projects())), "1")
	d.Says("the flags", strings.Join(c.Guessed, " "), "-I~/work/lib/include -xc")
	d.Cures(c, "lib/src/a.c", map[string]string{"config.h": cmake, "x/a.h": cmake, "y/a.h": "", "typo.h": ""})
	d.Says("the caveats", strings.Join(c.Caveats(d.Abs("lib/src/a.c")), ""), cmake)

	d.Notices(c, "-- lib/build/compile_commands.json --\n-- lib/src/b.cpp --")
	c = environment.NewC(d.View)
	d.Says("the flags", strings.Join(c.Guessed[1:], " ")+c.Database, "")
	d.Says("the caveats", strings.Join(c.Caveats(d.Abs("lib/src/a.c")), "")+c.Cure(d.Abs("lib/src/a.c"), "config.h"), "")
}
