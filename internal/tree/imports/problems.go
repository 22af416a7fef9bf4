package imports

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"
	"golang.org/x/mod/modfile"
)

// A Problem is a syntax error in a project file. Line and Column count from 1,
// and Column counts characters.
type Problem struct {
	Line, Column int
	Message      string
}

// ProjectProblems finds the syntax errors of a project file, which servers
// often pass over in silence. It reports false for any other file.
func ProjectProblems(file, text string) (problems []Problem, checked bool) {
	text = strings.TrimPrefix(text, "\ufeff")
	switch name := strings.ToLower(path.Base(file)); {
	case name == "go.mod":
		_, err := modfile.Parse(name, []byte(text), nil)
		return modProblems(err), true
	case name == "go.work":
		_, err := modfile.ParseWork(name, []byte(text), nil)
		return modProblems(err), true
	case name == "pyproject.toml" || name == "ty.toml" || name == "cargo.toml":
		return tomlProblems(text), true
	case name == "package.json" || name == "compile_commands.json":
		return jsonProblems(text), true
	case name == "pyrightconfig.json" || isTSConfig(name):
		return commentedJSONProblems(text), true
	}
	return nil, false
}

func isTSConfig(name string) bool {
	return hasAnyPrefix(name, "tsconfig", "jsconfig") && strings.HasSuffix(name, ".json")
}

func modProblems(err error) (problems []Problem) {
	list, _ := errors.AsType[modfile.ErrorList](err)
	for _, e := range list {
		line, column := max(e.Pos.Line, 1), max(e.Pos.LineRune, 1)
		e.Filename, e.Pos = "", modfile.Position{}
		problems = append(problems, Problem{line, column, e.Error()})
	}
	return problems
}

func tomlProblems(text string) []Problem {
	_, err := toml.Decode(text, new(struct{}))
	if e, ok := errors.AsType[toml.ParseError](err); ok {
		return []Problem{problemAt(text, e.Position.Start, e.Message)}
	}
	return nil
}

func jsonProblems(text string) []Problem {
	if e, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		return []Problem{problemAt(text, int(e.Offset)-1, e.Error())}
	}
	return nil
}

func commentedJSONProblems(text string) []Problem {
	// The library wants a newline after a final comment.
	_, err := hujson.Parse([]byte(text + "\n"))
	if err == nil {
		return nil
	}
	if _, err := hujson.Parse([]byte(text + "\n{}")); err == nil {
		// A file with no value is a valid configuration.
		return nil
	}
	// Only the message has the position, with the column in bytes.
	line, column, offset := 1, 1, 0
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
	for range line - 1 {
		offset = after(text, offset, "\n")
	}
	return []Problem{problemAt(text, offset+column-1, errors.Unwrap(err).Error())}
}

func problemAt(text string, offset int, message string) Problem {
	head := text[:max(0, min(offset, len(text)))]
	return Problem{strings.Count(head, "\n") + 1, utf8.RuneCountInString(head[strings.LastIndexByte(head, '\n')+1:]) + 1, message}
}
