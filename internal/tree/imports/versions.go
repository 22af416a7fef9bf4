package imports

// This file parses both sides of some edits, and finds their keys. The checks of a codemod ask about the same edits
// again and again, so an index keeps those of the last question.

type versions struct {
	// byText has those that may serve again: the known texts of sources. isWhole says that there is no other.
	byText  map[versionText]*File
	isWhole bool
	// byKey has them all, by the keys that they offer.
	byKey map[Key][]*File
}

type versionText struct {
	file   string
	exists bool
	text   Digest
}

// revise makes revisions of some edits, whose versions become the last.
func (x *Index) revise(edits []Edit) []*Revision {
	earlier, now := x.lastVersions, versions{byText: make(map[versionText]*File, 2*len(edits)), isWhole: true}
	hasNew := false
	version := func(file string, text Text) *File {
		id := versionText{file: file, exists: text.exists, text: DigestOf(text.content)}
		f := earlier.byText[id]
		if f == nil || !text.known {
			f = x.resolve(&File{Path: file, Source: x.parseSide(file, text)}, x.layout)
			hasNew = true
		}
		if text.known && x.rules.IsSource(file) {
			now.byText[id] = f
		} else {
			now.isWhole = false
		}
		return f
	}
	revisions := make([]*Revision, len(edits))
	for i, e := range edits {
		before, after := version(e.Path, e.Before), version(e.Path, e.After)
		revisions[i] = &Revision{Edit: e, Old: before.Source, New: after.Source, before: before, after: after}
	}
	if hasNew || !earlier.isWhole || len(now.byText) != len(earlier.byText) {
		now.byKey = versionsByKey(revisions)
		x.lastVersions = now
	}
	return revisions
}

func versionsByKey(revisions []*Revision) map[Key][]*File {
	byKey := map[Key][]*File{}
	for _, r := range revisions {
		for _, f := range []*File{r.before, r.after} {
			for _, key := range f.offers() {
				byKey[key] = append(byKey[key], f)
			}
		}
	}
	return byKey
}

// parseSide parses one side of an edit.
func (x *Index) parseSide(file string, text Text) *Source {
	f := x.files[file]
	isRead := f != nil && f.Source != nil
	switch {
	case text == Absent(), !x.rules.IsSource(file) && !isRead:
		return nil
	case text.known:
		return x.sourceOf(file, text.content)
	case isRead:
		return f.Source
	}
	return unreadable()
}
