// Package verdict runs a project's own checker, and finds which of its errors are new.
//
// A checker's [Preset] plans one [Job] for each project. A job that can see one of the
// session's changes is run on the workspace as it is. If that has errors, it is run on
// the states that the session was handed too. What none of those has is the session's.
// To a preset, any such state is the baseline.
//
// Whatever keeps a job from saying that with certainty is a gap. So nothing is called
// clean because a checker was silent.
package verdict

import (
	"context"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/messages"
)

// A Preset is what is known of one checker.
type Preset struct {
	Name string
	// Servers are the presets of the servers that bring it.
	Servers []string
	// Extensions are those of the files that it judges, in lower case and with no dot.
	Extensions []string
	// UsesWorkspaceCode says that run_workspace_code can change what it finds.
	UsesWorkspaceCode bool
	// TakesWritesWith lets a server's checker key name it. It then finds the problems of each
	// write in that server's place, if the workspace's code may run. The value is the toolchain
	// that such a server must have.
	TakesWritesWith string
	// HasServerlessProjects says that the servers which bring it take none of its projects' files. It checks
	// their writes itself. Where a server brings it, it is optional.
	HasServerlessProjects bool
	// Plan lists a job for each project. It runs nothing of the workspace's. It is called
	// only when something has changed, but that may be a file of any language, so it
	// must be quick where there is no project.
	Plan func(ctx context.Context, p Planning) ([]Job, error)
	// LeavesOutUsers says that projects often keep code from it which uses the rest, such
	// as their tests. A review then waits for the server's word on those files.
	LeavesOutUsers bool
}

// Planning is what a preset plans from.
type Planning struct {
	// Checker has the operator's keys.
	Checker config.Checker
	State   *State
	// MemoryLimitMB is the limit that each of its commands will have.
	MemoryLimitMB int
	// RefusesSockets says that the sandbox is known to let no command open one, even to itself.
	RefusesSockets bool
	// Changed are the paths that the session has written, created or deleted, in order.
	// Jobs that see none of them are dropped, so a preset need not make those.
	Changed []string
	// Suspects is nil for the present state. For the baseline, it has the files in which the
	// present state has errors. A job need only find the errors that those had, under
	// these names or under those of the changed files.
	Suspects []string
	// FirstStepOnly is for the baseline too. It is the present state's [Answer.FirstStepOnly].
	FirstStepOnly bool
	// Server is the server that brought the checker, with its preset's name in Preset.
	// It is nil if the checker has a table of its own.
	Server *config.Server
	// Servers are all that would have brought it, in the same form. Server is the first.
	Servers []*config.Server
	// Variables are those in which the session differs from the host. A kit goes by them too.
	Variables map[string]string
	// Enabled finds the keys of another checker by its preset, if it is enabled.
	Enabled func(preset string) (config.Checker, bool)
	// NewKit starts the install of one job.
	NewKit func() *toolchain.Kit
}

// IsOptional reports whether it is to judge only the projects that use it. A table that
// is not optional asks for it in all of its language's.
func (p Planning) IsOptional() bool { return p.Server != nil || p.Checker.Optional }

// ServerWith finds the one of Servers that has some preset, or returns nil.
func (p Planning) ServerWith(preset string) *config.Server {
	for _, server := range p.Servers {
		if server.Preset == preset {
			return server
		}
	}
	return nil
}

