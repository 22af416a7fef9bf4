package golang

import (
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// This file says which of Go's variables are a session's own: those that choose what is built.

var sessionVariables = []language.Variable{
	{Name: "GOFLAGS", Keep: harmlessFlags},
	{Name: "GOOS"}, {Name: "GOARCH"}, {Name: "GOEXPERIMENT"}, {Name: "CGO_ENABLED"},
}

// harmlessFlag leaves out such flags as -toolexec, -overlay and -ldflags.
var harmlessFlag = lazy.Regexp(`^--?(?:tags=[\w.,]*|mod=\w+|(?:race|trimpath)(?:=\w+)?)$`)

func harmlessFlags(value string) string {
	var flags []string
	for flag := range strings.FieldsSeq(value) {
		flag = strings.Trim(flag, `"'`)
		if harmlessFlag.MatchString(flag) {
			flags = append(flags, flag)
		}
	}
	return strings.Join(flags, " ")
}
