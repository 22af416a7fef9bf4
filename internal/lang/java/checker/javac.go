package checker

// This file runs javac directly, by way of Check.java.

import (
	"context"
	_ "embed"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/lang/java/environment"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

//go:embed Check.java
var driver string

// A compilation is javac's work on the sources of one build.
type compilation struct {
	*build
	layout
	command verdict.Command
	// changed are the session's files, among which are those of a package that is gone.
	changed    []string
	isBaseline bool
	// doubt says why only syntax can be judged, or is "".
	doubt string
	// knowsRelease says that javac is told the build's version of Java.
	knowsRelease bool
	// release is the newest that the build asks for, or 0.
	release int
}

// By default javac stops at 100 errors, and after the first phase that has one.
var javacOptions = []string{"-Xmaxerrs", "10000", "-XDshould-stop.ifError=FLOW", "-Xlint:-options"}

// oldestRelease is the oldest version of Java that every JDK in use compiles.
const oldestRelease = 8

func newCompilation(p verdict.Planning, kit *toolchain.Kit, java string, b *build) *compilation {
	c := &compilation{build: b, layout: layoutOf(b, p.Changed), changed: p.Changed, isBaseline: p.Suspects != nil}
	c.doubt = c.doubtFromFiles()
	options := slices.Clone(javacOptions)
	jars := filepath.SplitList(p.Checker.Env["CLASSPATH"])
	if b.tool == nil {
		jars = append(jars, looseJars(b)...)
	} else {
		repositories := environment.UseRepositories(kit)
		view := kit.Readable()
		view.Root = b.state.Abs(path.Dir(b.file))
		described := environment.NewJava(view, repositories)
		jars = append(jars, described.Jars...)
		if !described.HasExactVersions() {
			c.doubt = "its libraries are here in other versions"
		}
		c.release = described.Release
		c.knowsRelease = c.doubt == "" && described.Release != 0 && described.KnowsEveryRelease()
		if c.knowsRelease {
			options = append(options, releaseOptions(described)...)
		}
	}

	var entries []string
	if c.doubt != "" {
		entries = append(entries, "only-parse")
	}
	if p.Checker.RunWorkspaceCode {
		entries = append(entries, "run-processors")
	}
	for _, option := range options {
		entries = append(entries, "option="+option)
	}
	for _, jar := range jars {
		entries = append(entries, "jar="+b.relative(jar)) // a view of copies has another root
	}
	for _, group := range c.groups {
		entries = append(entries, "group")
		for _, file := range group {
			entries = append(entries, "file="+file)
		}
	}
	// The class path would otherwise be the workspace, whose classes could then pass for the JDK's.
	c.command = verdict.Command{Program: java, Dir: ".", Args: []string{
		"-cp", kit.StandInPath("."), kit.StandIn("Check.java", driver), kit.StandIn("plan", strings.Join(entries, "\x00")),
	}}
	return c
}

func releaseOptions(described *environment.Java) []string {
	release := strconv.Itoa(max(described.Release, oldestRelease))
	if described.Strict {
		return []string{"--release", release}
	}
	return []string{"-source", release}
}

// looseJars are those in folders called lib or libs. At the root they may be ignored files.
func looseJars(b *build) (jars []string) {
	isJar := func(file string) bool {
		return path.Ext(file) == ".jar" && slices.ContainsFunc(strings.Split(file, "/"), isLibraryFolder)
	}
	for _, file := range slices.Concat(b.contents, projects.Glob(b.state.Workspace.Root, "lib*/*.jar")) {
		if file = b.relative(file); isJar(file) && b.state.Exists(file) && !slices.Contains(jars, file) {
			jars = append(jars, file)
		}
	}
	return jars
}

func isLibraryFolder(name string) bool { return name == "lib" || name == "libs" }

func (c *compilation) run(ctx context.Context, r verdict.Runner) (verdict.Answer, error) {
	output, err := r.Exec(ctx, c.command)
	if err != nil {
		return verdict.Answer{}, err
	}
	found, err := c.read(output)
	answer := found.answer()
	answer.FirstStepOnly = true // no build tool need run on the baseline
	return answer, err
}

// A groupResult is what Check.java says of one group.
type groupResult struct {
	step
	// result is "compiled", "failed" or "syntax", or "" for a group that was only parsed.
	result    string
	hasWerror bool
}

func (c *compilation) read(output verdict.Output) (o outcome, err error) {
	var results []*groupResult
	var hasEnded, hasProcessors bool
	lines := newLineReader(c.state)
	for _, record := range strings.Split(output.Stdout, "\x1e") {
		fields := strings.Split(record, "\x1f")
		switch kind := fields[0]; {
		case kind == "version" && len(fields) == 2:
			o.version = fields[1]
		case kind == "processors":
			hasProcessors = true
		case kind == "end":
			hasEnded = true
		case kind == "group":
			results = append(results, &groupResult{})
		case kind == "result" && len(fields) == 2 && results != nil:
			results[len(results)-1].result = fields[1]
		case kind == "problem" && len(fields) == 7 && results != nil:
			c.takeProblem(results[len(results)-1], fields[1:], lines)
		}
	}
	// To an older JDK, even the syntax of sound code may be wrong.
	major, _ := strconv.Atoi(leadingDigits.FindString(o.version))
	if major != 0 && major < c.release {
		return outcome{}, fmt.Errorf("the build is for Java %d, and the JDK is %d; name a newer one in JAVA_HOME", c.release, major)
	}
	if output.ExitCode != 0 || !hasEnded || len(results) != len(c.groups) {
		output.Stdout = strings.NewReplacer("\x1e", "", "\x1f", " ").Replace(output.Stdout)
		return outcome{}, verdict.Unreadable(output)
	}

	for i, group := range results {
		if group.hasWerror {
			group.promoteWarnings()
		}
		group.sources = c.groups[i]
		if err := c.takeGroup(&o, group, c.doubt != "" || hasProcessors, lines); err != nil {
			return outcome{}, err
		}
	}
	switch {
	case c.tool != nil:
		o.gaps = nil // an estimate has its own
	case hasProcessors:
		o.gaps = []messages.Gap{verdict.WorkspaceCodeGap("an annotation processor of its libraries")}
	case c.doubt != "":
		o.gaps = []messages.Gap{onlySyntaxGap(c.doubt)}
	}
	return o, nil
}

var leadingDigits = lazy.Regexp(`^\d+`)

// takeProblem reads the kind, code, file, line, column and message of one.
func (c *compilation) takeProblem(group *groupResult, fields []string, lines lineReader) {
	kind, code := fields[0], fields[1]
	severity := messages.SeverityWarning
	switch {
	case code == "compiler.err.warnings.and.werror":
		group.hasWerror = true
		return
	case kind == "ERROR":
		severity = messages.SeverityError
	case !strings.HasSuffix(kind, "WARNING") || fields[2] == "":
		return
	}
	d := c.problem(severity, fields[2], fields[3], fields[5])
	d.Column = lines.column(d, fields[4])
	d.Code = codePrefix.ReplaceAllString(code, "")
	group.problems = append(group.problems, d)
}

var codePrefix = lazy.Regexp(`^compiler\.\w+\.`)

// takeGroup adds a group's step. Where its errors may come from what javac was not told, the step judges no file.
func (c *compilation) takeGroup(o *outcome, group *groupResult, onlyParses bool, lines lineReader) error {
	if group.result == "" {
		return nil
	}
	group.hasFailed = group.result != "compiled"
	isPlaced := func(d messages.Diagnostic) bool { return isError(d) && d.Path != "" }
	if group.hasFailed && !slices.ContainsFunc(group.problems, isPlaced) {
		return fmt.Errorf("it failed with no error in a source: %v", group.problems)
	}
	group.problems = slices.DeleteFunc(group.problems, func(d messages.Diagnostic) bool { return d.Path == "" })
	gap := c.doubtFromErrors(group.problems, lines)
	switch {
	case gap != nil && c.isBaseline:
		// Its errors can only excuse the same ones.
		o.steps = append(o.steps, &step{problems: group.problems})
	case gap != nil:
		o.gaps = []messages.Gap{*gap}
	case onlyParses:
		o.steps = append(o.steps, &step{problems: group.problems})
	default:
		o.steps = append(o.steps, &group.step)
	}
	return nil
}
