package cargo

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/messages"
)

// This file reads what Cargo says only in prose: why it would not build. Whatever
// is not recognised here still leaves its crates unchecked, with Cargo's words.

var (
	// missing matches a dependency that would have to be downloaded, unless local
	// matches too: then it was looked for in a folder.
	missing = regexp.MustCompile("(?:no matching package named|no matching package found\\s+searched package name:|failed to download|" +
		"failed to select a version for the requirement|(?s:failed to get `([\\w-]+)`.*offline))(?: `([\\w-]+))?")
	local = regexp.MustCompile(`location searched: /`)

	// badManifest matches an error that a change to a manifest can mend.
	badManifest = regexp.MustCompile(`--> .*Cargo\.toml:|failed to (load|parse) manifest|believes it's in a workspace|` +
		`failed to select a version|no matching package|cyclic package dependency|two packages named|multiple workspace roots`)
	// position and manifestPath find the manifest, relative to where Cargo ran or absolute.
	position     = regexp.MustCompile(`--> (.*Cargo\.toml):(\d+):(\d+)`)
	manifestPath = regexp.MustCompile("failed to parse manifest at `(.*)`|workspace member `(.*)`|required by package `.* \\((/.*)\\)`")

	// scriptFailure has the package's name and version, and all that follows up to the next error.
	scriptFailure = regexp.MustCompile("^failed to run custom build command for `([\\w-]+) v([^ `]+)")
	panicMessage  = regexp.MustCompile(`panicked at .*:\d+:\d+:\n\s*(.*)`)

	// decoration matches the lines of an error that do not say what is wrong.
	decoration = regexp.MustCompile(`^(Caused by:|-->|\d* *\||note:|help:|referenced by workspace|failed to (load|parse) manifest|$)`)
)

// errorsIn splits Cargo's standard error into its errors.
func errorsIn(complaint string) []string { return strings.Split("\n"+complaint, "\nerror: ")[1:] }

// explainRefusal deals with a run in dir that built nothing, and says why it did not.
func (c *check) explainRefusal(dir, complaint string) string {
	text := append(errorsIn(complaint), complaint)[0]
	if match := missing.FindStringSubmatch(text); match != nil && !local.MatchString(text) {
		name := cmp.Or(match[1], match[2], "a dependency")
		if !slices.Contains(c.result.Unresolved, name) {
			c.result.Unresolved = append(c.result.Unresolved, name)
		}
		return name + " is not on this machine, in the version that is asked for; check its name, and run cargo fetch"
	}
	if !badManifest.MatchString(text) {
		return "cargo failed: " + c.tidy(gist(text))
	}
	d := messages.Diagnostic{Severity: messages.SeverityError, Source: "cargo", Message: gist(text), Path: path.Join(dir, manifestName), Range: firstLine}
	if match := position.FindStringSubmatch(text); match != nil {
		file := match[1]
		if !filepath.IsAbs(file) {
			file = c.Workspace.Abs(path.Join(dir, file))
		}
		if file, inside := c.relative(file); inside {
			d.Path = file
			d.Line, _ = strconv.Atoi(match[2])
			d.Column, _ = strconv.Atoi(match[3])
			d.EndLine, d.EndColumn = d.Line, d.Column
		}
	} else {
		// The last one named is the innermost cause.
		for _, match := range manifestPath.FindAllStringSubmatch(text, -1) {
			if named, inside := c.relative(strings.TrimSuffix(cmp.Or(match[1:]...), manifestName)); inside && c.exists(path.Join(named, manifestName)) {
				d.Path = path.Join(named, manifestName)
			}
		}
	}
	c.add(d)
	return c.tidy(d.Path + " has an error, so cargo check did not start: " + d.Message)
}

// gist puts an error's chain of causes on one line.
func gist(text string) string {
	var causes []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); !decoration.MatchString(line) {
			causes = append(causes, line)
		}
	}
	return cmp.Or(strings.Join(causes, ": "), strings.TrimSpace(text))
}

// addBuildScriptFailures makes a problem of each build script of the workspace that
// failed. It describes the first that did, be it a dependency's, or returns "".
func (b *build) addBuildScriptFailures(complaint string) (first string) {
	for _, text := range errorsIn(complaint) {
		failure := scriptFailure.FindStringSubmatch(text)
		if failure == nil {
			continue
		}
		// The rest of its output has process ids and hashes, which differ between runs.
		message := "the build script of " + failure[1] + " failed"
		if match := panicMessage.FindStringSubmatch(text); match != nil {
			message += ": " + match[1]
		}
		first = cmp.Or(first, b.tidy(message)+"; it runs with no network, and cannot change the workspace")
		for _, m := range b.Packages {
			i := slices.IndexFunc(m.Targets, target.isBuildScript)
			if i < 0 || m.Name != failure[1] || m.Version != failure[2] {
				continue
			}
			if script, inside := b.relative(m.Targets[i].Source); inside {
				b.add(messages.Diagnostic{Path: script, Range: firstLine, Severity: messages.SeverityError, Source: "cargo", Message: message})
			}
		}
	}
	return first
}
