package service

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/owner"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
)

// This file is the form in which an agent's sessions lie on disk: one file for each family, in a folder
// that only the user can read. Every later release must open it.

const (
	recordFormat = 1
	// recordLife is how long a record is kept after its last change.
	recordLife = 7 * 24 * time.Hour
	// maxRecords bounds the files, and maxRecordsBytes their sizes together.
	maxRecords      = 1000
	maxRecordsBytes = 256 << 20
)

type recordFile struct {
	Format  int    `json:"format"`
	Session string `json:"session"`
	// Owner is the agent's process, if the session is to end with that.
	Owner    owner.Process `json:"owner,omitzero"`
	HasEnded bool          `json:"has_ended,omitempty"`
	// Loss says why earlier changes are not known.
	Loss    string         `json:"loss,omitempty"`
	Members []memberRecord `json:"members"`
}

type memberRecord struct {
	Agent  string `json:"agent,omitempty"`
	Root   string `json:"root"`
	Record []byte `json:"record,omitzero"`
}

// recordPath is the same for every release, and whatever the configuration holds.
func recordPath(source settings.Source, session string) (string, error) {
	cache, err := settings.CacheDir()
	sum := sha256.Sum256([]byte(project.Real(source.Path) + "\x00" + session))
	return filepath.Join(cache, "sessions", fmt.Sprintf("%x.json", sum[:12])), err
}

// HasRecord reports whether a session has left a record on disk.
func HasRecord(source settings.Source, session string) bool {
	path, err := recordPath(source, session)
	if err == nil {
		_, err = os.Lstat(path)
	}
	return err == nil
}

var errLaterFormat = errors.New("a later version of lspfleet wrote it")

func readRecord(path string) (file recordFile, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return file, err
	}
	err = json.Unmarshal(data, &file)
	switch {
	case file.Format > recordFormat:
		return recordFile{}, errLaterFormat
	case err != nil || file.Format != recordFormat:
		return recordFile{}, errors.New("it is damaged or cut short")
	}
	return file, nil
}

// writeRecord replaces a file in one step. If that fails it leaves an empty one, which says that
// something was lost. An outdated one would not.
func writeRecord(path string, file recordFile) error {
	data, _ := json.Marshal(file) // its fields always encode
	if _, err := os.Lstat(path); err != nil {
		sweepRecords(filepath.Dir(path))
	}
	err := settings.WritePrivate(path, data)
	if err != nil {
		_ = os.WriteFile(path, nil, 0o600) // the error is the one to report
	}
	return err
}

// sweepRecords removes the records that have expired, and the oldest beyond the bounds.
func sweepRecords(dir string) {
	var size int64
	for i, info := range newestFirst(dir) {
		size += info.Size()
		if i >= maxRecords || size > maxRecordsBytes || time.Since(info.ModTime()) > recordLife {
			_ = os.Remove(filepath.Join(dir, info.Name())) // another daemon may be doing the same
		}
	}
}

func newestFirst(dir string) (files []os.FileInfo) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files
}
