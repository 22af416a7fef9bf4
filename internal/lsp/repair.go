package lsp

import (
	"encoding/json"
	"strconv"
	"strings"
)

// This file has what a server offers towards the repair of a problem: related places, and quick fixes.
// A report can do without either, so what cannot be decoded is left out, and is no error.

// A Related is a place that explains a problem.
type Related struct {
	Location struct {
		URI   string `json:"uri"`
		Range Range  `json:"range"`
	} `json:"location"`
	Message string `json:"message"`
}

// RelatedPlaces decodes a problem's related information.
func (d Diagnostic) RelatedPlaces() []Related {
	var list []Related
	if json.Unmarshal(d.Related, &list) != nil {
		return nil
	}
	return list
}

// MarshalJSON makes a number of a code that is all digits, as it most likely was.
func (s Scalar) MarshalJSON() ([]byte, error) {
	if n, err := strconv.Atoi(string(s)); err == nil && strconv.Itoa(n) == string(s) {
		return []byte(s), nil
	}
	return json.Marshal(string(s))
}

const quickFix = "quickfix"

// FixParams are the parameters of textDocument/codeAction.
type FixParams struct {
	TextDocument Document `json:"textDocument"`
	Range        Range    `json:"range"`
	Context      struct {
		Diagnostics []Diagnostic `json:"diagnostics"`
		Only        []string     `json:"only"`
	} `json:"context"`
}

func (FixParams) params() {}

// FixesFor asks for the quick fixes of one problem.
func FixesFor(uri string, d Diagnostic) FixParams {
	p := FixParams{TextDocument: Document{URI: uri}, Range: d.Range}
	p.Context.Diagnostics = []Diagnostic{d}
	p.Context.Only = []string{quickFix}
	return p
}

// A Fix is a quick fix that consists of edits.
type Fix struct {
	Title string
	// IsPreferred is nil if the server does not say.
	IsPreferred *bool
	// Edits has them by URI. One that creates, renames or deletes a file has an entry under "".
	Edits map[string][]TextEdit
}

// A TextEdit replaces a range.
type TextEdit struct {
	Range   Range  `json:"range"`
	NewText string `json:"newText"`
}

// DecodeFixes decodes the reply to textDocument/codeAction.
func DecodeFixes(raw json.RawMessage) []Fix {
	var actions []struct {
		Title, Kind string
		IsPreferred *bool
		Disabled    *struct{}
		Edit        struct {
			Changes         map[string][]TextEdit
			DocumentChanges []struct {
				TextDocument struct{ URI string }
				Edits        []TextEdit
			}
		}
	}
	if json.Unmarshal(raw, &actions) != nil {
		return nil
	}
	var fixes []Fix
	for _, a := range actions {
		edits := a.Edit.Changes
		if len(a.Edit.DocumentChanges) > 0 {
			edits = map[string][]TextEdit{}
		}
		for _, change := range a.Edit.DocumentChanges {
			uri := change.TextDocument.URI
			edits[uri] = append(edits[uri], change.Edits...)
		}
		isQuickFix := a.Kind == "" || strings.HasPrefix(a.Kind, quickFix)
		if isQuickFix && a.Disabled == nil && len(edits) > 0 {
			fixes = append(fixes, Fix{Title: a.Title, IsPreferred: a.IsPreferred, Edits: edits})
		}
	}
	return fixes
}
