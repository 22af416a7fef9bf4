package actors

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file holds the strategies of other_files: how a server is asked about the
// files that were not written, which can be thousands.

// diagnoseOthers is [task.diagnose] for files of which the errors will do.
func (t *task) diagnoseOthers(files []*workspace.File) ([]diagnosis, view, error) {
	switch {
	case !t.pulls(nil) || !t.syncs():
	case t.Server.OtherFiles == config.OtherFilesClosed:
		return t.diagnoseClosed(files)
	case t.Server.OtherFiles == config.OtherFilesPackage && t.pushesOnEdit():
		return t.diagnosePackages(files)
	}
	return t.diagnoseOpen(files)
}

func (t *task) diagnoseOpen(files []*workspace.File) (all []diagnosis, v view, err error) {
	for _, batch := range t.batches(files) {
		var out []diagnosis
		if out, v, err = t.diagnose(batch); err != nil {
			break
		}
		all = append(all, out...)
	}
	return all, v, err
}

// batches splits files, in order, into those that can be checked together. An overlay
// that may have to be reopened goes alone, since that spoils the others' builds.
func (t *task) batches(files []*workspace.File) (batches [][]*workspace.File) {
	room := 0
	for _, f := range files {
		alone := t.Server.Reopen == config.ReopenIncludes && t.overlay(f.Path) != nil
		if room == 0 || alone {
			batches, room = append(batches, nil), t.Server.Limits.MaxOpenDocuments
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], f)
		if room--; alone {
			room = 0
		}
	}
	return batches
}

// overlay is the text that stands in for a file, or nil.
func (t *task) overlay(path string) *workspace.File {
	if i := slices.IndexFunc(t.overlays, func(o *workspace.File) bool { return o.Path == path }); i >= 0 {
		return t.overlays[i]
	}
	return nil
}

// readings reads files as the server sees them, without opening them.
func (t *task) readings(files []*workspace.File) []diagnosis {
	out := make([]diagnosis, len(files))
	for i, f := range files {
		out[i].path = f.Path
		if out[i].file = t.overlay(f.Path); out[i].file == nil {
			out[i].file, out[i].err = t.Workspace.Read(f.Path)
		}
	}
	return out
}

// diagnoseClosed pulls with no document opened, which spares the server a new
// state of its projects for each file.
func (t *task) diagnoseClosed(files []*workspace.File) ([]diagnosis, view, error) {
	v, err := t.catchUp(nil, false)
	if err != nil {
		return nil, v, err
	}
	state, err := t.loaded()
	if err != nil {
		return nil, v, err
	}
	out := t.readings(files)
	return out, v, t.pull(out, state.providers)
}

// The rest of this file is for gopls, whose pulls wait for its analyzers. After an
// edit to a document it pushes the type errors of that whole package, with no
// analysis, for each file whose list has changed. So one file of each package is
// given a new version, and the others have what was last pushed for them.

// pushesOnEdit reports whether the operator has left that on. With the trigger
// "Save", an edit is answered by an empty list.
func (t *task) pushesOnEdit() bool {
	return !bytes.Contains(slices.Concat(t.Install.Options, t.Install.Settings), []byte(`"Save"`))
}

func (t *task) diagnosePackages(files []*workspace.File) (all []diagnosis, v view, err error) {
	var order []string
	packages := map[string][]diagnosis{}
	for _, d := range t.readings(files) {
		if d.file == nil {
			all = append(all, d)
			continue
		}
		key := packageOf(d.file)
		if packages[key] = append(packages[key], d); len(packages[key]) == 1 {
			order = append(order, key)
		}
	}
	for _, key := range order {
		members := packages[key]
		pushed, err := t.pushPackage(members, &v)
		if err == nil && !pushed {
			var files []*workspace.File
			for _, d := range members {
				files = append(files, d.file)
			}
			members, v, err = t.diagnoseOpen(files)
		}
		if err != nil {
			return nil, v, err
		}
		all = append(all, members...)
	}
	return all, v, nil
}

// packageOf names the smallest package that a file is checked in. A file that cgo
// rewrites is in none under its own name.
func packageOf(f *workspace.File) string {
	if strings.Contains(f.Text, `"C"`) {
		return f.Path
	}
	name := strings.Fields(goPackageClause.FindString(f.Text))
	key := path.Dir(f.Path) + " " + strings.Join(name[max(0, len(name)-1):], "")
	if strings.HasSuffix(f.Path, "_test.go") {
		return key + " test"
	}
	return key
}

// pushPackage fills in the errors of some files of one package. It reports false if
// the server has pushed nothing, as it does for a file that is in no package.
func (t *task) pushPackage(members []diagnosis, v *view) (pushed bool, err error) {
	first := members[0].file
	if packageOf(first) == first.Path {
		return false, nil
	}
	if *v, err = t.sync([]*workspace.File{first}, false); err != nil || v.wanted[0].file == nil {
		return false, err
	}
	// A package's pushes come in any order. The second round shows that the first is over.
	for range 2 {
		version := actorkit.NewReply[int32]()
		t.root.Send(t.documents, touch{first.Path, version})
		if pushed, err = t.awaitTouch(first, version); !pushed {
			return false, err
		}
	}

	m := askPushed{reply: actorkit.NewReply[[]*lsp.Published]()}
	for _, d := range members {
		m.paths = append(m.paths, d.path)
	}
	t.root.Send(t.diagnostics, m)
	pushes, err := m.reply.Wait(t.ctx)
	for i, push := range pushes {
		var list []lsp.Diagnostic
		if push != nil {
			if list, err = lsp.DecodePublished(push.Diagnostics); err != nil {
				return false, t.failure(messages.CauseFailed, messages.CodeServerFailed, "published bad diagnostics: %w", err)
			}
		}
		members[i].errorsOnly = true
		t.fill(&members[i], slices.DeleteFunc(list, func(d lsp.Diagnostic) bool { return d.Severity > 1 }), messages.FreshnessPushVersioned)
	}
	return pushes != nil, err
}

// awaitTouch waits for the push about a new version. Silence may be work or may be
// for good. A hover tells which, since it waits for the same type check.
func (t *task) awaitTouch(f *workspace.File, touched actorkit.Reply[int32]) (pushed bool, err error) {
	version, err := touched.Wait(t.ctx)
	reply, until, hovered := actorkit.NewReply[pushState](), time.Now().Add(minSilence), false
	for err == nil {
		t.root.Send(t.diagnostics, lookUp{f.Path, version, reply})
		state, err := reply.Wait(t.ctx)
		if err != nil || state.overtaken || state.push != nil {
			return state.push != nil, err
		}
		silent, err := pause(t.ctx, until, state.changed, nil)
		if err != nil || silent && hovered {
			return false, err
		}
		if silent {
			if _, err := t.peek(t.send("textDocument/hover", about(f, new(lsp.Position)))); err != nil {
				return false, err
			}
			until, hovered = time.Now().Add(minSilence), true
		}
	}
	return false, err
}
