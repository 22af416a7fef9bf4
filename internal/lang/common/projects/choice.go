package projects

import "slices"

// This file has the type in which a language says which of its servers suits a project. The
// catalog asks it, and takes the best of those that the operator has configured.

// A Choice is the rules of one language. A project's files pick among servers, and never name one.
type Choice struct {
	// Extensions are those of the files that several of its servers can take.
	Extensions []string
	// Presets are the servers that it chooses among.
	Presets []string
	// Hosts are those of the Presets that are for components. One takes the Extensions too in a project
	// that prefers it, so that both kinds of file are in one view.
	Hosts []string
	// Markers are the paths that make a folder a project. Inputs are the others that Prefer reads. Both
	// are relative to the project's folder, or to one above it.
	Markers, Inputs []string
	// Prefer is asked about the root, and about each folder with a marker. It runs nothing.
	Prefer func(v *View, dir string) Preference
}

// A Preference ranks the presets for one project. The zero value leaves it to the configuration's order.
type Preference struct {
	// Ranks has the best presets first. Those of one rank are equal, and any other server comes last.
	Ranks [][]string
	// Unsuited presets are given none of the project's files that have the Extensions, and none of
	// its project files, unless the operator wrote the extension. Reason is set if that leaves no preset.
	Unsuited []string
	Reason   string
}

// Rank is lowest for the best preset. isNamed is false for one that comes last.
func (p Preference) Rank(preset string) (rank int, isNamed bool) {
	rank = slices.IndexFunc(p.Ranks, func(equals []string) bool { return slices.Contains(equals, preset) })
	if rank < 0 {
		return len(p.Ranks), false
	}
	return rank, true
}

// RulesOut reports whether a preset is unsuited.
func (p Preference) RulesOut(preset string) bool { return slices.Contains(p.Unsuited, preset) }
