package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// This file is the fake as a project's checker, which runs once and exits.

// check is the fake as a checker. It prints the errors of every file below its working
// folder, as PATH:LINE: MESSAGE, and exits with 1 if there are any.
func (s *server) check() {
	dir, err := os.Getwd()
	must(err)
	s.disk = readTree(dir)
	// In a tree of copies, each installed package is a link.
	packages, _ := filepath.Glob(filepath.Join(dir, "node_modules", "*"))
	for _, link := range packages {
		folder, err := filepath.EvalSymlinks(link)
		must(err)
		for path, text := range readTree(folder) {
			s.disk["node_modules/"+filepath.Base(link)+"/"+path] = text
		}
	}
	// The test opens a gate in the scratch, since a file in the workspace would be a change.
	s.root = os.Getenv("HOME")

	status := 0
	report := func(path string, line int, message string) {
		fmt.Printf("%s:%d: %s\n", path, line+1, strings.ReplaceAll(message, "\n", " "))
		status = 1
	}
	for _, path := range slices.Sorted(maps.Keys(s.disk)) {
		for line, st := range parse(s.disk[path]) {
			switch st.verb {
			case "strict":
				report(path, line, st.rest)
			case "embed":
				if _, err := os.Stat(st.rest); err != nil {
					report(path, line, "no file "+st.rest)
				}
			case "judge":
				if output, _ := s.run(nil, st.rest); output != "" {
					report(path, line, output)
				}
			}
		}
		s.open[path] = &document{text: s.disk[path]}
		problems, _ := s.diagnose(path)
		for _, d := range problems {
			if d.Severity == 1 && !strings.HasPrefix(d.Message, "false") {
				report(path, d.Range.Start.Line, d.Message)
			}
		}
	}
	os.Exit(status)
}
