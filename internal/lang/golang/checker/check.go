package checker

import (
	"context"
	"encoding/json"
	"errors"
	"go/build"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/golang/source"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// This file runs the go command on a module.
//
// A sound module costs go build and go vet, as in a terminal. Both stop early at an error, so
// a broken one costs more: the packages that load are checked without those that do not, and
// the compiler is asked for all of a package's errors where it gave only the first.

// A check is a job for one module in one state.
type check struct {
	module
	state            *verdict.State
	program, version string
	vetFlags         []string
	context          build.Context
	// suspects are the folders to check, or nil for all.
	suspects []string
	// buildWillDo says that vet is not needed if the build passes.
	buildWillDo bool
	// outer is the go.work above the root that the module is built with, or "".
	outer string
}

// suspectFolders lists the packages whose errors are wanted of the baseline.
func (m module) suspectFolders(p verdict.Planning) (folders []string) {
	if p.Suspects == nil {
		return nil
	}
	for _, file := range slices.Concat(p.Suspects, p.Changed) {
		if !verdict.Within(m.dir, file) || slices.Contains(p.Suspects, file) && path.Ext(file) != ".go" {
			return nil // the error is in go.mod, or in another module
		}
		if path.Ext(file) == ".go" && !slices.Contains(folders, folderOf(file)) {
			folders = append(folders, folderOf(file))
		}
	}
	return folders
}

// A pkg is what go list says of a package, or of its variant for tests.
type pkg struct {
	ImportPath, Dir, ForTest string
	Imports, Deps            []string
	Error                    *loadError
	DepsErrors               []loadError
}

type loadError struct {
	ImportStack []string
	Pos, Err    string
}

// A progress is a check that is under way.
type progress struct {
	*check
	runner   verdict.Runner
	packages []pkg
	answer   verdict.Answer
	// hidden are the folders in which errors may have been missed.
	hidden map[string]bool
	// leftOut are the sources that the build does not take in.
	leftOut map[string]bool
}

func (c *check) run(ctx context.Context, r verdict.Runner) (verdict.Answer, error) {
	p := &progress{check: c, runner: r, hidden: map[string]bool{}, leftOut: map[string]bool{}}
	p.answer = verdict.Answer{Version: c.version, Columns: verdict.Bytes}
	err := p.judge(ctx)
	p.answer.Hides = len(p.hidden) > 0
	p.answer.Covers = p.coverage()
	return p.answer, err
}

func (p *progress) goCommand(ctx context.Context, args ...string) (verdict.Output, error) {
	return p.runner.Exec(ctx, verdict.Command{Program: p.program, Args: args, Dir: p.dir})
}

func (p *progress) judge(ctx context.Context) error {
	patterns := p.patterns()
	if len(patterns) == 0 {
		return nil
	}
	built, vetted, err := p.buildAndVet(ctx, patterns)
	if err != nil || built.ExitCode == 0 && vetted.ExitCode == 0 {
		return err
	}

	if p.outer != "" && strings.Contains(built.Stderr, notInWork) {
		// Where nothing can be mounted, the view lies at another path than the one that go.work lists.
		p.hidden[everything] = true
		p.answer.Gaps = []messages.Gap{outerWorkGap(p.outer, "make its folder the workspace's root")}
		return nil
	}
	listed, err := p.list(ctx, &p.packages, append([]string{"-json=ImportPath,Dir,ForTest,Imports,Deps,Error,DepsErrors"}, patterns...))
	if err != nil {
		return err
	} else if listed.ExitCode != 0 {
		return p.readRefusal(listed)
	}
	sound, isWhole := p.readLoadErrors()
	if !isWhole && len(sound) == 0 {
		return nil
	} else if !isWhole {
		built, vetted, err = p.buildAndVet(ctx, sound)
		if err != nil {
			return err
		}
	}
	return p.readFailures(ctx, built, vetted)
}

// patterns names the packages to check, and notes the files that they leave out. A suspect
// that this state lacks is no pattern.
func (p *progress) patterns() []string {
	folders := map[string]bool{}
	for _, file := range p.state.Files() {
		isWanted := p.suspects == nil || slices.Contains(p.suspects, folderOf(file))
		if path.Ext(file) != ".go" || !verdict.Within(p.dir, file) || !isWanted {
			continue
		}
		if p.takesIn(file) {
			folders["./"+strings.TrimPrefix(folderOf(file)+"/", p.dir+"/")] = true
		} else {
			p.leftOut[file] = true
		}
	}
	if p.suspects == nil && len(folders) > 0 {
		return []string{"./..."}
	}
	return slices.Sorted(maps.Keys(folders))
}

// passesOver reports whether the module's pattern ./... leaves a file out for its path.
func (m module) passesOver(file string) bool {
	inside := strings.TrimPrefix(file, m.dir+"/")
	return isPassedOver(inside) || source.Ignores(m.file, folderOf(inside))
}

// takesIn reports whether the build of the module has a file.
func (p *progress) takesIn(file string) bool {
	inside := strings.TrimPrefix(file, p.dir+"/")
	if p.passesOver(file) || strings.Contains("/"+path.Dir(folderOf(inside))+"/", "/vendor/") {
		return false
	}
	for dir := folderOf(file); dir != p.dir; dir = path.Dir(dir) {
		if p.state.Lists(path.Join(dir, "go.mod")) {
			return false
		}
	}
	matches, err := p.context.MatchFile(folderOf(file), path.Base(file))
	return matches || err != nil
}

func (p *progress) buildAndVet(ctx context.Context, patterns []string) (built, vetted verdict.Output, err error) {
	built, err = p.goCommand(ctx, append([]string{"build", "-buildvcs=false", "-o", os.DevNull}, patterns...)...)
	if err != nil || p.buildWillDo && built.ExitCode == 0 {
		return built, vetted, err
	}
	vetted, err = p.goCommand(ctx, slices.Concat([]string{"vet", "-buildvcs=false"}, p.vetFlags, patterns)...)
	return built, vetted, err
}

func (p *progress) list(ctx context.Context, into *[]pkg, args []string) (verdict.Output, error) {
	output, err := p.goCommand(ctx, append([]string{"list", "-buildvcs=false", "-e", "-test"}, args...)...)
	if err != nil || output.ExitCode != 0 {
		return output, err
	}
	for decoder := json.NewDecoder(strings.NewReader(output.Stdout)); ; {
		var next pkg
		if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
			return output, nil
		} else if err != nil {
			return output, verdict.Unreadable(output)
		}
		*into = append(*into, next)
	}
}

