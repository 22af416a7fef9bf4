package actors

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/ledger"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/outline"
	"github.com/lspfleet/lspfleet/internal/position"
	"github.com/lspfleet/lspfleet/internal/render"
	"github.com/lspfleet/lspfleet/internal/workspace"
)

// This file asks the server who uses the declarations that have changed.

// maxNames bounds the declarations whose users one search looks for.
const maxNames = 32

// A source is a file as the server sees it during a search, with its outline.
type source struct {
	*workspace.File
	outline *outline.Outline
	lines   *position.Mapper
}

// A lead is a declaration whose users are wanted.
type lead struct {
	*source
	at int
}

// references lists the files that refer to what the edits changed, the direct
// users first.
func (s *search) references(edits []edit) (users []ledger.Baseline, err error) {
	if _, err := s.catchUp(nil, false); err != nil {
		return nil, err
	}
	s.sources, s.uses = map[string]*source{}, map[string][]lsp.Range{}
	for _, e := range edits {
		if err := s.addChanged(e); err != nil {
			return nil, err
		}
	}
	if s.leads == nil {
		return nil, nil
	}
	if err := s.awaitIndex(); err != nil {
		return nil, err
	}
	paths, direct := render.NewPaths(s.Workspace), len(s.leads)
	for i := 0; i < len(s.leads); i++ {
		l, carrier, share := s.leads[i], i >= direct, baselineShare
		if carrier {
			share = indexShare // the direct users must be left time to be checked
		}
		if s.outOfTime(share) {
			break
		}
		locations, err := s.usesOf(l, carrier)
		if err != nil {
			return nil, err
		}
		reach := l.outline.Reach(l.Text, l.at)
		relays := reach != outline.Nobody
		for _, use := range locations {
			path := paths.Of(use.URI)
			if path != "" && s.uses[path] == nil && s.admits(path, len(users)) {
				users = append(users, ledger.Baseline{Path: path})
			}
			s.uses[path] = append(s.uses[path], use.Range)
			if relays && (has(users, path) || has(s.written, path)) {
				if relays, err = s.addCarriers(path, use.Range.Start, reach); err != nil {
					return nil, err
				}
			}
		}
	}
	return users, nil
}

// addChanged adds a lead for each declaration that an edit changed.
func (s *search) addChanged(e edit) (err error) {
	f := s.Workspace.WithText(e.path, e.before.Text)
	if e.before.Outline == nil {
		before := *e.before
		if before.Outline, err = s.outline(f); err != nil {
			return err
		}
		e.before = &before
	}
	src := &source{f, e.before.Outline, position.NewMapper(f.Text)}
	s.sources[e.path] = src
	s.addLeads(src, s.names(e))
	return nil
}

// addLeads reports whether there was room for them all.
func (s *search) addLeads(src *source, names []int) bool {
	for _, at := range names {
		if slices.Contains(s.leads, lead{src, at}) {
			continue
		}
		if len(s.leads) == maxNames {
			s.caveat("only the users of the first %d declarations that the write affects were looked for", maxNames)
			return false
		}
		if s.leads = append(s.leads, lead{src, at}); s.Server.Known.IndexesOnce {
			// Its index may be from after the edit, and have no use of the old name.
			s.words = append(s.words, wordAt(src.Text, at))
		}
	}
	return true
}

// addCarriers adds leads for the declarations whose signatures hold a use.
// It reports whether there is room and time for more.
func (s *search) addCarriers(path string, use lsp.Position, reach outline.Reach) (bool, error) {
	if s.outOfTime(indexShare) {
		return false, nil
	}
	src := s.sources[path]
	if src == nil {
		f, err := s.open(s.Workspace.WithText(path, ""))
		if f == nil {
			return true, err // a file that cannot be read is noted when it is checked
		}
		src = &source{File: f, lines: position.NewMapper(f.Text)}
		if src.outline, err = s.outline(f); err != nil {
			return false, err
		}
		s.sources[path] = src
	}
	return s.addLeads(src, src.outline.Carriers(src.Text, src.lines.Offset(use), reach)), nil
}

// usesOf asks for a lead's references. A file that was not written may have been
// closed since it was outlined.
func (s *search) usesOf(l lead, reopen bool) ([]lsp.Location, error) {
	if reopen {
		if f, err := s.open(l.File); f == nil || f.Text != l.Text {
			s.caveat("%q changed while its users were looked for", l.Path)
			return nil, err
		}
	}
	params := about(l.File, new(l.lines.Position(l.at)))
	// A definition elsewhere is broken by a changed prototype too.
	params.Context = &lsp.ReferenceContext{IncludeDeclaration: true}
	return navigation(s.task, "textDocument/references", params, lsp.DecodeLocations)
}

// open returns a file as the server now sees it, or nil if it cannot be read.
func (s *search) open(f *workspace.File) (*workspace.File, error) {
	v, err := s.sync([]*workspace.File{f}, false)
	if err != nil {
		return nil, err
	}
	return v.wanted[0].file, nil
}

func (s *search) awaitIndex() error {
	m, err := s.indexed(s.overlays[0], indexShare)
	if m.busy {
		s.caveat("%s had not finished indexing, so some users of the changed declarations may be missing", s.Server.Name)
	} else if s.staleIndex(m) {
		s.caveat("%s has not indexed all the files that changed on disk, so some users of the changed declarations may be missing", s.Server.Name)
	} else if s.lacksIndex(m) {
		s.caveat("%s has built no index, so only open files were searched for users of the changed declarations", s.Server.Name)
	}
	return err
}

func has(files []ledger.Baseline, path string) bool {
	return slices.ContainsFunc(files, func(b ledger.Baseline) bool { return b.Path == path })
}
