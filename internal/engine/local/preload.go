package local

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/supervisor"
)

// This file guesses where an agent will write, and has the servers load those projects while it thinks.

// A guess is for one server. A project can cost it hundreds of megabytes, and a further folder little.
const (
	maxGuessedFolders  = 6
	maxGuessedProjects = 3
)

// Preload takes a file that is about to be written, or the folder that the agent works in.
func (s *Session) Preload(ctx context.Context, name string) error {
	c, w := s.spec.Catalog, s.spec.Workspace
	target, err := w.Resolve(cmp.Or(name, "."))
	if err != nil || len(c.Servers) == 0 {
		return err
	}
	if info, err := os.Stat(w.Abs(target)); err != nil || !info.IsDir() {
		var loads []supervisor.Load
		for _, server := range c.ServersFor(target) {
			loads = append(loads, supervisor.Load{Server: server, Files: []string{target}})
		}
		return s.loadAll(ctx, loads)
	}
	// A second guess finds most of its work done.
	s.guessing.Lock()
	defer s.guessing.Unlock()
	clues, err := s.Clues(ctx)
	if err != nil {
		return err
	}
	return s.loadAll(ctx, guess(c, clues, target))
}

func (s *Session) loadAll(ctx context.Context, loads []supervisor.Load) error {
	s.catchUp(ctx)
	errs := make([]error, len(loads))
	var running sync.WaitGroup
	for i, load := range loads {
		running.Go(func() { errs[i] = s.Load(ctx, load) })
	}
	running.Wait()
	return errors.Join(errs...)
}

// guess has a load for each server that is a main one: in the workspace, in the agent's folder, or in
// the uncommitted changes.
func guess(c *catalog.Catalog, clues supervisor.Clues, folder string) (loads []supervisor.Load) {
	g := guesser{catalog: c, folders: map[string][]string{}}
	for _, file := range clues.Files {
		g.folders[path.Dir(file)] = append(g.folders[path.Dir(file)], file)
	}
	all, uncommitted := ownCode(clues.Files), ownCode(clues.Uncommitted)
	slices.Sort(all)
	worked := slices.Concat(byFolder(uncommitted), byFolder(ownCode(clues.Recent)))
	all = byFolder(all)

	names := slices.Concat(mainServers(c, all), mainServers(c, uncommitted))
	if folder != "." {
		names = append(names, mainServers(c, below(folder, all))...)
	}
	for _, server := range c.Servers {
		if !slices.Contains(names, server.Name) {
			continue
		}
		var files []string
		for _, place := range []string{folder, "."} {
			if files == nil {
				files = g.pick(server, below(place, worked), maxGuessedProjects)
			}
			if files == nil {
				files = g.pick(server, below(place, all), 1)
			}
		}
		loads = append(loads, supervisor.Load{Server: server, Files: files, IsGuess: true})
	}
	return loads
}

// ownCode leaves out fixtures and installed code.
func ownCode(files []string) []string {
	foreign := lang.Foreign().Folders
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return slices.ContainsFunc(strings.Split(file, "/"), func(name string) bool { return slices.Contains(foreign, name) })
	})
}

func below(folder string, files []string) []string {
	if folder == "." {
		return files
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !strings.HasPrefix(file, folder+"/") })
}

// byFolder puts first the folders that occur most, and of equals the files that do. It sorts in place.
func byFolder(files []string) []string {
	folderOf := func(file string) string { return file[:strings.LastIndexByte(file, '/')+1] }
	counts := map[string]int{}
	for _, file := range files {
		counts[folderOf(file)]++
		counts[file]++
	}
	slices.SortStableFunc(files, func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[folderOf(b)], counts[folderOf(a)]), cmp.Compare(counts[b], counts[a]))
	})
	return files
}

type guesser struct {
	catalog *catalog.Catalog
	// folders has the files of each.
	folders map[string][]string
}

// pick takes the first candidate of each folder, as long as they lie in few enough projects.
func (g guesser) pick(server *catalog.Server, candidates []string, maxProjects int) (files []string) {
	var projects []string
	isDecided := map[string]bool{}
	for _, file := range candidates {
		dir := path.Dir(file)
		if isDecided[dir] || !slices.Contains(g.catalog.ServersFor(file), server) || !slices.Contains(g.folders[dir], file) {
			continue
		}
		isDecided[dir] = true
		project := g.projectOf(server, dir)
		if !slices.Contains(projects, project) {
			if len(projects) == maxProjects {
				continue
			}
			projects = append(projects, project)
		}
		files = append(files, file)
		if len(files) == maxGuessedFolders {
			break
		}
	}
	return files
}

// projectOf is the nearest folder with one of the server's project files, or else the root.
func (g guesser) projectOf(server *catalog.Server, dir string) string {
	for dir != "." && !slices.ContainsFunc(g.folders[dir], server.IsProjectFile) {
		dir = path.Dir(dir)
	}
	return dir
}
