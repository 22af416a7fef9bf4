package checker

// This file reads the records that the logger of Plugin.cs prints, and tells a project's errors from
// those of the machine.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/messages"
)

// A record is one event of a build. It starts with a record separator, and each field ends with a unit
// separator. Nothing is escaped, so that the paths of a view can be mapped back.
type record struct {
	// kind is error, warning, inputs (text has the files of a compilation, one a line), failed (the project did),
	// or finished (text has the SDK's version).
	kind, project, text, code, file string
	place                           messages.Range
}

func parseRecords(stdout string) (records []record) {
	for text := range strings.SplitSeq(stdout, "\x1e") {
		f := strings.Split(text, "\x1f")
		if len(f) < 7 {
			continue // a task can print what it likes
		}
		r := record{kind: f[0], project: f[1], text: f[2], code: f[3], file: f[4]}
		_, _ = fmt.Sscan(f[5], &r.place.Line, &r.place.Column, &r.place.EndLine, &r.place.EndColumn) // most kinds have none
		records = append(records, r)
	}
	return records
}

// An obstacle is a kind of error that says nothing about the code.
type obstacle struct {
	codes []string
	gap   messages.Gap
}

var notRestored = messages.Gap{
	Code: messages.GapUnresolved, Text: "a package or a targeting pack is not on this machine",
	Cure: "check its name and version, and run `dotnet restore`; if packages lie outside ~/.nuget/packages, set NUGET_PACKAGES",
}

var unknownSDK = messages.Gap{
	Code: messages.GapUnresolved, Text: "an SDK that a project names is not on this machine",
	Cure: "check its name, and run `dotnet restore`",
}

var stepFailed = messages.Gap{
	Code: messages.GapCheckerFailed, Text: "a step of the build failed",
	Cure: "run `dotnet build` yourself; in the sandbox a step has no network, and reads only the workspace and read_paths",
}

var obstacles = []obstacle{
	{strings.Fields("NU1100 NU1101 NU1102 NU1103 NU1301 NETSDK1004 NETSDK1064 NETSDK1112 NETSDK1127 NETSDK1145"), notRestored},
	{strings.Fields("MSB4236 MSB4242"), unknownSDK},
	{strings.Fields("MSB3644 NETSDK1045 NETSDK1100 NETSDK1147 NETSDK1178"), messages.Gap{
		Code: messages.GapCheckerMissing, Text: "the installed SDK cannot build for a project's framework",
		Cure: "install the SDK, workload or targeting pack that the message names",
	}},
	// A command, a task or a write has failed.
	{strings.Fields("MSB3021 MSB3027 MSB3073 MSB3191 MSB3491 MSB3923 MSB4018 MSB4061 MSB4216 MSB6003 MSB6006"), stepFailed},
}

// obstacleOf returns the gap that an error stands for, if it does.
func obstacleOf(r record) (gap messages.Gap, isObstacle bool) {
	i := slices.IndexFunc(obstacles, func(o obstacle) bool { return slices.Contains(o.codes, r.code) })
	if i < 0 || r.kind != "error" {
		return gap, false
	}
	return obstacles[i].gap, true
}

// isProblem leaves out the error which only says that a task has failed, as one does after another's error.
func (r record) isProblem() bool {
	return r.kind == "warning" || r.kind == "error" && r.code != "MSB4181"
}

// isSubstitution reports whether NuGet took another version of a package than the one that was asked for.
func (r record) isSubstitution() bool { return r.code == "NU1601" || r.code == "NU1603" }
