package service

import (
	"bytes"
	"os"
	"time"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
)

// This file spares each request the parsing and checking of a configuration that has not changed. It goes by
// the file's text, since two edits can leave the same size and time.

// A knownRecipe is a valid configuration, with the text that it was read from.
type knownRecipe struct {
	recipe
	text []byte
}

// readRecipe is what the source's file holds now. A join file names other files, so it is always read.
func (s *Service) readRecipe() (recipe, error) {
	if s.source.Joined {
		return read(s.source)
	}
	text := textOf(s.source.Path)
	if known := s.known.Load(); known.isOf(text) {
		return known.recipe, nil
	}
	now, err := read(s.source)
	// The file may have changed in between.
	if fresh := (&knownRecipe{now, text}); err == nil && fresh.isOf(textOf(s.source.Path)) {
		s.known.Store(fresh)
	}
	return now, err
}

// WriteWait is [settings.WriteWait] of the configuration, if that is already known to be valid and to enable
// something. Otherwise it is 0. It waits for no request.
func (s *Service) WriteWait() time.Duration {
	known := s.known.Load()
	if known == nil || !known.isOf(textOf(s.source.Path)) || settings.IsOff(known.config) {
		return 0
	}
	return settings.WriteWait(known.config)
}

func (k *knownRecipe) isOf(text []byte) bool {
	return k != nil && text != nil && bytes.Equal(k.text, text)
}

// textOf is nil for a file that cannot be a configuration.
func textOf(path string) []byte {
	const maxBytes = 1 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxBytes {
		return nil
	}
	text, _ := os.ReadFile(path)
	return text
}
