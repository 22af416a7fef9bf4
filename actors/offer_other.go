//go:build !unix

package actors

import "os"

// offer leaves everything to the writer, since a write to a pipe may block here.
func offer(*os.File, []byte) int { return 0 }
