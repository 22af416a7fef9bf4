// Package csharp is all that is known of C#. It has a checker, and no server.
package csharp

import (
	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/csharp/checker"
)

// Language is its row in the table.
var Language = language.Language{
	Name:      "csharp",
	Checkers:  checker.Presets,
	FileTypes: []language.FileType{{ID: "csharp", Extensions: []string{"cs"}}},
	Variables: []string{"NUGET_PACKAGES"},
	// The runtime reads bytes in hexadecimal, where five zeros make mebibytes.
	Heap: &language.Heap{Variable: "DOTNET_GCHeapHardLimit", Format: "0x%x00000", Percent: 75},
}
