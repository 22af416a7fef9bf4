package checker

// This file runs Maven, and reads its log.

import (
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

var maven = &tool{name: "maven", title: "Maven", command: "mvn test-compile", use: useMaven, read: readMaven}

var mavenArgs = []string{
	"--offline", "--batch-mode", "--show-version", "--fail-at-end", "--threads=1",
	// The repository cannot be written, so it takes no locks.
	"-Daether.syncContext.named.factory=noop",
	// Maven refuses what came from a mirror that its settings do not name. It does not see the user's, which hold passwords.
	"-Daether.enhancedLocalRepository.trackingFilename=untracked",
}

func useMaven(p verdict.Planning, kit *toolchain.Kit, b *build) (program string, args []string, err error) {
	w := wrapper{program: "mvn", settings: ".mvn/wrapper/maven-wrapper.properties", home: environment.MavenHome(kit)}
	program, err = w.use(p, kit, b)
	if err != nil {
		return "", nil, err
	}
	// Of its installation, all but the settings. A distribution keeps some parts in /etc, behind links.
	if home := toolchain.OwnFolder(program); home != "" {
		for _, part := range []string{"bin", "boot", "lib", "bin/m2.conf", "conf/logging"} {
			kit.Read(projects.Real(filepath.Join(home, part)))
		}
	}
	kit.Setenv("MAVEN_SKIP_RC", "true")
	// Only at this level does the compiler's plugin say which sources it takes.
	kit.Setenv("MAVEN_OPTS", "-Dorg.slf4j.simpleLogger.log.org.apache.maven.plugin.compiler=debug")
	args = append(slices.Clone(mavenArgs),
		"--global-settings", kit.StandIn("settings.xml", "<settings/>\n"),
		"--global-toolchains", kit.StandIn("toolchains.xml", "<toolchains/>\n"))
	if repository := environment.MavenRepository(kit); toolchain.Exists(repository) {
		args = append(args, "-Dmaven.repo.local="+repository)
	}
	return program, append(args, "test-compile"), nil
}

var (
	// Some builds of Maven print these even in batch mode.
	colour       = lazy.Regexp("\x1b\\[[0-9;]*m")
	mavenVersion = lazy.Regexp(`^(?:Apache Maven )?(\d+\.\d+\.\S+)(?: \(.*)?$`)
	logLine      = lazy.Regexp(`^\[(DEBUG|INFO|WARNING|WARN|ERROR|FATAL)\] ?(.*)`)
	mavenProblem = lazy.Regexp(`^(.+?\.java):\[(\d+)(?:,(-?\d+))?\] (?:error: )?(.*)`)
	classFolder  = lazy.Regexp(`^-d (.*?)(?: -|$)`)
	// helpLink ends each entry in the list of failures.
	helpLink   = lazy.Regexp(` ?-> \[Help \d+\]$`)
	faultyPom  = lazy.Regexp(`^  The project .*?\((.*)\) has \d+ errors?$`)
	placeInPom = lazy.Regexp(` @ line (\d+), column (\d+)$`)
)

// A mavenLog is the state of a reading.
type mavenLog struct {
	*build
	outcome
	lines lineReader
	// current is the compiler's last step, or nil.
	current *step
	// expects says what the next line may go on with.
	expects mavenPart
	// pom is the file whose faults are being listed.
	pom string
	// failures have the first line of each entry in the list at the log's end.
	failures []string
}

type mavenPart int

const (
	anyPart mavenPart = iota
	sourceRoots
	problemDetails
	// failureDetails repeat the compiler's errors.
	failureDetails
)

func readMaven(b *build, output verdict.Output) outcome {
	log := &mavenLog{build: b, lines: newLineReader(b.state)}
	output.Stdout = colour.ReplaceAllString(output.Stdout, "")
	for line := range strings.Lines(output.Stdout) {
		log.take(strings.TrimRight(line, " \n"))
	}
	log.weighFailures()
	log.explain(b.tool, output)
	return log.outcome
}

func (l *mavenLog) take(line string) {
	parts := logLine.FindStringSubmatch(line)
	if parts == nil {
		l.takeUnlabelled(line)
		return
	}
	level, text := parts[1], parts[2]
	expected := l.expects
	l.expects = anyPart
	switch {
	case expected == failureDetails:
		l.awaitEndOfFailure(text)
	case level == "DEBUG":
		l.takeDebug(text, expected)
	case level == "INFO":
	case strings.HasPrefix(text, "Failed to execute goal"):
		l.failures = append(l.failures, helpLink.ReplaceAllString(text, ""))
		l.current = nil
		l.awaitEndOfFailure(text)
	case faultyPom.MatchString(text):
		l.pom = faultyPom.FindStringSubmatch(text)[1]
	case l.pom != "" && strings.HasPrefix(text, "    "):
		l.takeFaultOfPom(strings.TrimSpace(helpLink.ReplaceAllString(text, "")))
	case helpLink.MatchString(text) && !strings.HasPrefix(text, "The build could not read"):
		l.failures = append(l.failures, helpLink.ReplaceAllString(text, ""))
	case l.current != nil:
		l.takeCompilers(level, text)
	}
}

func (l *mavenLog) awaitEndOfFailure(text string) {
	if !helpLink.MatchString(text) {
		l.expects = failureDetails
	}
}

func (l *mavenLog) takeUnlabelled(line string) {
	if l.expects == problemDetails {
		addDetail(&l.current.problems[len(l.current.problems)-1], line)
	} else if match := mavenVersion.FindStringSubmatch(line); match != nil && l.version == "" {
		l.version = match[1]
	}
}

func (l *mavenLog) takeDebug(text string, expected mavenPart) {
	switch {
	case text == "Source roots:":
		l.current = &step{}
		l.steps = append(l.steps, l.current)
		l.expects = sourceRoots
	case expected == sourceRoots && strings.HasPrefix(text, " "):
		l.current.sources = append(l.current.sources, l.relative(text[1:]))
		l.expects = sourceRoots
	case classFolder.MatchString(text):
		dir := l.relative(classFolder.FindStringSubmatch(text)[1])
		if !l.writes(dir) && !filepath.IsAbs(dir) && l.state.Exists(dir) && l.gaps == nil {
			l.gaps = []messages.Gap{{
				Code: messages.GapCheckerFailed, Text: "classes of an earlier build in " + dir + " may hide errors", Cure: "run `mvn clean`",
			}}
		}
	}
}

// takeCompilers reads a warning or an error that follows the start of a step.
func (l *mavenLog) takeCompilers(level, text string) {
	s := l.current
	problem := mavenProblem.FindStringSubmatch(text)
	switch {
	case strings.HasPrefix(text, "COMPILATION ERROR"):
		s.hasFailed = true
	case strings.HasSuffix(text, warningsAreErrors):
		s.promoteWarnings()
	case problem != nil:
		severity := messages.SeverityWarning
		if level == "ERROR" && s.hasFailed {
			severity = messages.SeverityError
		}
		d := l.problem(severity, problem[1], problem[2], problem[4])
		d.Column = l.lines.column(d, problem[3])
		s.problems = append(s.problems, d)
		l.expects = problemDetails
	}
}

func (l *mavenLog) takeFaultOfPom(text string) {
	// A parent that is not there makes sound lines look wrong.
	if notDownloaded.MatchString(text) || l.failures != nil {
		l.failures = append(l.failures, text)
		l.steps = nil
		return
	}
	d := messages.Diagnostic{Severity: messages.SeverityError, Path: l.relative(l.pom), Message: placeInPom.ReplaceAllString(text, "")}
	if place := placeInPom.FindStringSubmatch(text); place != nil {
		d.Line, _ = strconv.Atoi(place[1])
		d.Column, _ = strconv.Atoi(place[2])
	}
	l.steps = append(l.steps, &step{problems: []messages.Diagnostic{d}, hasFailed: true})
}

// weighFailures gives a gap to each failure that no step's errors explain.
func (l *mavenLog) weighFailures() {
	hasNoError := func(s *step) bool { return !slices.ContainsFunc(s.problems, isError) }
	explained := len(slices.DeleteFunc(slices.Clone(l.steps), hasNoError))
	for _, text := range l.failures {
		if strings.Contains(text, "Compilation failure") && explained > 0 {
			explained--
			continue
		}
		l.addFailure(l.tool, text)
		if strings.Contains(text, "maven-compiler-plugin") {
			// The compiler itself broke down, in a step that may look sound.
			l.steps = slices.DeleteFunc(l.steps, hasNoError)
		}
	}
}