// readFailures takes the errors of the packages that load.
func (p *progress) readFailures(ctx context.Context, built, vetted verdict.Output) error {
	allLoad := p.answer.Problems == nil
	broken := map[string]bool{}
	cutByBuild, err := p.readFailure(built, broken)
	if err != nil {
		return err
	}
	fromBuild := len(p.answer.Problems)
	cutByVet, err := p.readFailure(vetted, broken)
	if err != nil {
		return err
	}
	p.hideDependents(broken)
	if cutShort := append(cutByBuild, cutByVet...); cutShort != nil {
		return p.compileAgain(ctx, cutShort, built, vetted)
	}
	p.answer.FirstStepOnly = allLoad && len(p.answer.Problems) == fromBuild
	return nil
}

// readFailure takes the errors of one command, and adds the packages that do not compile to
// broken. It returns those of which it has only the first errors.
func (p *progress) readFailure(output verdict.Output, broken map[string]bool) (cutShort []string, err error) {
	blocks := readBlocks(output.Stderr)
	if output.ExitCode != 0 && !slices.ContainsFunc(blocks, func(b block) bool { return b.problems != nil || b.unplaced != nil }) {
		return nil, verdict.Unreadable(output)
	}
	for _, b := range blocks {
		switch {
		case b.isCutShort && broken[b.name] && p.onlyRepeatsCompiler(b):
		case b.isCutShort:
			cutShort = append(cutShort, b.name)
		default:
			if err := p.addBlock(b, output); err != nil {
				return nil, err
			}
		}
		broken[b.name] = b.name != ""
	}
	return cutShort, nil
}

// onlyRepeatsCompiler reports whether vet's errors in a package that does not compile add
// nothing. The baseline is asked for those of the tests all the same, lest they pass for new.
func (p *progress) onlyRepeatsCompiler(vetted block) bool {
	isInTest := func(d messages.Diagnostic) bool { return strings.HasSuffix(d.Path, "_test.go") }
	return p.suspects == nil && !slices.ContainsFunc(vetted.problems, isInTest)
}

