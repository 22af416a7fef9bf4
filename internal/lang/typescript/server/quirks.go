// Package server has what a check must allow for in the servers of TypeScript and JavaScript.
package server

import (
	"fmt"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/codes"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/source"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/messages"
)

// Quirks are those of the language.
var Quirks = &quirks.Quirks{
	// A name, a module, an export or a property is missing; the arguments or the types do not match.
	BroadCodes: []string{
		"2304", "2552", "2307", "2305", "2724", "2339", "2551", "2741", "2554", "2345", "2322",
	},
	IsSyntax:    func(d messages.Diagnostic) bool { return codes.MayBeSyntax(d.Code) && !codes.DependsOnSettings(d.Code) },
	FolderFiles: []string{"index"},
	NewReviewer: newReviewer,
	Owners:      ownersOf,
	Pull: &quirks.Pull{
		Name: pullName, Requests: pullRequests, Decode: decodeDiagnostics, Reload: reloadRequest,
		Fixes: fixesRequest, DecodeFixes: decodeFixes,
	},
	JudgeProjectFile: judgeConfig,
}

// newReviewer points out a file that is in no project, or in several, since a server answers
// only for the first. What it has read holds as long as the server, which a changed project file ends.
func newReviewer() quirks.Reviewer {
	configs := new(source.Configs)
	return func(c quirks.Checked) quirks.Review {
		if c.IsInNoProject {
			return reviewInNoProject(c)
		}
		r := quirks.Review{Diagnostics: c.Diagnostics}
		for _, o := range configs.Overlaps(c.Workspace, c.File.Path) {
			first, other := plain.Path(o.First), plain.Path(o.Other)
			note := fmt.Sprintf("files that are in both %s and %s are checked only with the first", first, other)
			if o.Options == nil {
				r.Doubts = append(r.Doubts, note+", which is at least as strict")
				continue
			}
			stricter := strings.Join(o.Options, ", ")
			r.Gaps = append(r.Gaps, note+"; run tsc --build for what the second's "+stricter+" would find")
		}
		return r
	}
}
