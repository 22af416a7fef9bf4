package imports

import (
	"errors"
	"io/fs"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// TextOf is the text that reading a file has shown it to have.
func TextOf(f *workspace.File, err error) Text {
	switch {
	case err == nil:
		return Known(f.Text)
	case errors.Is(err, fs.ErrNotExist):
		return Absent()
	}
	return Unknown()
}
