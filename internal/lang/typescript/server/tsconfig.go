package server

import (
	"cmp"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file has the compiler judge a tsconfig.json. A server reports such errors late
// or never, and only for the text on disk, so it cannot say which are new.

var tscError = lazy.Regexp(`(?m)^(?:(.+)\((\d+),(\d+)\): )?error TS(\d+): (.*)$`)

const (
	// noInputs is the code for a project with no file, which is no fault in a
	// configuration that is only there to be extended.
	noInputs = "18003"
	// maxOutputChars bounds what an error quotes of the compiler's output.
	maxOutputChars = 500
)

func isConfig(file string) bool {
	name := strings.ToLower(path.Base(file))
	hasPrefix := strings.HasPrefix(name, "tsconfig") || strings.HasPrefix(name, "jsconfig")
	return hasPrefix && strings.HasSuffix(name, ".json")
}

func judgeConfig(p quirks.ProjectFile) ([]messages.Diagnostic, error) {
	if p.Install.Compiler == "" || !isConfig(p.File.Path) {
		return nil, nil
	}
	list, err := runInMirror(p)
	if err != nil {
		return nil, fail.New(messages.CodeUnavailable, "tsc could not check %s: %w", plain.Path(p.File.Path), err)
	}
	return list, nil
}

func runInMirror(p quirks.ProjectFile) ([]messages.Diagnostic, error) {
	// A sandbox may keep files of its own beside a scratch, so the scratch gets a parent.
	parent, err := os.MkdirTemp(p.TempDir, "tsc-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(parent) }() // what is left goes with the session
	writable := filepath.Join(parent, "scratch")
	mirrored := filepath.Join(writable, "root")
	if err := mirror(p.Root, mirrored, p.File); err != nil {
		return nil, err
	}

	args := []string{"--project", filepath.Join(mirrored, p.File.Path), "--listFilesOnly", "--pretty", "false"}
	output, err := p.Run(quirks.Command{Program: p.Install.Compiler, Args: slices.Concat(p.Install.CompilerArgs, args), Scratch: writable})
	switch {
	case err == nil || tscError.MatchString(output):
		// It fails when it has found errors, but then it has printed them.
		return configErrors(p, mirrored, output), nil
	case output == "":
		return nil, err
	}
	return nil, errors.Join(err, errors.New(plain.Line(output, maxOutputChars)))
}

// configErrors picks from the compiler's output the errors in the configuration, and
// those in no file. mirrored is the folder that stood in for the root.
func configErrors(p quirks.ProjectFile, mirrored, output string) []messages.Diagnostic {
	var list []messages.Diagnostic
	for _, match := range tscError.FindAllStringSubmatch(output, -1) {
		file := filepath.FromSlash(match[1])
		code, text := match[4], match[5]
		if file != "" && !filepath.IsAbs(file) {
			file = filepath.Join(p.Root, file)
		}
		isElsewhere := file != "" && file != filepath.Join(mirrored, p.File.Path)
		if code == noInputs || isElsewhere {
			continue
		}
		line, _ := strconv.Atoi(cmp.Or(match[2], "1"))
		column, _ := strconv.Atoi(cmp.Or(match[3], "1"))
		text = strings.ReplaceAll(text, filepath.ToSlash(mirrored)+"/", "")
		list = append(list, messages.Diagnostic{
			Path:     p.File.Path,
			Range:    messages.Range{Line: line, Column: column, EndLine: line, EndColumn: column},
			Severity: messages.SeverityError,
			Source:   "tsc",
			Code:     code,
			Message:  plain.Line(text, p.MaxMessageChars),
		})
	}
	return list
}

// mirror makes the folder to look like the folder from, but for the text of f. It
// has real folders on the way to f, and links to all else.
func mirror(from, to string, f *workspace.File) error {
	for name := range strings.SplitSeq(f.Path, "/") {
		if err := linkAllBut(from, to, name); err != nil {
			return err
		}
		from = filepath.Join(from, name)
		to = filepath.Join(to, name)
	}
	return os.WriteFile(to, []byte(f.Text), 0o600)
}

func linkAllBut(from, to, name string) error {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	entries, _ := os.ReadDir(from) // an earlier text's folder may be gone
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), name) {
			continue
		}
		if err := os.Symlink(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