// compileAgain gets every error of some packages and of their tests.
func (p *progress) compileAgain(ctx context.Context, names []string, earlier ...verdict.Output) error {
	var patterns []string
	for _, name := range names {
		if found := p.find(name); found != nil && !slices.Contains(patterns, found.Dir) {
			patterns = append(patterns, found.Dir)
		}
	}
	var compiled []pkg
	if patterns != nil {
		args := append([]string{"-export", "-gcflags=-e", "-json=ImportPath,Error"}, patterns...)
		if _, err := p.list(ctx, &compiled, args); err != nil {
			return err
		}
	}
	answered := map[string]bool{}
	for _, c := range compiled {
		if c.Error == nil {
			continue
		}
		for _, b := range readBlocks(c.Error.Err) {
			answered[strings.TrimSuffix(b.name, "_test")] = true
			p.add(b.problems...)
		}
	}
	// The type checker may refuse what the compiler takes.
	for _, output := range earlier {
		for _, b := range readBlocks(output.Stderr) {
			if b.isCutShort && !answered[strings.TrimSuffix(b.name, "_test")] {
				p.add(b.problems...)
			}
		}
	}
	return nil
}

// addBlock puts what has no place, as the linker's errors, on a file of its package.
func (p *progress) addBlock(b block, output verdict.Output) error {
	p.add(b.problems...)
	if b.problems != nil || b.unplaced == nil {
		return nil
	}
	if strings.Contains(b.unplaced[0], onlyTests) {
		p.addAtImporters(b.name, b.unplaced[0])
		return nil
	}
	found := p.find(b.name)
	if found == nil || !slices.ContainsFunc(b.unplaced, isLinkError) {
		return verdict.Unreadable(output)
	}
	for _, text := range slices.DeleteFunc(b.unplaced, func(text string) bool { return !isLinkError(text) }) {
		p.addAt(p.firstFile(found.Dir), text)
	}
	return nil
}

func (p *progress) addAtImporters(name, message string) {
	for _, candidate := range p.packages {
		if slices.Contains(candidate.Imports, name) {
			p.addAt(p.firstFile(candidate.Dir), message)
		}
	}
}

func (p *progress) add(problems ...messages.Diagnostic) {
	for _, d := range problems {
		d.Path = verdict.PathFrom(p.dir, d.Path)
		p.answer.Problems = append(p.answer.Problems, d)
	}
}

func (p *progress) addAt(file, message string) {
	d := messages.Diagnostic{Path: file, Severity: messages.SeverityError, Message: message}
	p.answer.Problems = append(p.answer.Problems, d)
}

// find returns a package by the name that heads its errors, or nil.
func (p *progress) find(name string) *pkg {
	for i, candidate := range p.packages {
		if importPath, _, _ := strings.Cut(candidate.ImportPath, " "); importPath == name {
			return &p.packages[i]
		}
	}
	return nil
}

// firstFile is a source in a folder, which is absolute, or else the module's go.mod.
func (p *progress) firstFile(dir string) string {
	folder, _ := p.state.Workspace.Rel(dir)
	for _, file := range p.state.Files() {
		if path.Ext(file) == ".go" && folderOf(file) == folder && p.takesIn(file) {
			return file
		}
	}
	return path.Join(p.dir, "go.mod")
}

func (p *progress) hide(dir string) {
	if folder, inside := p.state.Workspace.Rel(dir); inside {
		p.hidden[folder] = true
	}
}

// hideDependents marks what does not compile, whose tests and analysis are skipped, and all
// that imports it.
func (p *progress) hideDependents(broken map[string]bool) {
	isBroken := func(name string) bool {
		importPath, _, _ := strings.Cut(name, " ")
		return broken[importPath]
	}
	for _, candidate := range p.packages {
		if isBroken(candidate.ImportPath) || slices.ContainsFunc(candidate.Deps, isBroken) {
			p.hide(candidate.Dir)
		}
	}
}

// coverage takes a file that Git ignores for a part of the build, unless its folder says otherwise.
func (p *progress) coverage() func(string) verdict.Coverage {
	m := p.module
	hidden, leftOut := p.hidden, p.leftOut
	return func(file string) verdict.Coverage {
		switch {
		case !verdict.Within(m.dir, file) || leftOut[file] || m.passesOver(file):
			return verdict.LeftOut
		case hidden[folderOf(file)] || hidden[everything]:
			return verdict.Hidden
		}
		return verdict.Judged
	}
}

// everything is the key in hidden for a module that did not load.
const everything = ""
