package checker

import (
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/messages"
)

// This file reads what go build and go vet print.

// A block is the errors of one package that does not compile or link. Those of vet's
// analyzers are in a block with no name.
type block struct {
	name     string
	problems []messages.Diagnostic
	unplaced []string
	// isCutShort says that the package has more errors than were printed, or may have.
	isCutShort bool
}

var placed = lazy.Regexp(`(?s)^((?:[A-Za-z]:)?[^:\n]+):(\d+)(?::(\d+))?: (.*)`)

func readPlace(text string) (d messages.Diagnostic, isPlaced bool) {
	match := placed.FindStringSubmatch(text)
	if match == nil {
		return d, false
	}
	d = messages.Diagnostic{Path: match[1], Severity: messages.SeverityError, Message: match[4]}
	d.Line, _ = strconv.Atoi(match[2]) // one that is too large goes on the first line
	d.Column, _ = strconv.Atoi(match[3])
	return d, true
}

func readBlocks(text string) []block {
	blocks := []block{{}}
	for line := range strings.SplitSeq(text, "\n") {
		b := &blocks[len(blocks)-1]
		bare, isTypeChecker := strings.CutPrefix(line, "vet: ")
		d, isPlaced := readPlace(bare)
		switch {
		case strings.HasPrefix(line, "# [") || strings.HasPrefix(line, "go: ") || strings.TrimSpace(line) == "":
		case strings.HasPrefix(line, "# "):
			name, _, _ := strings.Cut(line[len("# "):], " ")
			blocks = append(blocks, block{name: name})
		case strings.Contains(line, onlyTests):
			name, _, _ := strings.Cut(line, onlyTests)
			blocks = append(blocks, block{name: name, unplaced: []string{line}}, block{})
		case (line[0] == '\t' || line[0] == ' ') && b.problems != nil:
			b.problems[len(b.problems)-1].Message += "\n" + line
		case !isPlaced:
			b.unplaced = append(b.unplaced, line)
		case d.Message == "too many errors":
			b.isCutShort = true
		case isCompilerRemark(d.Message):
		case b.isCutShort:
			// What follows the last of a package's errors is another package's analysis.
			blocks = append(blocks, block{problems: []messages.Diagnostic{d}})
		case isTypeChecker:
			// It stops at the first.
			b.problems = append(b.problems, d)
			b.isCutShort = true
		default:
			b.problems = append(b.problems, d)
		}
	}
	return blocks
}

// isCompilerRemark matches what the C compiler says beside its errors.
func isCompilerRemark(message string) bool {
	return strings.HasPrefix(message, "warning: ") || strings.HasPrefix(message, "note: ")
}

// onlyTests follows the name of a package that is imported, and has nothing but tests.
const onlyTests = ": no non-test Go files in "

func isLinkError(line string) bool {
	return strings.Contains(line, "is undeclared in the main package") || strings.Contains(line, "relocation target") ||
		strings.Contains(line, "undefined reference to") || strings.Contains(line, "invalid reference to")
}
