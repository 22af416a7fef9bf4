package checker

// This file reads what Cargo says only in prose: why it would not build.

import (
	"cmp"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/messages"
)

var (
	// notDownloaded matches a dependency that would have to be fetched, unless inFolder matches too.
	notDownloaded = lazy.Regexp("(?:no matching package named|no matching package found\\s+searched package name:|" +
		"failed to download|failed to select a version for the requirement|(?s:failed to get `([\\w-]+)`.*offline))(?: `([\\w-]+))?")
	inFolder   = lazy.Regexp(`location searched: (/|\w:\\)`)
	unreadPath = lazy.Regexp("failed to read `(.*)[/\\\\]Cargo.toml`")

	// badManifest matches an error that a change to a manifest or a lock file can fix.
	badManifest = lazy.Regexp(`--> .*Cargo\.toml:|failed to (load|parse) (manifest|lock file)|believes it's in a workspace|` +
		`failed to select a version|no matching package|cyclic package dependency|two packages named|multiple workspace roots|` +
		`failed to load source for dependency`)
	position     = lazy.Regexp(`--> (.*Cargo\.toml):(\d+):(\d+)`)
	manifestPath = lazy.Regexp("failed to parse manifest at `(.*)`|workspace member `(.*)`|required by package `.* \\((.*)\\)`")

	// scriptFailure has the crate's name, and its folder unless it was downloaded.
	scriptFailure = lazy.Regexp("^failed to run custom build command for `([\\w-]+) v[^ `]+(?: \\((.*)\\))?`")
	scriptMessage = lazy.Regexp(`panicked at .*:\d+:\d+:\n\s*(.*)|cargo::error=(.*)`)
	// compilerFailure follows a target's own errors. Without a count of those, the compiler died.
	compilerFailure = lazy.Regexp(`^could not compile .* due to`)
	killed          = lazy.Regexp(`process didn't exit successfully: .*\(signal: `)

	// decoration matches the lines of an error that do not say what is wrong.
	decoration = lazy.Regexp(`^(Caused by:|-->|\d* *\||note:|help:|referenced by workspace|failed to (load|parse) manifest|$)`)
)

// explain turns Cargo's standard error into problems and gaps, and reports whether those account for all of it.
func (b *build) explain(stderr string) bool {
	failures := strings.Split("\n"+stderr, "\nerror: ")[1:]
	if !b.finished {
		return len(failures) > 0 && b.explainRefusal(strings.Join(failures, "\n"))
	}
	for _, text := range failures {
		script := scriptFailure.FindStringSubmatch(text)
		switch {
		case script != nil:
			b.addScriptFailure(script[1], script[2], text)
		case strings.HasPrefix(text, "could not compile") && (!compilerFailure.MatchString(text) || killed.MatchString(text)):
			return false
		case len(b.failed) == 0 && b.explainRefusal(text):
			return true
		}
	}
	return len(b.failed) > 0
}

func (b *build) addScriptFailure(name, dir, text string) {
	// The rest of its output has process ids and hashes, which differ between runs.
	message := "the build script of " + name + " failed"
	if match := scriptMessage.FindStringSubmatch(text); match != nil {
		message += ": " + cmp.Or(match[1:]...)
	}
	crate, _ := b.relative(dir)
	b.failed[crate] = true
	if script := b.scripts[crate]; script != "" {
		b.add(messages.Diagnostic{Path: script, Range: firstLine, Severity: messages.SeverityError, Message: message})
		return
	}
	b.addGap(message, "it runs with no network: run `cargo check` once in a terminal, or have the operator add what it reads to read_paths")
}

// explainRefusal deals with a run that built nothing.
func (b *build) explainRefusal(text string) bool {
	if match := notDownloaded.FindStringSubmatch(text); match != nil && !inFolder.MatchString(text) {
		name := cmp.Or(match[1], match[2], "a dependency")
		b.addGap(name+" is not on this machine, in the version that is asked for", "check its name, and run `cargo fetch`")
		return true
	}
	if match := unreadPath.FindStringSubmatch(text); match != nil {
		_, inside := b.relative(match[1])
		if _, err := os.Stat(match[1]); err == nil && !inside {
			b.addGap("the dependency in "+match[1]+" lies outside the workspace", "the operator can add it to read_paths")
			return true
		}
	}
	if !badManifest.MatchString(text) {
		return false
	}
	d := messages.Diagnostic{Severity: messages.SeverityError, Message: gist(text)}
	d.Path, d.Range = b.placeInManifest(text)
	b.add(d)
	return true
}

func (b *build) placeInManifest(text string) (file string, at messages.Range) {
	if match := position.FindStringSubmatch(text); match != nil {
		if file, inside := b.relative(match[1]); inside {
			at.Line, _ = strconv.Atoi(match[2])
			at.Column, _ = strconv.Atoi(match[3])
			return file, at
		}
	}
	// The last crate that is named is the innermost cause.
	crate := b.root
	for _, match := range manifestPath.FindAllStringSubmatch(text, -1) {
		named, _ := b.relative(strings.TrimSuffix(cmp.Or(match[1:]...), manifestName))
		if _, found := b.manifests[named]; found {
			crate = named
		}
	}
	return path.Join(crate, manifestName), firstLine
}

// gist puts an error's chain of causes on one line.
func gist(text string) string {
	var causes []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if !decoration.MatchString(line) {
			causes = append(causes, line)
		}
	}
	return cmp.Or(strings.Join(causes, ": "), strings.TrimSpace(text))
}
