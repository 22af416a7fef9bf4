package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"strings"
	"time"
	"weak"
)

// This file reads the text of a file, and says whether a text is still current.

// A File is the text of a file at one moment. It never changes.
type File struct {
	Path, Abs string
	// Text is UTF-8, and has no byte-order mark. BOM says whether the file has
	// that of UTF-8.
	Text string
	BOM  bool
	// Encoding is how the file is saved. It is empty for a text that was not
	// read from it.
	Encoding Encoding
	// stamp proves the text current for as long as it matches the file's. It
	// is zero if the file was too new for that.
	stamp Stamp
	// library is set for a file of a library, whose Path is absolute.
	library *Workspace
}

// WithText returns a file with a text other than its own.
func (w *Workspace) WithText(path, text string) *File {
	return &File{Path: path, Abs: w.Abs(path), Text: text}
}

// Load resolves a caller's path and reads the file.
func (w *Workspace) Load(path string) (*File, error) {
	if last := w.last.Load(); last != nil {
		if f := last.Value(); f != nil && f.Path == path && f.current() {
			return f, nil
		}
	}
	rel, err := w.Resolve(path)
	if err != nil {
		return nil, err
	}
	return w.Read(rel)
}

// Refresh returns f if it is known to be current, and otherwise reads it again.
func (w *Workspace) Refresh(f *File) (*File, error) {
	if f.current() {
		return f, nil
	}
	if f.library != nil {
		return f.library.readAsLibrary(f.Abs)
	}
	return w.Read(f.Path)
}

// Changed reports whether the text of f is no longer that of its file.
func (w *Workspace) Changed(f *File) bool {
	now, err := w.Refresh(f)
	return err != nil || now.Text != f.Text
}

func (f *File) current() bool { return f.stamp.IsOf(f.Abs) }

// Stamp proves the text current for as long as it is that of the file. It is zero if none can.
func (f *File) Stamp() Stamp { return f.stamp }

// Read reads a resolved path as text. For a file that does not exist, the
// error wraps [fs.ErrNotExist].
func (w *Workspace) Read(path string) (*File, error) {
	began := time.Now()
	data, info, err := w.read(path)
	if err != nil {
		return nil, err
	}
	f, err := w.Decode(path, data)
	if err != nil {
		return nil, err
	}
	// On Windows a stamp proves nothing: a program can set all of its times back.
	if stamp := StampOf(info); stamp.SettledAt(began) && !onWindows {
		f.stamp = stamp
		w.last.Store(new(weak.Make(f)))
	}
	return f, nil
}

// Bytes is [Workspace.Read] for a file that need not be text.
func (w *Workspace) Bytes(path string) (string, error) {
	data, _, err := w.read(path)
	return data, err
}

func (w *Workspace) read(path string) (string, fs.FileInfo, error) {
	file, info, err := w.open(path)
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = file.Close() }()
	limit := int64(w.policy.MaxFileBytes)
	if info.Size() > limit {
		return "", nil, w.tooLarge(path)
	}
	var data strings.Builder
	data.Grow(int(info.Size()))
	if _, err := io.CopyBuffer(&data, io.LimitReader(file, limit+1), make([]byte, min(info.Size()+1, 64<<10))); err != nil {
		return "", nil, unreadable(path, err)
	}
	return data.String(), info, nil
}

// SHA256 hashes the bytes at a resolved path. It fails as [Workspace.Read] does.
func (w *Workspace) SHA256(path string) (string, error) {
	file, info, err := w.open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	if info.Size() > int64(w.policy.MaxFileBytes) {
		return "", w.tooLarge(path)
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", unreadable(path, err)
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// Allows reports whether a resolved path is a file that may be shown.
func (w *Workspace) Allows(path string) bool {
	file, _, err := w.open(path)
	if err == nil {
		_ = file.Close()
	}
	return err == nil
}