// A Job is one checker's work on one project.
type Job struct {
	// Project names the project in reports, by its folder or its project file. It is
	// relative to the root, and the same in every state that has the project.
	Project string
	// Sees reports whether a change to a path, which is relative to the root and need not
	// exist, may change the answer. When in doubt, it does. It reads no file.
	Sees func(path string) bool
	// Dependencies are the files that say which packages are installed for it. If one has
	// changed since a commit, that commit's packages are out of reach.
	Dependencies []Dependency
	// Trusts reports whether a server's error counts in a file that the checker leaves
	// out, where the server has had to guess the settings. Nil trusts every error.
	Trusts func(messages.Diagnostic) bool

	// Gaps are known before it runs. With no Run, they are all that there is to say.
	Gaps []messages.Gap
	// Install has the main program and its arguments, which are what an approver is
	// shown, and the variables and read paths of all its commands.
	Install           toolchain.Install
	RunsWorkspaceCode bool
	Caches            []Cache
	// IsPortable says that its commands print the same for the same files in any checkout, but for the
	// root's path. They need nothing of Git's, which is hidden, run no file, and go by no file's time.
	IsPortable bool
	// Pinned are read paths whose contents follow from the workspace's files and the program, as a checksum
	// pins a package. What is missing from them must make a gap.
	Pinned []string
	// Run runs the checker on one state. An error, which may come from [Unreadable] or
	// [Runner.Exec], makes a gap.
	Run func(ctx context.Context, r Runner) (Answer, error)
}

// A Dependency is a manifest or a lock file.
type Dependency struct {
	Path string
	// Part picks what counts of its text. With nil, all does.
	Part func(text string) string
}

// A Cache is a folder that a checker reads and writes. It starts from what the user has
// there, and what it writes is kept for the session's later runs, and for them alone.
type Cache struct {
	// Path is absolute, and need not exist.
	Path string
	// Shared says that its entries are keyed by content, and so suit every state.
	Shared bool
	// IsOutput makes it empty at the start of each run instead. That is for a folder of the workspace in
	// which a build would find the products of sources that are gone.
	IsOutput bool
}

// A Runner runs a job's commands in a copy-on-write view of one state.
type Runner interface {
	// Exec returns an error if the command did not come to an end of its own: it could
	// not start, was killed, or passed a limit. It may be called side by side if the job
	// has no caches. What a command writes outside its caches and its scratch is lost.
	Exec(ctx context.Context, c Command) (Output, error)
}

// A Command is one process of a job. Its paths are the workspace's real ones.
type Command struct {
	Program string
	Args    []string
	// Dir is the working folder, relative to the root.
	Dir string
}

// Output is what a command printed, with the workspace's real paths and no carriage
// returns at the ends of lines.
type Output struct {
	Stdout, Stderr string
	ExitCode       int
}

// An Answer is what a checker found in one state.
type Answer struct {
	Version string
	// Problems are its errors and warnings. A path is absolute, or relative to the root.
	// An error that has no place goes on the first line of the project file. Columns count
	// from 1, in the checker's own unit, and an end may be left out.
	Problems []messages.Diagnostic
	Columns  ColumnUnit
	// Covers says how far it got with a file of its language, which is relative to the
	// root. It reads no file. Nil stands for [Judged], for all that the job sees.
	Covers func(path string) Coverage
	// Hides says that errors kept it from some of the files.
	Hides bool
	// FirstStepOnly says that the first of the checker's commands found all the errors. An
	// baseline that passes that command has none of them, and needs no other.
	FirstStepOnly bool
	// Gaps are other reasons why the answer may not be the project's own. With one that says
	// that something is missing, unresolved or has failed, each review runs the job again.
	Gaps []messages.Gap

	// exit and output are for a checker with no preset, which may have crashed after it
	// printed some old errors. That shows only in that it did not end as it does on the baseline.
	exit   exit
	output Output
}

// A ColumnUnit is what a checker's columns count.
type ColumnUnit int

// The units. Reports count UTF-16 code units.
const (
	UTF16Units ColumnUnit = iota
	Characters
	Bytes
)

// Coverage is how far a checker got with a file.
type Coverage int

// The coverages, from least to most.
const (
	// LeftOut is a file that is no part of the project, as it is configured.
	LeftOut Coverage = iota
	// Hidden is a file in which it may have missed errors, because others stopped it.
	Hidden
	// Judged is a file whose errors it has all found.
	Judged
)
