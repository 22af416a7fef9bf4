package lua

import (
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// This file finds the calls of require. The server says nothing of one whose module is missing.

// token matches comments and strings too, so that a call within one is passed over.
var token = lazy.Regexp(`(?:--)?\[=*\[(?s:.*?)\]=*\]|--.*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\brequire[\s(]*["'][\w./-]+["']`)

// requiresOf finds the names by which the text of the file from requires some files.
func requiresOf(from, text string, files []string) []quirks.Span {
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
			folder, found := strings.CutSuffix("/"+file, module+".lua")
			if !found {
				folder, found = strings.CutSuffix("/"+file, module+"/init.lua")
			}
			return found && isSearched(folder+"/", "/"+from)
		}
		if slices.ContainsFunc(files, isModule) {
			names = append(names, name)
		}
	}
	return names
}

// isSearched reports whether a name that is required in the file from may start at a folder. The search
// path is not known, so this goes by custom. Both paths start with a slash, and the folder ends with one.
func isSearched(folder, from string) bool {
	if folder == "/" || path.Base(folder) == "lua" || path.Base(folder) == "src" {
		return true
	}
	// Below a lua folder, as in Neovim, names start there and not beside the file.
	beside, _ := path.Split(from)
	return folder == beside && !strings.Contains(folder, "/lua/")
}
