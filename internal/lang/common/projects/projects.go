// Package projects is what the languages share in finding the projects of a workspace,
// and what each of them has and lacks.
//
// It only reads their files, and never runs one. Nothing that it finds makes a
// path readable: what lies out of a server's sight is named to the operator.
package projects

import (
	"maps"
	"slices"
)

// An Environment is the projects of one language, as one server sees them. Its
// methods take absolute paths, and are safe for concurrent use.
type Environment interface {
	// Projects describes each project, outer ones first.
	Projects() []Project
	// Inputs are the paths whose change calls for a new server.
	Inputs() []string
	// Cure is asked about an import of a file that the server cannot resolve. If
	// the environment is to blame it says how to fix that, and otherwise "".
	Cure(file, name string) string
	// Caveats say why a file's diagnostics may differ from its own checker's.
	Caveats(file string) []string
}

// An ImportReader is an environment whose server may say nothing of an import that
// it cannot resolve.
type ImportReader interface {
	// Lacking lists the imports in a file's text that are out of reach.
	Lacking(file, text string) []string
}

// A Project is a folder that a manifest makes a whole.
type Project struct {
	// Dir is absolute.
	Dir string
	// Summary says which environment it gets.
	Summary string
	Missing []Gap
	Caveats []string
	// Unsuited says why another server would check it more as its own checker does.
	Unsuited string
}

// A Gap is some dependencies that are out of reach for one reason.
type Gap struct {
	Names []string
	Cure  string
}

// Gaps groups the names that have a cure by it.
func Gaps(names []string, cure func(name string) string) (list []Gap) {
	byCure := map[string][]string{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if text := cure(name); text != "" {
			byCure[text] = append(byCure[text], name)
		}
	}
	for _, text := range slices.Sorted(maps.Keys(byCure)) {
		list = append(list, Gap{byCure[text], text})
	}
	return list
}

// MaxAwaited bounds the missing downloads among an environment's inputs. They
// arrive together, so a few stand for all.
const MaxAwaited = 32
