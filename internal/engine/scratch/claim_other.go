//go:build !unix && !windows

package scratch

import "os"

// Without a lock that dies with its process, an orphan cannot be told from the
// folder of a live engine, so none is removed.

func claim(string) (*os.File, error) { return nil, nil }

func isClaimOf(*os.File, string) bool { return true }

func removeOrphans(string) {}
