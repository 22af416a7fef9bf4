package checker

// This file runs tsc, and vue-tsc, which takes the same arguments.
//
// Most projects need one command, which emits nothing. A project that imports from one that it
// references reads the declarations that were built from that, so these must first be built from
// the state that is being judged. Only --build can do that within one command.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/typescript/codes"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// plainOutput overrides the settings that would change what tsc prints.
var plainOutput = []string{"--pretty", "false", "--explainFiles", "false"}

func (t *task) projectArgs() []string {
	args := slices.Concat([]string{"--project", "./" + t.project.file, "--noEmit"}, plainOutput)
	if t.project.onlyDeclarations {
		args = append(args, "--emitDeclarationOnly", "false") // early versions of 5 refuse it beside --noEmit
	}
	return args
}

func (t *task) tscArgs() []string {
	return append(t.projectArgs(), "--listFiles", "--incremental", "--tsBuildInfoFile", filepath.Join(t.kit.Scratch(), t.buildInfoName()))
}

func (t *task) runTSC(ctx context.Context, r verdict.Runner) (verdict.Answer, error) {
	found, err := t.compile(ctx, r)
	if err != nil {
		return verdict.Answer{}, err
	}
	return t.answer(ctx, r, found)
}

// compile takes the way that most likely needs one command. A reference within the project's own
// folder is usually to the settings of its tools, from which it imports nothing.
func (t *task) compile(ctx context.Context, r verdict.Runner) (compilation, error) {
	p := t.project
	if p.references == nil || p.isSolution() {
		return t.check(ctx, r)
	}
	var checked *compilation
	if !slices.ContainsFunc(p.references, func(file string) bool { return path.Dir(file) != p.dir }) {
		found, err := t.check(ctx, r)
		if err != nil || !t.needsBuild(found) {
			return found, err
		}
		checked = &found
	}
	own, upstream, err := t.build(ctx, r)
	if err != nil {
		return compilation{}, err
	}
	// --build passes over a project that is up to date, which it tells by the times of only some of
	// its files. Before 5.6, it also passes over one whose references have errors.
	rebuilt := own != nil
	own = cmp.Or(own, checked)
	if own == nil {
		found, err := t.check(ctx, r)
		if err != nil {
			return compilation{}, err
		}
		own = &found
	}
	if upstream != nil && (slices.ContainsFunc(own.problems, isUnbuilt) || !rebuilt && t.needsBuild(*own)) {
		return compilation{problems: upstream, files: own.files, stopped: true}, nil
	}
	return *own, nil
}

func isUnbuilt(d messages.Diagnostic) bool { return d.Code == "6305" }

// needsBuild reports whether a compilation has read or missed what a reference may have built.
func (t *task) needsBuild(found compilation) bool {
	for file := range found.files {
		if filepath.IsLocal(file) && !inFolder(file, "node_modules") && strings.Contains(path.Base(file), ".d.") {
			if !t.state.Lists(file) || !t.project.lists(file) {
				return true
			}
		}
	}
	return slices.ContainsFunc(found.problems, isUnbuilt)
}

// check compiles the project alone.
func (t *task) check(ctx context.Context, r verdict.Runner) (compilation, error) {
	t.seedBuildInfo()
	output, err := t.command.exec(ctx, r, ".", t.tscArgs()...)
	if err != nil {
		return compilation{}, err
	}
	found := readCompilations(output.Stdout, t.state.Workspace.Root, t.project.file)[0]
	isSilent := output.ExitCode == 0 && len(found.files) == 0 && !t.project.isSolution()
	if isSilent || crashed(output, found.problems) {
		return compilation{}, verdict.Unreadable(output)
	}
	return found, nil
}

// build compiles the project after its references. It gives the project's compilation if there
// was one, and the errors of the rest, which have jobs of their own.
func (t *task) build(ctx context.Context, r verdict.Runner) (own *compilation, upstream []messages.Diagnostic, err error) {
	args := slices.Concat([]string{"--build", "./" + t.project.file, "--verbose", "--listFiles"}, plainOutput)
	output, err := t.command.exec(ctx, r, ".", args...)
	if err != nil {
		return nil, nil, err
	}
	var all []messages.Diagnostic
	for i, found := range readCompilations(output.Stdout, t.state.Workspace.Root, t.project.file) {
		all = append(all, found.problems...)
		if i > 0 && found.project == t.project.file {
			own = &found
		} else {
			upstream = append(upstream, found.problems...)
		}
	}
	if crashed(output, all) {
		return nil, nil, verdict.Unreadable(output)
	}
	return own, upstream, nil
}

