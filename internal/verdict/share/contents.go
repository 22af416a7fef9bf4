package share

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file reads the files of a workspace for their digests, each only once while it stays the same.

// Files beyond these bounds, on one and on all, count by their stamps.
const (
	maxFileBytes = 16 << 20
	maxReadBytes = 256 << 20
)

// A mark is equal for two files only if a program can tell no difference between them.
type mark struct {
	sum digest
	// namesRoot says that the file has the path of its own checkout in it, and so means something else in another.
	namesRoot bool
}

func markOfStamp(f tree.Stamped) mark {
	if f.Mode.IsDir() {
		return mark{}
	}
	return mark{sum: sha256.Sum256(fmt.Append(nil, "stamp", f.Stamp))}
}

// markOfText takes the kind of file: a regular one, or a link with its target for a text.
func markOfText(root string, kind fs.FileMode, text []byte) mark {
	sum := sha256.New()
	_, _ = fmt.Fprintln(sum, kind)
	_, _ = sum.Write(text)
	namesRoot := bytes.Contains(text, []byte(root)) || bytes.Contains(text, []byte("../"+filepath.Base(root)))
	return mark{digest(sum.Sum(nil)), namesRoot}
}

// contents remembers marks. The zero value is ready, and is safe for concurrent use.
type contents struct {
	mu    sync.Mutex
	marks map[version]mark
}

type version struct {
	root  string
	stamp workspace.Stamp
}

func (c *contents) get(v version) (mark, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	found, isKnown := c.marks[v]
	return found, isKnown
}

func (c *contents) put(v version, m mark) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.marks == nil || len(c.marks) >= maxEntries {
		c.marks = map[version]mark{}
	}
	c.marks[v] = m
}

// A reader serves one digest.
type reader struct {
	*contents
	root      string
	listedAt  time.Time
	bytesLeft int64
}

func (r *reader) markOf(f tree.Stamped) (mark, error) {
	if f.Mode.Type() == fs.ModeSymlink {
		target, err := os.Readlink(f.Abs)
		found := markOfText(r.root, fs.ModeSymlink, []byte(target))
		leadsOut := !filepath.IsAbs(target) && !workspace.Within(r.root, filepath.Join(filepath.Dir(f.Abs), target))
		found.namesRoot = found.namesRoot || leadsOut
		return found, err
	}
	// The sandbox has none of root's rights to a file that others may not read.
	isReadable := f.Mode.IsRegular() && f.Mode&0o444 == 0o444
	if !isReadable || f.Size > min(maxFileBytes, r.bytesLeft) {
		return markOfStamp(f), nil
	}
	r.bytesLeft -= f.Size
	key := version{r.root, f.Stamp}
	if found, isKnown := r.get(key); isKnown {
		return found, nil
	}
	text, err := readUnchanged(f)
	if err != nil {
		return mark{}, err
	}
	found := markOfText(r.root, fs.FileMode(0), text)
	if f.Stamp.SettledAt(r.listedAt) {
		r.put(key, found)
	}
	return found, nil
}

// readUnchanged fails if a file is no longer as it was listed.
func readUnchanged(f tree.Stamped) ([]byte, error) {
	// A pipe that was swapped in must not block the open.
	file, err := os.OpenFile(f.Abs, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if err := checkStamp(file, f); err != nil {
		return nil, err
	}
	text := make([]byte, f.Size)
	if _, err := io.ReadFull(file, text); err != nil {
		return nil, err
	}
	return text, checkStamp(file, f)
}

func checkStamp(file *os.File, f tree.Stamped) error {
	info, err := file.Stat()
	if err == nil && workspace.StampOf(info) != f.Stamp {
		return errors.New("it has changed")
	}
	return err
}
