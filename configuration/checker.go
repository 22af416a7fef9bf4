package configuration

// This file has the keys of a [[checkers]] table.

// Checker describes a command that judges a project, and ends. Preset alone is
// enough. With no preset, it needs a command, files to judge, and a way to read
// what it prints.
type Checker struct {
	// Name defaults to Preset.
	Name   string `toml:"name"`
	Preset string `toml:"preset"`
	// Disabled is enabled = false.
	Disabled bool `toml:"-"`
	// Optional has it judge only the projects that use it. A file in none of those is
	// skipped, and is no gap. It also takes the keys of a server that brings its preset.
	Optional bool `toml:"optional"`

	// Command is a name on PATH or an absolute path. For a preset, it takes the place
	// of both the project's program and the one on PATH.
	Command string `toml:"command"`
	// Args are its arguments, which a preset adds to its own. In these and in Env,
	// ${scratch} and ${root} stand for places.
	Args []string `toml:"args"`
	// Env is added to the few variables that every program gets.
	Env map[string]string `toml:"env"`
	// ReadPaths are further files and folders that it may read.
	ReadPaths []string `toml:"read_paths"`
	// RunWorkspaceCode lets it be the project's own program, and load the project's
	// plugins and build scripts, inside the sandbox.
	RunWorkspaceCode bool `toml:"run_workspace_code"`

	// Extensions and Files name the files that it judges, as for a server.
	Extensions []string `toml:"extensions"`
	Files      []string `toml:"files"`
	// Markers are names or globs of files. It runs in each folder that has one, and
	// by default in the root.
	Markers []string `toml:"markers"`

	// Pattern is a regular expression for a line of its output, with the groups path
	// and message, and any of line, column, severity and code.
	Pattern string `toml:"pattern"`
	// Format is "sarif", in place of a pattern.
	Format string `toml:"format"`

	// TimeoutSeconds and MemoryLimitMB override those of Limits.
	TimeoutSeconds int `toml:"-"`
	MemoryLimitMB  int `toml:"-"`
}
