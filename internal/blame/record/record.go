// Package record is the form in which a session outlives its engine.
//
// A record is one line, "lspfleet-record VERSION SHA256", and then the JSON that the sum is of.
// Every later release must open it. A change that an earlier release would misread needs a new
// version, and a migration.
package record

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/lspfleet/lspfleet/internal/blame"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

const (
	version = 1
	header  = "lspfleet-record %d %x\n"
	// MaxBytes bounds a record.
	MaxBytes = 16 << 20
)

// A Record is all that a session needs to tell its own errors from others.
type Record struct {
	Root     string
	Session  blame.Saved
	Verdicts Verdicts
}

// IsEmpty reports whether a new session would do as well. An error of the session's can outlast its
// changes, when others have moved the code.
func (r Record) IsEmpty() bool {
	hasCaused := slices.ContainsFunc(r.Verdicts.Projects, func(p Project) bool { return len(p.Caused) > 0 })
	return r.Session.IsEmpty() && !hasCaused
}

// Verdicts are what a session's checkers have settled.
type Verdicts struct {
	Projects       []Project               `json:"projects,omitempty"`
	IgnoredChanges []verdict.IgnoredChange `json:"doubts,omitempty"`
}

// A Project is what one checker has settled of one project.
type Project struct {
	Checker string `json:"checker"`
	Project string `json:"project"`
	verdict.History
}

// Encode writes a record down.
func Encode(r Record) ([]byte, error) {
	body, err := json.Marshal(store(r))
	if err != nil {
		return nil, err
	}
	data := append(fmt.Appendf(nil, header, version, sha256.Sum256(body)), body...)
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("it would take more than %d bytes", MaxBytes)
	}
	return data, nil
}

// ErrLater reports a record that only a later release can read.
var ErrLater = errors.New("a later version of lspfleet wrote it")

var errDamaged = errors.New("it is damaged or cut short")

// Decode reads a record, which may come from anywhere.
func Decode(data []byte) (Record, error) {
	first, body, _ := bytes.Cut(data, []byte("\n"))
	var found int
	var sum []byte
	_, err := fmt.Sscanf(string(first)+"\n", header, &found, &sum)
	actual := sha256.Sum256(body)
	switch {
	case found > version:
		return Record{}, ErrLater
	case err != nil || found != version || len(data) > MaxBytes || !bytes.Equal(sum, actual[:]):
		return Record{}, errDamaged
	}
	var s stored
	if err := json.Unmarshal(body, &s); err != nil {
		return Record{}, errDamaged
	}
	return s.load()
}
