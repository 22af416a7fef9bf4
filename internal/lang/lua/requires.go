package lua

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// This file finds the calls of require. The server says nothing of one whose module is missing.

// token matches comments and strings too, so that a call within one is passed over.
var token = lazy.Regexp(`(?:--)?\[=*\[(?s:.*?)\]=*\]|--.*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\brequire[\s(]*["'][\w./-]+["']`)

// requiresOf finds the names by which a text requires some files. The search path is not known,
// so a name may start at any folder.
func requiresOf(text string, files []string) []quirks.Span {
	if len(files) == 0 {
		return nil
	}
	var names []quirks.Span
	for _, at := range token.FindAllStringIndex(text, -1) {
		call := text[at[0]:at[1]]
		if !strings.HasPrefix(call, "require") {
			continue
		}
		name := quirks.Span{Start: at[0] + strings.IndexAny(call, `"'`) + 1, End: at[1] - 1}
		module := "/" + strings.ReplaceAll(text[name.Start:name.End], ".", "/")
		isModule := func(file string) bool {
			return strings.HasSuffix("/"+file, module+".lua") || strings.HasSuffix("/"+file, module+"/init.lua")
		}
		if slices.ContainsFunc(files, isModule) {
			names = append(names, name)
		}
	}
	return names
}
