package lang

import (
	"cmp"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
)

// This file picks from the table the quirks that hold for one server.

// Quirks returns those of a server's language, with the strategies that its keys choose.
// A strategy that its language lacks comes from the first language that has it.
func Quirks(server config.Server) quirks.Quirks {
	var chosen quirks.Quirks
	own, hasLanguage := quirksNamed(server.Imports)
	if hasLanguage {
		chosen = own
	}
	if chosen.Pull != nil && chosen.Pull.Name != server.Diagnostics {
		chosen.Pull = nil
	}
	for _, l := range languages {
		if l.Quirks == nil {
			continue
		}
		borrow(&chosen, l.Quirks, server)
		if !hasLanguage {
			// A linter may read the files of any language.
			chosen.FolderFiles = append(chosen.FolderFiles, l.Quirks.FolderFiles...)
		}
	}
	if server.OtherFiles != config.OtherFilesPackage {
		chosen.Packages = nil
	}
	if server.Reopen != config.ReopenIncludes {
		chosen.Includes = nil
	}
	return chosen
}

func quirksNamed(name string) (quirks.Quirks, bool) {
	for _, l := range languages {
		if l.Name == name && l.Quirks != nil {
			return *l.Quirks, true
		}
	}
	return quirks.Quirks{}, false
}

// borrow fills in the strategies that chosen lacks.
func borrow(chosen, from *quirks.Quirks, server config.Server) {
	if chosen.Pull == nil && from.Pull != nil && from.Pull.Name == server.Diagnostics {
		chosen.Pull = from.Pull
	}
	chosen.Packages = cmp.Or(chosen.Packages, from.Packages)
	chosen.Includes = cmp.Or(chosen.Includes, from.Includes)
	chosen.Paths = cmp.Or(chosen.Paths, from.Paths)
	if chosen.JudgeProjectFile == nil {
		chosen.JudgeProjectFile = from.JudgeProjectFile
	}
}
