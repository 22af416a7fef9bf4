package tree

import (
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file reads one file for a tree.

// A file is one state of a regular file or of a symbolic link.
type file struct {
	name  string
	stamp workspace.Stamp
	// recent is set if the file was so new that a change might leave its stamp alone.
	recent bool
	// isSkipped is set for an ignored file that is listed, but not looked at.
	isSkipped bool
	// Only a watcher lists secrets. It takes a secret folder for one file.
	isSecret, isFolder bool
	// unreported is a change that a watcher must report, whatever the stamp says.
	unreported lsp.FileEventType
	Content
}

// content takes nil for no file.
func (f *file) content() Content {
	if f == nil {
		return Content{}
	}
	return f.Content
}

// observe takes all but the text from the disk. It returns nil if there is no such file.
func (f *file) observe(abs string) fs.FileInfo {
	began := time.Now()
	*f = file{name: f.name}
	info, err := os.Lstat(abs)
	if err != nil || !isListed(info.Mode()) {
		return nil
	}
	f.stamp = workspace.StampOf(info)
	f.recent = !f.stamp.SettledAt(began)
	f.Content = Content{Exists: true, IsLink: !info.Mode().IsRegular(), Size: info.Size(), Modified: info.ModTime().UnixNano()}
	return info
}

func isListed(mode fs.FileMode) bool { return mode.IsRegular() || mode&fs.ModeSymlink != 0 }

// load takes the text too, of a regular file of at most maxBytes.
func (f *file) load(abs string, maxBytes int) {
	seen := f.observe(abs)
	if seen == nil || f.IsLink || f.Size > int64(maxBytes) {
		return
	}
	// A pipe that was swapped in must not block the open.
	opened, err := os.OpenFile(abs, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer func() { _ = opened.Close() }()
	info, err := opened.Stat()
	if err != nil || !os.SameFile(info, seen) {
		return
	}
	data := make([]byte, f.Size)
	if _, err := io.ReadFull(opened, data); err == nil {
		f.Text = new(string(data))
		f.IsShared = workspace.HasOtherNames(opened, info)
	}
}

func (f *file) differs(stamper workspace.Stamper) bool {
	return f.recent || f.stamp == workspace.Stamp{} || f.stamp != stamper.Lstamp(f.name)
}
