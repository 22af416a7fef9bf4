package messages

import (
	"crypto/sha256"
	"encoding/hex"
)

// Written is a file, and what a host has left in it. With neither SHA256 nor
// Deleted, whatever the disk has is taken.
type Written struct {
	Path string `json:"path"`
	// SHA256 is the hash of the file's bytes, in hexadecimal.
	SHA256  string `json:"sha256,omitempty"`
	Deleted bool   `json:"deleted,omitempty"`
}

// Wrote describes a file that now holds data.
func Wrote(path string, data []byte) Written {
	sum := sha256.Sum256(data)
	return Written{Path: path, SHA256: hex.EncodeToString(sum[:])}
}
