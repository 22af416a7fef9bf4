package activity

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
)

// This file reads the log, and goes on from where it stopped. It keeps a place in every file, since a
// slow writer may still add to one that is no longer the newest.

// A Reader returns each entry of its log once.
type Reader struct {
	Log Log
	// Damaged counts the lines that were passed over as no entry, and Later those of a later format.
	Damaged, Later int

	places map[int]place
}

// A place is the end of the last whole line that was read in a file.
type place struct {
	file   fs.FileInfo
	offset int64
}

// Next returns the entries that have been added since the last call, oldest first.
func (r *Reader) Next() (entries []Entry, err error) {
	numbers, err := r.Log.numbers()
	if err != nil {
		return nil, err
	}
	places := map[int]place{}
	for _, number := range numbers {
		found, reached, err := r.readFrom(r.Log.path(number), r.places[number])
		// A writer may have removed it since it was listed.
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		entries = append(entries, found...)
		places[number] = reached
	}
	r.places = places
	return entries, nil
}

func (r *Reader) readFrom(path string, at place) (entries []Entry, reached place, err error) {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, place{}, err
	}
	// The user may have removed or emptied the log.
	if !os.SameFile(at.file, info) || info.Size() < at.offset {
		at = place{file: info}
	}
	if info.Size() == at.offset {
		return nil, at, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, at, err
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewReader(io.NewSectionReader(file, at.offset, info.Size()-at.offset))
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			// A line with no end may still be on its way.
			return entries, at, nil
		} else if err != nil {
			return entries, at, err
		}
		at.offset += int64(len(line))
		if e, isEntry := r.decode(line); isEntry {
			entries = append(entries, e)
		}
	}
}

func (r *Reader) decode(line []byte) (e Entry, isEntry bool) {
	if string(line) == "\n" {
		return e, false
	}
	err := json.Unmarshal(line, &e)
	switch {
	case e.Format > format:
		r.Later++
	case err != nil || e.Format != format:
		r.Damaged++
	default:
		return e, true
	}
	return e, false
}
