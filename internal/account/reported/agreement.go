package reported

import (
	"slices"

	"github.com/lspfleet/lspfleet/messages"
)

// This file has what is known, before a verdict, of whether the project's checker shares a
// server's problem. That decides only how a write's report words it. A review goes by the verdict.

// An Agreement says whether the project's checker is expected to have a server's problem too.
type Agreement int

// The agreements, from most to least.
const (
	// Agreed is reported as the server has it.
	Agreed Agreement = iota
	// Doubted may well be a fault, though the checker will not say so. A write's report has it as a warning.
	Doubted
	// Unshared is the server's own opinion. A write's report leaves it out.
	Unshared
	// Excused is one that the project has told its checker to accept. It is no problem at all.
	Excused
)

// A Ruled is a verdict's word on one error of a server.
type Ruled struct {
	// Project is unique to a checker's project. Owns reports whether a file is in that.
	Project string
	Owns    func(path string) bool
	// IsShared says that the checker has the error too. Otherwise it has looked, and has not.
	IsShared bool
}

// Precedents remember which kinds of error the verdicts on each project have contradicted. The zero value is empty.
type Precedents struct{ projects map[string]*projectPrecedents }

type projectPrecedents struct {
	owns  func(path string) bool
	kinds map[errorKind]precedent
}

type errorKind struct{ source, code string }

type precedent struct {
	wasConfirmed bool
	// contradicted are the messages of the errors that the checker did not have.
	contradicted []string
}

// maxContradicted bounds the messages of one kind, and maxKinds the kinds of one project.
const maxContradicted, maxKinds = 64, 256

// Add takes a verdict's word on an error.
func (p *Precedents) Add(d messages.Diagnostic, ruled Ruled) {
	if p.projects == nil {
		p.projects = map[string]*projectPrecedents{}
	}
	project := p.projects[ruled.Project]
	if project == nil {
		project = &projectPrecedents{kinds: map[errorKind]precedent{}}
		p.projects[ruled.Project] = project
	}
	project.owns = ruled.Owns

	kind := errorKind{d.Source, d.Code}
	known, isKnown := project.kinds[kind]
	known.contradicted = slices.DeleteFunc(known.contradicted, func(message string) bool { return message == d.Message })
	if ruled.IsShared {
		known.wasConfirmed = true
	} else if len(known.contradicted) < maxContradicted {
		known.contradicted = append(known.contradicted, d.Message)
	}
	if isKnown || len(project.kinds) < maxKinds {
		project.kinds[kind] = known
	}
}

// Contradict reports whether a verdict has contradicted an error's kind in its project. Where the
// checker is known to find errors of that kind too, only the very same message counts. isBroad says
// that this is known beforehand.
func (p *Precedents) Contradict(d messages.Diagnostic, isBroad bool) bool {
	for _, project := range p.projects {
		known := project.kinds[errorKind{d.Source, d.Code}]
		coversKind := len(known.contradicted) > 0 && !known.wasConfirmed && !isBroad
		if (coversKind || slices.Contains(known.contradicted, d.Message)) && project.owns(d.Path) {
			return true
		}
	}
	return false
}
