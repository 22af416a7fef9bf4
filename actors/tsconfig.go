package actors

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
)

// This file has the compiler judge a tsconfig.json. A server tells of such errors
// late or never, and only for the text on disk, so it cannot say which are new.

var tscError = lazy.Regexp(`(?m)^(?:(.+)\((\d+),(\d+)\): )?error TS(\d+): (.*)$`)

// noInputs is the code for a project with no file, which is no fault in a
// configuration that is only there to be extended.
const noInputs = "18003"

// tsconfigErrors lists what tsc says of a configuration, whose text need not be
// the one on disk.
func (t *task) tsconfigErrors(f *workspace.File) (list []messages.Diagnostic, err error) {
	// A sandbox may keep files of its own beside a scratch.
	parent, err := os.MkdirTemp(filepath.Dir(t.Scratch.Path()), "tsc-")
	var printed string
	scratch := filepath.Join(parent, "scratch")
	root := filepath.Join(scratch, "root")
	if err == nil {
		defer func() { _ = os.RemoveAll(parent) }() // what is left goes with the session
		err = mirror(t.Workspace.Root, root, f)
	}
	if err == nil {
		printed, err = t.runTSC(scratch, "--project", filepath.Join(root, f.Path), "--listFilesOnly", "--pretty", "false")
	}
	if err != nil {
		return nil, cmp.Or[error](t.ctx.Err(), fail.New(messages.CodeUnavailable, "tsc could not check %s: %w", plain.Path(f.Path), err))
	}
	for _, m := range tscError.FindAllStringSubmatch(printed, -1) {
		file := filepath.FromSlash(m[1])
		if !filepath.IsAbs(file) {
			file = filepath.Join(t.Workspace.Root, file)
		}
		if m[4] == noInputs || m[1] != "" && file != filepath.Join(root, f.Path) {
			continue
		}
		line, _ := strconv.Atoi(cmp.Or(m[2], "1"))
		column, _ := strconv.Atoi(cmp.Or(m[3], "1"))
		list = append(list, messages.Diagnostic{
			Path: f.Path, Range: messages.Range{Line: line, Column: column, EndLine: line, EndColumn: column},
			Severity: messages.SeverityError, Source: "tsc", Code: m[4],
			Message: plain.Line(strings.ReplaceAll(m[5], filepath.ToSlash(root)+"/", ""), t.Server.Limits.MaxMessageChars),
		})
	}
	return list, nil
}

// mirror makes the folder to look like the folder from, but for the text of f. It
// has real folders on the way to f, and links to all else.
func mirror(from, to string, f *workspace.File) error {
	for name := range strings.SplitSeq(f.Path, "/") {
		entries, _ := os.ReadDir(from) // an earlier text's folder may be gone
		err := os.MkdirAll(to, 0o700)
		for _, e := range entries {
			if !strings.EqualFold(e.Name(), name) {
				err = cmp.Or(err, os.Symlink(filepath.Join(from, e.Name()), filepath.Join(to, e.Name())))
			}
		}
		if err != nil {
			return err
		}
		from, to = filepath.Join(from, name), filepath.Join(to, name)
	}
	return os.WriteFile(to, []byte(f.Text), 0o600)
}

// runTSC runs the compiler in a sandbox like the server's, and returns the start of
// its output. Its errors come first.
func (t *task) runTSC(scratch string, args ...string) (string, error) {
	var stdin, stdout pipe
	defer closePipes(&stdin, &stdout)
	if err := errors.Join(stdin.open(), stdout.open()); err != nil {
		return "", err
	}
	process, err := t.Backend.Start(t.ctx, job.Bounded(t.Server.Limits, sandbox.Spec{
		Program: t.Install.TSC, Args: slices.Concat(t.Install.TSCArgs, args), Env: t.Install.Env, Stdin: stdin.r, Stdout: stdout.w, Stderr: stdout.w,
		Workspace: t.Workspace.Root, ReadPaths: t.Install.ReadPaths, Secrets: t.guard.Secrets, Scratch: scratch,
	}))
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(t.ctx, process.Kill)()
	_ = stdout.w.Close()
	printed, _ := io.ReadAll(io.LimitReader(stdout.r, int64(t.Server.Limits.MaxFrameBytes)))
	_, _ = io.Copy(io.Discard, stdout.r)
	// It fails when it has found errors, but then it has printed them.
	if err := process.Wait(); err != nil && !tscError.Match(printed) {
		return "", errors.Join(err, errors.New(plain.Line(string(printed), errorChars)))
	}
	return string(printed), nil
}
