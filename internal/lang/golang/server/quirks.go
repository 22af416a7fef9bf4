// Package server has what a check must allow for in the servers of Go.
package server

import (
	"bytes"
	"encoding/json"
	"path"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// Quirks are those of the language.
var Quirks = &quirks.Quirks{
	BroadCodes: []string{
		"UndeclaredName", "UndeclaredImportedName", "MissingFieldOrMethod", "MissingLitField", "BrokenImport", "WrongArgCount",
		"WrongAssignCount", "WrongResultCount", "IncompatibleAssign", "InvalidIfaceAssign", "DuplicateDecl", "UnusedImport", "UnusedVar",
	},
	EmptyFile:       upToPackageClause,
	ImportsOverlays: true,
	FeedsGenerator:  mayUseCgo,
	IsSyntax:        func(messages.Diagnostic) bool { return false }, // gopls labels each
	IsCycle:         isCycle,
	// The pulls of gopls wait for its analyzers. The pushes that follow an edit do not.
	Packages: &quirks.Packages{Enabled: pushesOnEdit, NeedsPulls: setsAnalysis, Of: packageOf},
}

var packageClause = lazy.Regexp(`(?ms)\A.*?^package\s+\w+`)

// upToPackageClause keeps a file's build constraints and its package, and no declaration.
func upToPackageClause(text string) string { return packageClause.FindString(text) }

func isCycle(d messages.Diagnostic) bool {
	return strings.Contains(d.Message, "initialization cycle") || strings.Contains(d.Message, "instantiation cycle")
}

func mayUseCgo(text string) bool { return strings.Contains(text, `"C"`) }

// pushesOnEdit is false with the trigger "Save": gopls then answers an edit with an empty list.
func pushesOnEdit(install toolchain.Install) bool {
	save := []byte(`"Save"`)
	return !bytes.Contains(install.Options, save) && !bytes.Contains(install.Settings, save)
}

// analysisKey matches the settings that choose analyzers, and the delay after which gopls runs them
// and pushes for every open file, even one that it has not checked.
var analysisKey = lazy.Regexp(`[".](?:analyses|staticcheck|diagnosticsDelay)"`)

func setsAnalysis(table json.RawMessage) bool { return analysisKey.Match(table) }

// packageOf keeps a package's tests apart from it, since they are checked in a larger
// one. A file that cgo rewrites is in no package under its own name, and gopls pushes nothing
// about fixtures.
func packageOf(f *workspace.File) string {
	if mayUseCgo(f.Text) || strings.Contains("/"+f.Path, "/testdata/") {
		return ""
	}
	name := ""
	if words := strings.Fields(upToPackageClause(f.Text)); len(words) > 0 {
		name = words[len(words)-1]
	}
	key := path.Dir(f.Path) + " " + name
	if strings.HasSuffix(f.Path, "_test.go") {
		return key + " test"
	}
	return key
}
