package navigate

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tool/outline"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file finds the files that mention a name, without a server.

// ownFiles lists the workspace's files that are not ignored, secret or part of
// an installed package.
func ownFiles(ctx context.Context, w *workspace.Workspace, c *catalog.Catalog) ([]string, error) {
	files, err := tree.Files(ctx, w.Root, c.Limits.MaxWorkspaceEntries)
	var installed []string
	for _, file := range files {
		if dir, name := path.Split(file); dir != "" && (name == "pyvenv.cfg" || name == "modules.txt" && path.Base(dir) == "vendor") {
			installed = append(installed, dir)
		}
	}
	slices.Sort(files)
	return slices.DeleteFunc(files, func(file string) bool {
		return isInstalled(file) || slices.ContainsFunc(installed, func(dir string) bool { return strings.HasPrefix(file, dir) })
	}), err
}

// isInstalled reports whether a path of the workspace lies where packages are kept.
func isInstalled(file string) bool {
	return slices.ContainsFunc([]string{"/node_modules/", "/site-packages/", "/.venv/"}, func(name string) bool { return strings.Contains("/"+file, name) })
}

func inFolder(file, folder string) bool { return folder == "." || strings.HasPrefix(file, folder+"/") }

// mentions tells the texts that can declare what a query by name looks for.
func mentions(q messages.Query) func(text string) bool {
	name := lastWord(q.Symbol)
	if q.Action != messages.Search {
		return func(text string) bool { return position.FindWord(text, name) >= 0 }
	}
	name = strings.ToLower(name)
	return func(text string) bool { return strings.Contains(strings.ToLower(text), name) }
}

func lastWord(name string) string {
	if words := outline.Words(name); len(words) > 0 {
		return words[len(words)-1]
	}
	return name
}

// A Start is a server to put a query by name to, and a file to show it first.
type Start struct {
	Server *catalog.Server
	File   *workspace.File
}

// Starts finds the servers that have a file in a folder that mentions a query's
// symbol, so that no other is started. It also reports whether any server has a
// file there at all.
func Starts(ctx context.Context, w *workspace.Workspace, c *catalog.Catalog, folder string, q messages.Query) (starts []Start, handled bool, err error) {
	files, err := ownFiles(ctx, w, c)
	mentioned := mentions(q)
	var others []Start
	for _, file := range files {
		server := c.Navigator(file)
		has := func(s Start) bool { return s.Server == server }
		if server == nil || !inFolder(file, folder) || slices.ContainsFunc(starts, has) || ctx.Err() != nil {
			continue
		}
		f, unreadable := w.Load(file)
		if handled = true; unreadable != nil {
			continue
		}
		if mentioned(f.Text) {
			starts = append(starts, Start{server, f})
		} else if !slices.ContainsFunc(others, has) {
			others = append(others, Start{server, f})
		}
	}
	if starts == nil && q.Action == messages.Search {
		return others, handled, err // a server may take it for an abbreviation
	}
	return starts, handled, err
}

// A part is the files that a server is likely to load all or none of. Projects
// that share a folder mostly divide it by subfolder, or by an ending such as
// .test.ts.
type part struct{ project, folder, ending string }

// A survey is the files of one server that mention a name.
type survey struct {
	// files has one of each part, then a second of each, and so on, so that a
	// search that must stop early has been everywhere.
	files    []string
	projects map[string]bool
}

func (a *attempt) survey(folder string, mentioned func(file, text string) bool) (*survey, error) {
	files, err := ownFiles(a.ctx, a.Workspace, a.Catalog)
	if err != nil {
		return nil, err
	}
	s := &survey{projects: map[string]bool{}}
	for _, file := range files {
		if a.Config.IsProjectFile(file) {
			s.projects[path.Dir(file)] = true
		}
	}
	turn, seen := map[string]int{}, map[part]int{}
	for _, file := range files {
		if a.Catalog.Navigator(file) != a.Config || !inFolder(file, folder) {
			continue
		}
		if !a.server.HasTime() {
			a.note("there was no time to look through every file, so this may be incomplete")
			break
		}
		if f, err := a.Workspace.Load(file); err == nil && mentioned(file, f.Text) {
			p := s.partOf(file)
			s.files, turn[file] = append(s.files, file), seen[p]
			seen[p]++
		}
	}
	slices.SortStableFunc(s.files, func(a, b string) int { return turn[a] - turn[b] })
	return s, nil
}

func (s *survey) partOf(file string) (p part) {
	for p.project = path.Dir(file); !s.projects[p.project] && p.project != path.Dir(p.project); {
		p.project = path.Dir(p.project)
	}
	if folder, _, nested := strings.Cut(strings.TrimPrefix(file, p.project+"/"), "/"); nested {
		p.folder = folder
	}
	_, p.ending, _ = strings.Cut(path.Base(file), ".")
	return p
}

// maxVisits bounds the files that one query shows to a server to make sure of an
// answer. A server that needs an index compiles each file that it is shown.
func (a *attempt) maxVisits() int {
	if a.Config.Ready == config.ReadyIndexing {
		return 4
	}
	return 32
}

// noteUnchecked says that some files may hold more of the answer.
func (a *attempt) noteUnchecked(files []string, why string) {
	const shown = 3
	if len(files) == 0 {
		return
	}
	var names []string
	for _, file := range files[:min(len(files), shown)] {
		names = append(names, plain.Path(file))
	}
	if len(files) > shown {
		names = append(names, fmt.Sprintf("%d more", len(files)-shown))
	}
	a.note("this may be incomplete: the name is also in %s, %s", strings.Join(names, ", "), why)
}
