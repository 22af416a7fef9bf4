package service

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cluster"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/messages"
)

// This file hides whether the servers run in this process or on a cluster's workers.

// An Engine opens sessions: in this process, or on a cluster's workers.
type Engine interface {
	NewSession(dir string, opts ...lspfleet.SessionOption) (*lspfleet.Session, error)
	Close() error
}

// A recipe is what a source's file holds at one moment. Only one field is set.
type recipe struct {
	config lspfleet.Config
	join   *cluster.Join
}

func read(source settings.Source) (r recipe, err error) {
	if source.Joined {
		r.join = new(cluster.Join)
		*r.join, err = cluster.LoadJoin(source.Path)
	} else {
		r.config, err = settings.Load(source.Path)
	}
	return r, err
}

func (r recipe) open() (Engine, error) {
	if r.join != nil {
		return cluster.Connect(*r.join)
	}
	return lspfleet.New(r.config, lspfleet.WithOwnMemory())
}

// Open makes an engine of the caller's own.
func Open(source settings.Source) (Engine, error) {
	r, err := read(source)
	if err != nil {
		return nil, err
	}
	return r.open()
}

// isOff is false in a cluster, whose workers do not start with nothing enabled.
func (s *Service) isOff() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.recipe.join == nil && settings.IsOff(s.recipe.config)
}

func (s *Service) noServer() error {
	if s.source.Joined {
		return settings.NoServer("the worker's configuration")
	}
	return settings.NoServer(s.source.Path)
}

// written describes a request's files. A worker may see them later than this machine
// does, so it gets the hash of what they hold.
func (s *Service) written(r Request) []messages.Written {
	writes := make([]messages.Written, len(r.Paths))
	for i, path := range r.Paths {
		writes[i].Path = path
		if !filepath.IsAbs(path) {
			path = filepath.Join(r.Workspace, path)
		}
		if s.source.Joined {
			writes[i].SHA256, writes[i].Deleted = hashOf(path)
		}
	}
	return writes
}

// hashOf gives nothing for a file that cannot be read, which the worker refuses too.
func hashOf(path string) (sum string, missing bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", errors.Is(err, fs.ErrNotExist)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", false
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", false
	}
	return hex.EncodeToString(hash.Sum(nil)), false
}
