package lang

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
)

// This file finds the rules by which a language chooses among its servers.

// ChoiceAmong finds the rules that know a preset, or returns nil.
func ChoiceAmong(preset string) *projects.Choice {
	for _, l := range languages {
		if l.Choice != nil && slices.Contains(l.Choice.Presets, preset) {
			return l.Choice
		}
	}
	return nil
}
