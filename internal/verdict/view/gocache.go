package view

// Go marks each cache entry that it uses by setting its time, and once a day removes those
// that have not been marked for a while. In an overlay a mark copies the whole file, which
// comes to hundreds of megabytes in a session's first run. So the sandbox drops the marks.
// Go must then not tidy up either, or it would remove what it has just used.

import (
	"cmp"
	"fmt"
	"os"
	"time"
)

// goTrimFile says when Go last tidied its cache, in seconds since 1970.
const goTrimFile = "trim.txt"

// isGos reports whether a cache shows the user's build cache of Go.
func (c cache) isGos() bool { return c.Shared && !c.Empty && has(c.Path, goTrimFile) }

// postponeTrim takes the folder of the cache's writes.
func postponeTrim(dir *os.Root) error {
	now := time.Now()
	return cmp.Or(remove(dir, goTrimFile), writeFile(dir, goTrimFile, fmt.Append(nil, now.Unix()), 0o600, now))
}
