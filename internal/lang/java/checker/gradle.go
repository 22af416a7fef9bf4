package checker

// This file runs Gradle, and reads what it prints.
//
// Gradle locks its caches by way of a socket, which the sandbox refuses. There it is not started, and
// the build is estimated. Only in a host's own sandbox does it take a run to find that out.

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/lang/java/environment"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

var gradle = &tool{name: "gradle", title: "Gradle", command: "gradle testClasses", needsSocket: true, use: useGradle, read: readGradle}

//go:embed steps.gradle
var stepsScript string

var gradleArgs = []string{
	"--offline", "--continue", "--quiet", "--console=plain", "--no-parallel", "--no-build-cache",
	"-Dorg.gradle.configuration-cache=false", "-Dorg.gradle.vfs.watch=false",
	// A daemon would leave the process group, and with it the limit on memory.
	"--no-daemon", "-Pkotlin.compiler.execution.strategy=in-process",
}

func useGradle(p verdict.Planning, kit *toolchain.Kit, b *build) (program string, args []string, err error) {
	home := environment.GradleHome(kit)
	program, err = wrapper{program: "gradle", settings: "gradle/wrapper/gradle-wrapper.properties", home: home}.use(p, kit, b)
	if err != nil {
		return "", nil, err
	}
	// Its script allows only enough for a daemon's client.
	heapMB := p.MemoryLimitMB * environment.Heap.Percent / 100
	heap := fmt.Sprintf("-Xms64m -Xmx%dm", heapMB)
	kit.Setenv("JAVA_OPTS", heap)
	// Unless the build is to have just the options that the first JVM has, Gradle starts a daemon for the one build.
	options := strings.Join([]string{fmt.Sprintf(environment.Heap.Format, heapMB), environment.JDKOptions(kit), heap}, " ")
	// The user's folder has credentials and scripts, so Gradle gets one of its own, and only reads their downloads.
	if modules := filepath.Join(home, "caches", "modules-2"); home != "" && toolchain.Exists(modules) {
		kit.Read(modules)
		kit.Setenv("GRADLE_RO_DEP_CACHE", filepath.Dir(modules))
	}
	args = append(slices.Clone(gradleArgs), "-Dorg.gradle.jvmargs="+options,
		"--gradle-user-home", filepath.Join(kit.Scratch(), ".gradle"), "--init-script", kit.StandIn("steps.gradle", stepsScript))
	if repository := environment.MavenRepository(kit); repository != "" {
		args = append(args, "-Dmaven.repo.local="+repository)
	}
	return program, append(args, "testClasses"), nil
}

var (
	// A heading is followed by the source's line, a caret, and indented details.
	javacHeading = lazy.Regexp(`^(\S.*?\.java):(\d+): (error|warning): (.*)`)
	caret        = lazy.Regexp(`^\s*\^$`)
	// gradleFailure has the script and the line if those are given, and the reason.
	gradleFailure = lazy.Regexp(`(?s)(?:\* Where:\n[^\n']*'([^\n]*)' line: (\d+)\n\n)?\* What went wrong:\n(.*?)\n\n\* Try:`)
	failedTask    = lazy.Regexp(`^Execution failed for task '(.*?)'.*\n> Compilation failed`)
	faultyScript  = lazy.Regexp(`^(?:Could not compile (?:build file|settings file|script)|Script compilation error)`)
	noSocket      = lazy.Regexp(`FileLockContentionHandler|usable wildcard IP|SocketException`)
)

func readGradle(b *build, output verdict.Output) (o outcome) {
	tasks := map[string]*step{}
	for line := range strings.Lines(output.Stdout) {
		o.takeEvent(b, tasks, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	compilers, failures, _ := strings.Cut("\n"+output.Stderr, "\nFAILURE: ")
	o.takeProblems(b, compilers)
	for _, failure := range gradleFailure.FindAllStringSubmatch(failures, -1) {
		o.takeFailure(b, tasks, failure[1], failure[2], failure[3])
	}
	o.steps = slices.DeleteFunc(o.steps, func(s *step) bool { return s.hasFailed && !slices.ContainsFunc(s.problems, isError) })
	o.explain(b.tool, output)
	return o
}

// takeEvent reads a line of steps.gradle. A step has failed until it says that it is done.
func (o *outcome) takeEvent(b *build, tasks map[string]*step, fields []string) {
	if len(fields) != 4 || fields[0] != "lspfleet" {
		return
	}
	event, task, value := fields[1], fields[2], fields[3]
	switch {
	case event == "version":
		o.version = value
	case event == "start":
		tasks[task] = &step{hasFailed: true}
		o.steps = append(o.steps, tasks[task])
	case tasks[task] == nil:
	case event == "source":
		tasks[task].sources = append(tasks[task].sources, b.relative(value))
	case event == "done":
		tasks[task].hasFailed = false
	}
}

// takeProblems gives each of javac's problems to a step that has its file, and one in generated code to a step that failed.
func (o *outcome) takeProblems(b *build, text string) {
	lines := strings.Split(text, "\n")
	var last *step
	var strict []*step
	for i, line := range lines {
		if line == "error: "+warningsAreErrors && last != nil {
			strict = append(strict, last)
		}
		heading := javacHeading.FindStringSubmatch(line)
		if heading == nil {
			continue
		}
		d := b.problem(messages.SeverityWarning, heading[1], heading[2], heading[4])
		if rest := lines[i+1:]; len(rest) >= 2 && caret.MatchString(rest[1]) {
			d.Column = len(rest[1])
			for j := 2; j < len(rest) && strings.HasPrefix(rest[j], " "); j++ {
				addDetail(&d, rest[j])
			}
		}
		last = o.stepFor(d.Path)
		if last == nil {
			continue
		}
		if heading[3] == "error" && last.hasFailed {
			d.Severity = messages.SeverityError
		}
		last.problems = append(last.problems, d)
	}
	for _, s := range strict {
		s.promoteWarnings()
	}
}

func (o *outcome) stepFor(file string) *step {
	for _, suits := range []func(*step) bool{
		func(s *step) bool { return s.hasFailed && slices.Contains(s.sources, file) },
		func(s *step) bool { return slices.Contains(s.sources, file) },
		func(s *step) bool { return s.hasFailed },
	} {
		if i := slices.IndexFunc(o.steps, suits); i >= 0 {
			return o.steps[i]
		}
	}
	return nil
}

func (o *outcome) takeFailure(b *build, tasks map[string]*step, script, line, reason string) {
	var failed *step
	if match := failedTask.FindStringSubmatch(reason); match != nil {
		failed = tasks[match[1]]
	}
	switch {
	case failed != nil && slices.ContainsFunc(failed.problems, isError):
	case script != "" && faultyScript.MatchString(reason):
		d := b.problem(messages.SeverityError, script, line, reason)
		d.Source = ""
		o.steps = append(o.steps, &step{problems: []messages.Diagnostic{d}, hasFailed: true})
	case o.version == "" && noSocket.MatchString(reason):
		o.gaps = []messages.Gap{socketGap(b.tool)}
	default:
		o.addFailure(b.tool, reason)
	}
}
