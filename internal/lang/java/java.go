// Package java is all that is known of Java.
package java

import (
	"embed"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/java/environment"
	"github.com/lspfleet/lspfleet/internal/lang/java/source"
)

//go:embed presets
var presets embed.FS

// Language is its row in the table.
var Language = language.Language{
	Name:       "java",
	Servers:    presets,
	Toolchains: environment.Toolchains,
	Imports:    source.Rules,
	// Unlike -Xmx, this only caps the size that the JVM would choose, so it clashes with no -Xms of a launcher's.
	Heap: &language.Heap{
		Variable: "JAVA_TOOL_OPTIONS", Format: "-XX:ErgoHeapSizeLimit=%dm", IsOption: true, Percent: 75,
		Notice: "Picked up JAVA_TOOL_OPTIONS: ",
	},
}
