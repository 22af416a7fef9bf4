package main

import (
	"runtime/debug"

	"github.com/spf13/cobra"
)

// This file says which version the command is.

// releaseVersion is set by the linker, as .goreleaser.yaml tells it to.
var releaseVersion string

func version() string {
	if releaseVersion != "" {
		return releaseVersion
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: takes(0, 0),
		Run: func(*cobra.Command, []string) { a.out.Line("lspfleet version " + version()) },
	}
}
