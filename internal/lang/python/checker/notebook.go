package checker

// This file reads notebooks.
//
// A checker places an error in a notebook by its cell, and a report needs a line of the file.

import (
	"encoding/json"
	"strings"

	"github.com/lspfleet/lspfleet/messages"
)

// A cell has the line of the file on which each line of its source stands.
type cell struct {
	isCode bool
	lines  []int
}

// readCells gives as many of a notebook's cells as can be read.
func readCells(text string) (cells []cell) {
	var notebook struct {
		Cells []struct {
			Type   string `json:"cell_type"`
			Source json.RawMessage
		}
	}
	_ = json.Unmarshal([]byte(text), &notebook)
	offset := 0
	for _, c := range notebook.Cells {
		skipped := strings.Index(text[offset:], string(c.Source))
		if skipped < 0 {
			break
		}
		offset += skipped
		line := 1 + strings.Count(text[:offset], "\n")
		found := cell{isCode: c.Type == "code"}
		for part := range strings.Lines(string(c.Source)) {
			if strings.Contains(part, `"`) {
				found.lines = append(found.lines, line)
			}
			line++
		}
		offset += len(c.Source)
		cells = append(cells, found)
	}
	return cells
}

// placeInCell finds a line of a cell in the file. Cells count from 0, and lines from 1.
func placeInCell(cells []cell, index, line int) messages.Range {
	if index < 0 || index >= len(cells) || cells[index].lines == nil {
		return messages.Range{Line: 1, Column: 1}
	}
	lines := cells[index].lines
	return messages.Range{Line: lines[min(max(line, 1), len(lines))-1], Column: 1}
}
