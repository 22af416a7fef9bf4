package rust

import (
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// This file says which of Rust's variables are a session's own.

var sessionVariables = []language.Variable{{Name: "RUSTFLAGS", Keep: harmlessFlags}}

// harmlessFlag matches those that set a condition, the level of a lint, or the processor. Others may name a linker or a plugin.
var harmlessFlag = lazy.Regexp(`(?:^|\s)(?:(?:--cfg|--check-cfg|--allow|--warn|--deny|--forbid)(?:=|\s+)[^\s@-]\S*` +
	`|-[AWDF]\s*\w[\w:-]*|-C\s*target-(?:cpu|feature)=[\w+,.-]+)`)

func harmlessFlags(value string) string {
	return strings.TrimSpace(strings.Join(harmlessFlag.FindAllString(value, -1), ""))
}
