package lang

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// exempt are the folders that may know a language by name: its home, tests and examples.
var exempt = []string{"internal/lang", "test", "cmd/demo"}

// otherMeanings lists, by folder, the names that stand for something else there.
var otherMeanings = map[string][]string{
	"cmd/lspfleet":                {"json", "toml"}, // a format of output, and the configuration's extension
	"cmd/lspfleet/internal/owner": {"bash"},         // a shell between an agent and its hook
	"internal/lsp":                {"html"},         // an import
}

func TestNoCodeElsewhereNamesALanguageServerOrChecker(t *testing.T) {
	var names []string
	for _, l := range languages {
		names = append(names, l.Name)
		for _, checker := range l.Checkers {
			names = append(names, checker.Name)
		}
	}
	for _, server := range ServerFiles() {
		names = append(names, server.Name)
	}

	repository := os.DirFS("../..")
	read := 0
	err := fs.WalkDir(repository, ".", func(file string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		// test/release fills and empties dist meanwhile.
		if e.IsDir() && (slices.Contains(exempt, file) || slices.Contains([]string{"testdata", ".git", "dist"}, e.Name())) {
			return fs.SkipDir
		}
		if !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") {
			return nil
		}
		source, err := fs.ReadFile(repository, file)
		read++
		for _, literal := range stringLiterals(source) {
			if slices.Contains(names, literal) && !slices.Contains(otherMeanings[path.Dir(file)], literal) {
				t.Errorf("%s has the name %q; give that knowledge to the language, and ask the table", file, literal)
			}
		}
		return err
	})
	if err != nil || read == 0 {
		t.Fatalf("%d files were read: %v", read, err)
	}
}

func stringLiterals(source []byte) (literals []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	for {
		_, kind, text := s.Scan()
		if kind == token.EOF {
			return literals
		}
		if kind == token.STRING {
			literal, _ := strconv.Unquote(text) // the file compiles
			literals = append(literals, literal)
		}
	}
}
