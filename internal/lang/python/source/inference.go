package source

import "github.com/lspfleet/lspfleet/internal/tree/imports"

// This file says which edits a checker cannot see from other files, if it infers less from a body than servers do.

// An Inference is what a checker takes from the body of a function with no declared result.
type Inference int

// The inferences, from most to least.
const (
	// Results are inferred, and so are the types of the attributes that the body assigns.
	Results Inference = iota
	// Attributes are inferred, and the result is not.
	Attributes
	// AttributesIfAnnotated leaves out those of a function that has no annotation at all. Their names still show.
	AttributesIfAnnotated
)

// Hides reports whether an edit leaves all that such a checker can see from other files as it was.
func (inference Inference) Hides(edit imports.Edit) bool {
	rules := *Rules
	rules.Contained = inference.contained
	return imports.Contained(imports.LanguageOf(&rules), edit)
}
