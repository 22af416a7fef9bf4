package checker

// This file reads analysis_options.yaml, for the files that it excludes and the plugins that it names.

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

const optionsName = "analysis_options.yaml"

type optionsFile struct {
	// Include is one URI, or a list.
	Include  yaml.Node
	Analyzer struct{ Exclude []string }
	// Plugins are not those below analyzer, whose findings dart analyze does not wait for.
	Plugins map[string]yaml.Node
}

// options are those of a folder, with what they include from the workspace.
type options struct {
	dir        string
	files      []string
	excludes   []*regexp.Regexp
	hasPlugins bool
}

// readOptions finds those inside the project, and the nearest that holds for its own folder.
func (p *project) readOptions() (list []options) {
	for _, file := range p.State.Named(optionsName) {
		if dir := path.Dir(file); dir != p.dir && verdict.Within(p.dir, dir) {
			list = append(list, p.optionsIn(dir))
		}
	}
	for dir := p.dir; ; dir = path.Dir(dir) {
		list = append(list, p.optionsIn(dir))
		if dir == "." || p.State.Exists(path.Join(dir, optionsName)) {
			return list
		}
	}
}

func (p *project) optionsIn(dir string) options {
	o := options{dir: dir, files: []string{path.Join(dir, optionsName)}}
	for i := 0; i < len(o.files); i++ {
		read := decode[optionsFile](p.State.Text(o.files[i]))
		o.hasPlugins = o.hasPlugins || len(read.Plugins) > 0
		for _, glob := range read.Analyzer.Exclude {
			if pattern, err := regexp.Compile("^" + globSyntax.Replace(path.Clean(glob)) + "(/|$)"); err == nil {
				o.excludes = append(o.excludes, pattern)
			}
		}
		for _, include := range append(read.Include.Content, &read.Include) {
			for _, file := range p.packages.filesOf(o.files[i], include.Value) {
				if include.Value != "" && !slices.Contains(o.files, file) {
					o.files = append(o.files, file)
				}
			}
		}
	}
	return o
}

// globSyntax makes a regular expression of one of Dart's globs. Unlike Git's, its ** may be part
// of a name, and the slash after it is never optional.
var globSyntax = strings.NewReplacer(
	"**", ".*", "*", "[^/]*", "?", "[^/]", "{", "(", ",", "|", "}", ")", "[!", "[^",
	".", `\.`, "+", `\+`, "$", `\$`, "(", `\(`, ")", `\)`,
)

// below is a path as seen from a folder that holds it.
func below(dir, file string) string { return strings.TrimPrefix(file, dir+"/") }

// coverage leaves out what the analyzer passes over: excluded files, and those with a dot before a name.
func coverage(dir string, all []options) func(string) verdict.Coverage {
	return func(file string) verdict.Coverage {
		excludes := func(o options) bool {
			matches := func(pattern *regexp.Regexp) bool { return pattern.MatchString(below(o.dir, file)) }
			return verdict.Within(o.dir, file) && slices.ContainsFunc(o.excludes, matches)
		}
		if !verdict.Within(dir, file) || strings.Contains("/"+below(dir, file), "/.") || slices.ContainsFunc(all, excludes) {
			return verdict.LeftOut
		}
		return verdict.Judged
	}
}

func (p *project) pluginGaps() []messages.Gap {
	i := slices.IndexFunc(p.options, func(o options) bool { return o.hasPlugins })
	if i < 0 {
		return nil
	}
	return []messages.Gap{{
		Code: messages.GapNotJudged,
		Text: "the plugins of " + p.options[i].files[0] + " did not run, since the analyzer downloads what they need",
		Cure: "run `dart analyze` yourself for their findings",
	}}
}