// stackTrace matches what Node and Go print when a program fails.
var stackTrace = lazy.Regexp(`(?m)^(?:\s+at |panic: |fatal error: |FATAL ERROR: )`)

// lastOrdinaryStatus is the highest status with which tsc ends by itself.
const lastOrdinaryStatus = 4

func crashed(output verdict.Output, problems []messages.Diagnostic) bool {
	if output.ExitCode == 0 {
		return false
	}
	return !slices.ContainsFunc(problems, isError) || output.ExitCode > lastOrdinaryStatus || stackTrace.MatchString(output.Stderr)
}

func isError(d messages.Diagnostic) bool { return d.Severity == messages.SeverityError }

func (t *task) answer(ctx context.Context, r verdict.Runner, found compilation) (verdict.Answer, error) {
	stopped, err := t.stoppedEarly(ctx, r, found)
	if err != nil {
		return verdict.Answer{}, err
	}
	wasRead, hasReadNone := t.state.SetOf(maps.Keys(found.files)), len(found.files) == 0
	covers := func(file string) verdict.Coverage {
		switch {
		case stopped && (wasRead(file) || hasReadNone && t.project.lists(file)):
			return verdict.Hidden
		case wasRead(file):
			return verdict.Judged
		}
		return verdict.LeftOut
	}
	return verdict.Answer{Problems: found.problems, Covers: covers, Hides: stopped}, nil
}

// harmless are the errors of a configuration file after which tsc goes on: a base that is missing,
// an option that it does not know or whose value is wrong, and no input.
var harmless = []string{"5083", "5023", "5024", "5025", "6046", "18002", "18003"}

// stoppedEarly reports whether tsc checked no types. It checks none after an error of syntax, of
// the options, or of the program as a whole.
func (t *task) stoppedEarly(ctx context.Context, r verdict.Runner, found compilation) (bool, error) {
	isHarmless := func(d messages.Diagnostic) bool { return slices.Contains(harmless, d.Code) }
	problems := slices.DeleteFunc(slices.Clone(found.problems), isHarmless)
	inSource := func(d messages.Diagnostic) bool { return isSource(d.Path) }
	ofTypes := func(d messages.Diagnostic) bool { return inSource(d) && !codes.MayBeSyntax(d.Code) }
	switch {
	case found.stopped:
		return true, nil
	case len(problems) == 0 || t.project.isSolution() || slices.ContainsFunc(problems, ofTypes):
		return false, nil
	case !slices.ContainsFunc(problems, inSource):
		return true, nil
	}
	// This run only parses, so it has the errors that are the parser's.
	output, err := t.command.exec(ctx, r, ".", append(t.projectArgs(), "--listFilesOnly")...)
	if err != nil {
		return false, err
	}
	parsed := readCompilations(output.Stdout, t.state.Workspace.Root, t.project.file)[0]
	return len(parsed.files) == 0 || slices.ContainsFunc(parsed.problems, inSource), nil
}

// buildInfoName names the file in the scratch where tsc keeps what it has checked. Its entries go
// by the hashes of texts, so it suits every state.
func (t *task) buildInfoName() string {
	return fmt.Sprintf("%.8x.tsbuildinfo", sha256.Sum256([]byte(t.project.file)))
}

// usersBuildInfo is where the project's settings put its build info.
func (p *project) usersBuildInfo() string {
	name := strings.TrimSuffix(path.Base(p.file), ".json") + ".tsbuildinfo"
	switch {
	case p.buildInfo != "":
		return p.buildInfo
	case p.outDir != "" && p.rootDir != "":
		return path.Join(p.outDir, relative(p.rootDir, p.dir), name)
	}
	return path.Join(cmp.Or(p.outDir, p.dir), name)
}

// relativePath matches the start of a string in build info that is a path from the file's folder.
var relativePath = lazy.Regexp(`([\[,:]")(\.\.?[/"])`)

// seedBuildInfo starts the first run from the user's build info. If that fails, the run is only slower.
func (t *task) seedBuildInfo() {
	scratch, err := os.OpenRoot(t.kit.Scratch())
	if err != nil {
		return
	}
	defer func() { _ = scratch.Close() }()
	if _, err := scratch.Lstat(t.buildInfoName()); err == nil {
		return
	}
	users := t.project.usersBuildInfo()
	text := t.state.Text(users)
	if text == "" {
		return
	}
	file, err := scratch.OpenFile(t.buildInfoName(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }()
	folder := relative(t.kit.Scratch(), t.state.Abs(path.Dir(users)))
	_, _ = file.WriteString(relativePath.ReplaceAllString(text, "${1}"+strings.ReplaceAll(folder, "$", "$$")+"/${2}"))
}
