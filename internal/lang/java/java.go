// Package java is all that is known of Java.
package java

import (
	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/java/source"
)

// Language is its row in the table.
var Language = language.Language{
	Name:    "java",
	Imports: source.Rules,
}
