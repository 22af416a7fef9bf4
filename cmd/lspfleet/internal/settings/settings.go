// Package settings finds and loads the command's configuration.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
)

// Path makes the given path absolute, or returns the default for none.
func Path(given string) (string, error) {
	if given != "" {
		return filepath.Abs(given)
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("there is no configuration folder (%w); set HOME, or give --config", err)
	}
	return filepath.Join(dir, "lspfleet", "config.toml"), nil
}

// CacheDir is the folder of the command's sockets and warm templates.
func CacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no cache folder (%w); set HOME", err)
	}
	return filepath.Join(dir, "lspfleet"), nil
}

// Load reads a configuration, and gives it the command's defaults for caches.
func Load(path string) (lspfleet.Config, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return lspfleet.Config{}, fmt.Errorf("there is no configuration at %s; run lspfleet init, or give --config", path)
	case err == nil && !info.Mode().IsRegular():
		// The file is read for every call, which a pipe does not allow.
		return lspfleet.Config{}, fmt.Errorf("the configuration %s is not a regular file; give the path of a TOML file", path)
	}
	cfg, err := lspfleet.LoadConfig(path)
	// The command works for one user, whose caches hold only that user's projects.
	cfg.Fleet.UserCaches = cmp.Or(cfg.Fleet.UserCaches, new(true))
	if err != nil || cfg.Fleet.CacheDir != "" {
		return cfg, err
	}
	dir, err := CacheDir()
	cfg.Fleet.CacheDir = filepath.Join(dir, "templates")
	return cfg, err
}

// Enabled lists the servers that are not switched off.
func Enabled(cfg lspfleet.Config) (servers []lspfleet.ServerConfig) {
	for _, s := range cfg.Servers {
		if !s.Disabled {
			servers = append(servers, s)
		}
	}
	return servers
}

// IsOff reports whether no server and no checker is enabled.
func IsOff(cfg lspfleet.Config) bool {
	return Enabled(cfg) == nil && !slices.ContainsFunc(cfg.Checkers, func(c lspfleet.CheckerConfig) bool { return !c.Disabled })
}

// WriteWait is how long the check of a write may take.
func WriteWait(cfg lspfleet.Config) time.Duration {
	const engineDefault = 5 * time.Second
	return cmp.Or(time.Duration(cfg.Limits.WriteWaitSeconds*float64(time.Second)), engineDefault)
}

// NoServer is the error for a configuration under which nothing can be checked.
func NoServer(path string) error {
	const text = " enables no server or checker; add an [[lsp_servers]] or a [[checkers]] table with a preset"
	return &messages.Error{Code: messages.CodeNoServer, Message: path + text}
}
