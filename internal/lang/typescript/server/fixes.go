package server

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/lsp"
)

// This file asks tsserver itself for quick fixes. Just after an edit, typescript-language-server
// sleeps for half a second before it answers the protocol's question.

func fixesRequest(uri string, d lsp.Diagnostic) quirks.Request {
	const form = `,"startLine":%d,"startOffset":%d,"endLine":%d,"endOffset":%d,"errorCodes":[%d]`
	code, _ := strconv.Atoi(string(d.Code)) // no fix is for code 0
	start, end := d.Range.Start, d.Range.End
	arguments := fmt.Sprintf(form, start.Line+1, start.Character+1, end.Line+1, end.Character+1, code)
	return tsserverCommand("getCodeFixes", uri, arguments, "")
}

// preferredFixes name those that finish what the author meant. The others, such as a stub for a missing function, only guess.
var preferredFixes = []string{
	"import", "spelling", "addMissingAwait", "fixAwaitInSyncFunction", "forgottenThisPropertyAccess", "constructorForDerivedNeedSuperCall",
}

func decodeFixes(raw json.RawMessage) []lsp.Fix {
	var reply struct {
		Body []struct {
			FixName, Description string
			Changes              []struct {
				FileName    string
				TextChanges []struct {
					Start, End place
					NewText    string
				}
			}
		}
	}
	if json.Unmarshal(raw, &reply) != nil {
		return nil
	}
	var fixes []lsp.Fix
	for _, offered := range reply.Body {
		isPreferred := slices.Contains(preferredFixes, offered.FixName)
		fix := lsp.Fix{Title: offered.Description, IsPreferred: &isPreferred, Edits: map[string][]lsp.TextEdit{}}
		for _, file := range offered.Changes {
			uri := lsp.URI(file.FileName)
			for _, change := range file.TextChanges {
				span := lsp.Range{Start: change.Start.position(), End: change.End.position()}
				fix.Edits[uri] = append(fix.Edits[uri], lsp.TextEdit{Range: span, NewText: change.NewText})
			}
		}
		fixes = append(fixes, fix)
	}
	return fixes
}
