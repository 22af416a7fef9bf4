//go:build !unix && !windows

package scratch

import "os"

// This file is for a system with no lock that dies with its process. There an orphan
// looks like the folder of a live engine, so none is removed.

func claim(string) (*os.File, error) { return nil, nil }

func isClaimOf(*os.File, string) bool { return true }

func removeOrphans(string) {}
