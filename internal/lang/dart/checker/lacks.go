package checker

// This file turns packages that are declared, and that the analyzer cannot read, into gaps.
//
// Without a package, most errors in the files that use it say nothing of the code. So those are
// dropped, and there is a gap if any such file can see the change.

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

var (
	// unresolved has the name of a package, or none for the library that comes with Flutter.
	unresolved = lazy.Regexp(`^(?:uri_does_not_exist|uri_has_not_been_generated|include_file_not_found): .*?'(?:package:(\w+)/|dart:ui)`)
	// standsAlone matches the codes that no missing package can cause: those of syntax, and of other imports.
	standsAlone = lazy.Regexp(`^(?:expected_|unexpected_|unterminated_|illegal_character|uri_does_not_exist|uri_has_not_been_generated|` +
		`missing_(?:identifier|const_final_var_or_type|function_body|function_parameters|statement))`)
	missingFolder = lazy.Regexp(`^path_(?:pubspec_)?does_not_exist: .*?'(.+?)' doesn't`)
	directive     = lazy.Regexp(`(?m)^\s*(import|export|part of|part)\s*r?['"]([^'"\n]+)['"]`)
)

// A lack is the packages that have one cure, and the files that name them.
type lack struct{ names, files []string }

func (p *project) excuse(problems []messages.Diagnostic) (kept []messages.Diagnostic, gaps []messages.Gap) {
	lacks := map[string]lack{}
	resolutions := map[string]resolution{}
	for _, d := range problems {
		match := unresolved.FindStringSubmatch(d.Code + ": " + d.Message)
		if match == nil {
			if !p.missesHiddenFolder(d) {
				kept = append(kept, d)
			}
			continue
		}
		name, dir := cmp.Or(match[1], "flutter"), p.packages.around(d.Path)
		if _, isRead := resolutions[dir]; !isRead {
			resolutions[dir] = resolutionFor(p.State.Abs(dir))
		}
		if cure := p.cure(p.packages[dir], resolutions[dir], name); cure != "" {
			lacks[cure] = lack{append(lacks[cure].names, name), append(lacks[cure].files, d.Path)}
		} else {
			kept = append(kept, d)
		}
	}
	if len(lacks) == 0 {
		return kept, nil
	}

	users := p.users(problems)
	seeChange := verdict.Closure(users, p.Changed)
	for _, cure := range slices.Sorted(maps.Keys(lacks)) {
		affected := verdict.Closure(users, lacks[cure].files)
		kept = slices.DeleteFunc(kept, func(d messages.Diagnostic) bool {
			return affected[d.Path] && isSource(d.Path) && !standsAlone.MatchString(d.Code)
		})
		if p.concernsChange(affected, seeChange) {
			gaps = append(gaps, messages.Gap{Code: messages.GapUnresolved, Text: "it cannot resolve " + someOf(lacks[cure].names), Cure: cure})
		}
	}
	return kept, gaps
}

// missesHiddenFolder reports whether a problem is about a dependency by path that only the sandbox hides.
func (p *project) missesHiddenFolder(d messages.Diagnostic) bool {
	match := missingFolder.FindStringSubmatch(d.Code + ": " + d.Message)
	if match == nil {
		return false
	}
	dir := projects.From(p.State.Abs(path.Dir(d.Path)), match[1])
	return projects.Has(dir, manifestName) && p.readable.Hidden(dir) != ""
}

// cure is "" if the import itself is wrong: nothing declares the package, or that has no such file.
func (p *project) cure(m manifest, r resolution, name string) string {
	dir := r.folderOf(name)
	_, isDeclared := m.declared()[name]
	switch {
	case r.file != "" && p.readable.Hidden(r.file) != "":
		return verdict.ReadPathsCure(filepath.Dir(filepath.Dir(r.file)))
	case dir == "" && !isDeclared && name != m.Name:
		return ""
	case !toolchain.Exists(dir) && m.usesFlutter():
		return "install Flutter, put its bin folder on PATH, and run `flutter pub get`"
	case !toolchain.Exists(dir):
		return "run `dart pub get`"
	case p.readable.Hidden(dir) == "":
		return ""
	case m.declared()[name].sdk == "flutter":
		return "put the bin folder of the project's Flutter on PATH"
	}
	return verdict.ReadPathsCure(dir)
}

// concernsChange reports whether any of some files can see what the session has changed. Settings
// concern all of their folder, be it they that have changed or they that lack a package.
func (p *project) concernsChange(affected, seeChange map[string]bool) bool {
	for file := range affected {
		sharesFolder := func(changed string) bool {
			if !isSource(file) {
				return verdict.Within(path.Dir(file), changed)
			}
			return path.Ext(changed) == ".yaml" && verdict.Within(path.Dir(changed), file)
		}
		if seeChange[file] || slices.ContainsFunc(p.Changed, sharesFolder) {
			return true
		}
	}
	return false
}

// users has, for each file, those that see its names. It reads the files of the problems too, which may be ignored ones.
func (p *project) users(problems []messages.Diagnostic) map[string][]string {
	files := slices.Clone(p.State.Files())
	for _, d := range problems {
		files = append(files, d.Path)
	}
	slices.Sort(files)
	u := map[string][]string{}
	for _, file := range slices.Compact(files) {
		if !isSource(file) {
			continue
		}
		for _, match := range directive.FindAllStringSubmatch(p.State.Text(file), -1) {
			for _, target := range p.packages.filesOf(file, match[2]) {
				u[target] = append(u[target], file)
				if match[1] == "part" {
					u[file] = append(u[file], target)
				}
			}
		}
	}
	return u
}

func someOf(names []string) string {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	const shown = 3
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
