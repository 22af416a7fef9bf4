package checker

import (
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// This file reads why the go command would not load a module, or some of its packages. That is
// an error of the code's, unless a terminal would have downloaded what is missing.

var (
	// notDownloaded matches a module that go.mod requires, and the cache lacks.
	notDownloaded = lazy.Regexp(`module lookup disabled by GOPROXY=off|read-only file system|permission denied`)
	tooNew        = lazy.Regexp(`requires go >= \S+ \(running go`)
	// replaced matches the folder of a replacement that cannot be read.
	replaced = lazy.Regexp(`replacement directory (\S+) does not exist|replaced by (\S+)\): reading `)
	// moduleError matches the refusals that an edit of go.mod, go.work or go.sum can cure.
	moduleError = lazy.Regexp(`updates to go\.mod needed|inconsistent vendoring|missing go\.sum entry|go\.(mod|work)\b`)
)

// environmentGap reports whether a text is about the machine, and not about the code.
func (p *progress) environmentGap(text string) bool {
	gap := messages.Gap{Code: messages.GapUnresolved}
	folder := replaced.FindStringSubmatch(text)
	switch {
	case folder != nil && p.isOutside(folder[1]+folder[2]):
		gap.Text = "a replaced module lies outside the workspace: " + folder[1] + folder[2] + "\n" + text
		gap.Cure = "the operator can add its folder to read_paths"
	case tooNew.MatchString(text):
		gap.Code, gap.Text = messages.GapCheckerMissing, "the module needs a newer Go\n"+text
		gap.Cure = "run go build once, which downloads it, or install it"
	case notDownloaded.MatchString(text):
		gap.Text, gap.Cure = "some modules are not downloaded\n"+text, "run go mod download"
	default:
		return false
	}
	if !slices.ContainsFunc(p.answer.Gaps, func(other messages.Gap) bool { return other.Cure == gap.Cure }) {
		p.answer.Gaps = append(p.answer.Gaps, gap)
	}
	return true
}

func (p *progress) isOutside(folder string) bool {
	_, inside := p.state.Workspace.Rel(p.state.Abs(verdict.PathFrom(p.dir, folder)))
	return !inside
}

// readRefusal takes the output of a go command that loaded nothing.
func (p *progress) readRefusal(output verdict.Output) error {
	p.hidden[everything] = true
	text := strings.TrimSpace(output.Stderr)
	if p.environmentGap(text) {
		return nil
	}
	for _, b := range readBlocks(strings.ReplaceAll(text, "go: ", "")) {
		p.add(b.problems...)
	}
	switch {
	case p.answer.Problems != nil:
	case moduleError.MatchString(text):
		p.addAt(path.Join(p.dir, "go.mod"), strings.TrimPrefix(text, "go: "))
	default:
		return verdict.Unreadable(output)
	}
	return nil
}

// readLoadErrors returns the packages that load, and whether that is all of them.
func (p *progress) readLoadErrors() (sound []string, isWhole bool) {
	unloaded := map[string]bool{}
	seen := map[string]bool{}
	for _, candidate := range p.packages {
		problems := slices.Clone(candidate.DepsErrors)
		if candidate.Error != nil {
			problems = append(problems, *candidate.Error)
		}
		for _, e := range problems {
			unloaded[candidate.Dir] = true
			p.hide(candidate.Dir)
			// Each package that imports a broken one repeats its error.
			isOwn := e.Pos != "" || candidate.Error != nil && candidate.Error.Err == e.Err && candidate.ForTest == ""
			key := e.Pos + e.Err + strings.Join(e.ImportStack[max(0, len(e.ImportStack)-1):], "")
			if !seen[key] && (isOwn || p.isElsewhere(e)) {
				seen[key] = true
				p.addLoadError(candidate, e)
			}
		}
	}
	for _, candidate := range p.packages {
		if !unloaded[candidate.Dir] && !slices.Contains(sound, candidate.Dir) {
			sound = append(sound, candidate.Dir)
		}
	}
	return sound, len(unloaded) == 0
}

// isElsewhere reports whether an error with no place is one that no listed package has as its own.
func (p *progress) isElsewhere(e loadError) bool {
	hasIt := func(other pkg) bool { return other.ForTest == "" && other.Error != nil && other.Error.Err == e.Err }
	return !slices.ContainsFunc(p.packages, hasIt)
}

func (p *progress) addLoadError(in pkg, e loadError) {
	if p.environmentGap(e.Err) {
		return
	}
	if d, isPlaced := readPlace(e.Pos + ": " + e.Err); isPlaced && p.isOutside(d.Path) {
		// An import in a dependency fails because of what go.mod or go.sum says.
		p.addAt(path.Join(p.dir, "go.mod"), e.Err)
		return
	} else if isPlaced {
		p.add(d)
		return
	}
	message := e.Err
	if strings.Contains(message, "import cycle") {
		message += ": " + strings.Join(e.ImportStack, " imports ")
	}
	p.addAt(p.firstFile(in.Dir), message)
}
