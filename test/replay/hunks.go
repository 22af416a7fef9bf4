package main

import (
	"github.com/aymanbagabas/go-udiff"
)

// This file splits a turn as an agent's Edit tool does, which replaces one passage in each call.

// nearBytes is how close two changed passages must be to go in one call: about three lines.
const nearBytes = 120

// hunksOf makes one change in steps, from the top of its file down. Each edit has the whole text so far.
func (c *checkout) hunksOf(ch change, whole edit) ([]edit, error) {
	if ch.status != modified {
		return []edit{whole}, nil
	}
	before, err := c.git("cat-file", "blob", ch.oldBlob)
	if err != nil {
		return nil, err
	}
	var steps []edit
	passages := udiff.Lines(before, string(whole.text))
	for i := 1; i < len(passages); i++ {
		if passages[i].Start-passages[i-1].End <= nearBytes {
			continue
		}
		text, err := udiff.Apply(before, passages[:i])
		if err != nil {
			return nil, err
		}
		steps = append(steps, edit{path: whole.path, text: []byte(text)})
	}
	return append(steps, whole), nil
}
