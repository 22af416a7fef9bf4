package settings

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
)

// This file chooses between a configuration and a cluster's join file.

// JoinVariable names a join file where no flag does.
const JoinVariable = "LSPFLEET_JOIN"

// A Source is where a command's servers come from: a configuration or, if Joined, the
// workers of the cluster in a join file.
type Source struct {
	// Path is absolute.
	Path   string
	Joined bool
}

// Choose takes the values of --config and --join. Either wins over the environment.
func Choose(config, join string) (s Source, err error) {
	if config != "" && join != "" {
		return s, errors.New("with --join, the servers are those of each worker's configuration; leave out --config")
	}
	join = cmp.Or(join, os.Getenv(JoinVariable))
	if config == "" && join != "" {
		s.Path, err = filepath.Abs(join)
		s.Joined = true
	} else {
		s.Path, err = Path(config)
	}
	return s, err
}

// Flag passes the source on to another run of the command.
func (s Source) Flag() string {
	if s.Joined {
		return "--join=" + s.Path
	}
	return "--config=" + s.Path
}
