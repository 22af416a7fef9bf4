package activity

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
)

// This file is the log on disk: numbered files, with one entry a line.
//
// A writer appends to the newest file or, once that is full, to the next number, and removes the oldest.
// No file is ever renamed, and an entry is a single write. So writers need no lock for which an agent could
// wait, and a reader keeps its place.

const (
	maxFileBytes = 1 << 20
	maxFiles     = 8
	extension    = ".jsonl"
)

// A Log is the folder of those files.
type Log struct{ Dir string }

// Default is the user's log, which all configurations share.
func Default() (Log, error) {
	cache, err := settings.CacheDir()
	return Log{filepath.Join(cache, "log")}, err
}

func (l Log) path(number int) string {
	return filepath.Join(l.Dir, fmt.Sprintf("%06d%s", number, extension))
}

// numbers lists the files, oldest first.
func (l Log) numbers() (numbers []int, err error) {
	files, err := os.ReadDir(l.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		number, _ := strconv.Atoi(strings.TrimSuffix(file.Name(), extension))
		if number > 0 && file.Name() == filepath.Base(l.path(number)) {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

// Append adds an entry.
func (l Log) Append(e Entry) error {
	e.Format = format
	data, err := json.Marshal(e.bounded())
	if err != nil {
		return err
	}
	path, err := l.rotate()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	// The first line break keeps a line that a full disk has torn from spoiling this one.
	_, err = fmt.Fprintf(file, "\n%s\n", data)
	return errors.Join(err, file.Close())
}

// rotate returns the file to append to, which may not exist yet.
func (l Log) rotate() (path string, err error) {
	numbers, err := l.numbers()
	if err != nil {
		return "", err
	}
	if len(numbers) == 0 {
		return l.path(1), os.MkdirAll(l.Dir, 0o700)
	}
	newest := numbers[len(numbers)-1]
	info, err := os.Lstat(l.path(newest))
	// A pipe would hold the agent up, and a link could lead to a file that others read.
	if err == nil && info.Mode().IsRegular() && info.Size() < maxFileBytes {
		return l.path(newest), nil
	}
	for _, old := range numbers[:max(0, len(numbers)-maxFiles+1)] {
		_ = os.Remove(l.path(old)) // another hook may be doing the same
	}
	return l.path(newest + 1), nil
}
