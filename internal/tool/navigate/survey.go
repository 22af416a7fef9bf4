package navigate

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file finds the files that mention a name, without a server.

// ownFiles lists the workspace's files that are not ignored, secret or part of
// an installed package.
func ownFiles(ctx context.Context, w *workspace.Workspace, c *catalog.Catalog) ([]string, error) {
	files, err := tree.Files(ctx, w.Root, c.Limits.MaxWorkspaceEntries)
	installed := installedFolders(files)
	isForeign := func(file string) bool {
		holdsIt := func(folder string) bool { return strings.HasPrefix(file, folder) }
		return isInstalled(file) || slices.ContainsFunc(installed, holdsIt)
	}
	slices.Sort(files)
	return slices.DeleteFunc(files, isForeign), err
}

// isOwn reports whether a path of an answer is the workspace's own. One that is withheld is empty,
// and that of a library is absolute.
func isOwn(file string) bool { return file != "" && !filepath.IsAbs(file) && !isInstalled(file) }

func inFolder(file, folder string) bool { return folder == "." || strings.HasPrefix(file, folder+"/") }

// mentions returns a test of whether a text can declare what a query by name looks for.
func mentions(q messages.Query) func(text string) bool {
	name := plainName(q.Symbol)
	if q.Action != messages.Search {
		return func(text string) bool { return position.FindWord(text, name) >= 0 }
	}
	name = strings.ToLower(name)
	return func(text string) bool { return strings.Contains(strings.ToLower(text), name) }
}

// A Start is a server to put a query by name to, and a file to show it first.
type Start struct {
	Server *catalog.Server
	File   *workspace.File
}

// Starts finds the servers that have a file in a folder that mentions a query's
// symbol, so that no other is started. It also reports whether any server has a
// file there at all.
func Starts(
	ctx context.Context, w *workspace.Workspace, c *catalog.Catalog, folder string, q messages.Query,
) (starts []Start, handled bool, err error) {
	files, err := ownFiles(ctx, w, c)
	mentioned := mentions(q)
	// others are the servers that have a file there, which does not mention the symbol.
	var others []Start
	for _, file := range files {
		server := c.Navigator(file)
		if server == nil || !inFolder(file, folder) || hasServer(starts, server) || ctx.Err() != nil {
			continue
		}
		handled = true
		f, unreadable := w.Load(file)
		if unreadable != nil {
			continue
		}
		if mentioned(f.Text) {
			starts = append(starts, Start{server, f})
		} else if !hasServer(others, server) {
			others = append(others, Start{server, f})
		}
	}
	if starts == nil && q.Action == messages.Search {
		return others, handled, err // a server may take it for an abbreviation
	}
	return starts, handled, err
}

func hasServer(starts []Start, server *catalog.Server) bool {
	return slices.ContainsFunc(starts, func(s Start) bool { return s.Server == server })
}

// A part is the files that a server is likely to load all or none of. Projects
// that share a folder mostly divide it by subfolder, or by an ending such as
// .test.ts.
type part struct{ project, folder, ending string }

// A survey is the files of one server that mention a name.
type survey struct {
	// files has one of each part, then a second of each, and so on, so that a
	// search that must stop early has been everywhere.
	files []string
	// projects has the folders with a project file.
	projects map[string]bool
}

func (a *attempt) surveyFolder(folder string, mentioned func(file, text string) bool) (*survey, error) {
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
	// A file's turn is the number of files of its part that come before it.
	turn := map[string]int{}
	filesInPart := map[part]int{}
	for _, file := range files {
		if a.Catalog.Navigator(file) != a.Config || !inFolder(file, folder) {
			continue
		}
		if !a.server.HasTime() {
			a.note("there was no time to look through every file, so this may be incomplete")
			break
		}
		f, err := a.Workspace.Load(file)
		if err != nil || !mentioned(file, f.Text) {
			continue
		}
		s.files = append(s.files, file)
		p := s.partOf(file)
		turn[file] = filesInPart[p]
		filesInPart[p]++
	}
	slices.SortStableFunc(s.files, func(a, b string) int { return turn[a] - turn[b] })
	return s, nil
}

func (s *survey) partOf(file string) part {
	p := part{project: s.projectOf(file)}
	inProject := strings.TrimPrefix(file, p.project+"/")
	if folder, _, nested := strings.Cut(inProject, "/"); nested {
		p.folder = folder
	}
	_, p.ending, _ = strings.Cut(path.Base(file), ".")
	return p
}

// projectOf is the nearest project above a file, or else the topmost folder.
func (s *survey) projectOf(file string) string {
	folder := path.Dir(file)
	for !s.projects[folder] && folder != path.Dir(folder) {
		folder = path.Dir(folder)
	}
	return folder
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
	for _, file := range atMost(shown, files) {
		names = append(names, plain.Path(file))
	}
	if len(files) > shown {
		names = append(names, fmt.Sprintf("%d more", len(files)-shown))
	}
	a.note("this may be incomplete: the name is also in %s, %s", strings.Join(names, ", "), why)
}
