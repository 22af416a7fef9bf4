package view

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/lspfleet/lspfleet/internal/lang"
)

// This file is for a tool that marks each cache entry that it uses by setting its time, and now
// and then removes those that have not been marked for a while, as Go does.
//
// In an overlay a mark copies the whole file, which comes to hundreds of megabytes in a session's
// first run. So the sandbox drops the marks. The tool must then not tidy up either, or it would
// remove what it has just used.

// tidyRecord is the name of the file that says when the user's cache was last tidied. It is ""
// for any other kind of cache.
func (c cache) tidyRecord() string {
	if !c.Shared || c.Empty {
		return ""
	}
	for _, name := range lang.TidyRecords() {
		if has(c.Path, name) {
			return name
		}
	}
	return ""
}

// postponeTidying takes the folder of the cache's writes.
func postponeTidying(dir *os.Root, record string) error {
	now := time.Now()
	return cmp.Or(remove(dir, record), writeFile(dir, record, fmt.Append(nil, now.Unix()), 0o600, now))
}
