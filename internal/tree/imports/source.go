package imports

import (
	"hash/maphash"
	"iter"
	"math/bits"
	"slices"
	"strings"
)

// A word is the hash of an identifier. Two that collide only widen an answer.
// The lowest bit says whether Go would export it.
type word uint32

// everything stands for any name at all.
const everything word = 1

func wordOf(name string) word {
	h := uint32(2166136261)
	for i := range len(name) {
		h = (h ^ uint32(name[i])) * 16777619
	}
	w := word(h)<<2 | 2
	if name != "" && name[0] != '_' && (name[0] < 'a' || name[0] > 'z') {
		w |= 1
	}
	return w
}

func (w word) exported() bool { return w&1 != 0 }

// variant is another word, never exported, that marks a special use of a name.
func (w word) variant() word { return word(bits.RotateLeft32(uint32(w), 13))&^1 | 2 }

// identifiers yields all that looks like one in a text.
func identifiers(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return r < 0x80 && !isWordByte[r] })
}

func wordsIn(text string) (words []word) {
	for name := range identifiers(text) {
		words = append(words, wordOf(name))
	}
	return wordSet(words)
}

// wordSet sorts words, and frees the room that their repeats took.
func wordSet(words []word) []word { return slices.Clone(sortedSet(words)) }

// A digest is the hash of a sequence of strings.
type digest uint64

var digestSeed = maphash.MakeSeed()

func (d digest) with(s string) digest { return d.mix(maphash.String(digestSeed, s)) }

func (d digest) mix(n uint64) digest {
	return digest((bits.RotateLeft64(uint64(d), 23) ^ n + 1) * 0x9e3779b97f4a7c15)
}

func digestOf(parts ...string) (d digest) {
	for _, part := range parts {
		d = d.with(part)
	}
	return d
}

// A source is what the graph keeps of a file's text. It never changes.
type source struct {
	text    digest
	imports []reference
	// words are all that the file mentions, in order. In Python, borrowed are
	// those that it may have from an import.
	words, borrowed []word
	declarations    []declaration
	// seesAll is set if the imports could not be read.
	seesAll bool
	// modules are the C++ modules that the file is a part of.
	modules []string
	// aliased are the plain forms of the names that Python imports under others.
	aliased []word
	// self is a name that changes with any other in the file: that of a Python module.
	self   word
	golang *goHeader
	hasJSX bool
}

// A reference is an import as it is written.
type reference struct {
	name string
	passage
}

// A passage says how changed names enter a file through an import.
type passage struct {
	kind     passageKind
	bindings []binding
}

type passageKind uint8

const (
	// open lets all names in, as between the files of a Go package.
	open passageKind = iota
	// exportedOnly lets in the names that Go exports.
	exportedOnly
	// wholeOnly lets in no name but everything.
	wholeOnly
	// bound lets in the names of the bindings.
	bound
	// reexport passes all names on to the file's importers, and lets none in.
	reexport
	// through passes all names on, also under their bindings, and lets in the borrowed.
	through
)

// A binding imports a name under another. from may be everything.
type binding struct{ from, to word }

// A declaration is a part of a file that other files may depend on.
type declaration struct {
	// names change when the surface does, or when a word in uses does. If uses
	// is everything, they change whenever the file is affected.
	names, uses []word
	// surface is zero if the declaration only passes changes on.
	surface digest
	// title is the word that a direct user would mention, if not names[0].
	title word
	scope scope
	// augments is set on the augmentation of a TypeScript module.
	augments *augmentation
}

// A scope says who sees a declaration.
type scope uint8

const (
	importers scope = iota
	ownFile
	allFiles
)

// structure is a part of a file that may change the meaning of all the others,
// but that depends on no name.
func structure(surface digest) declaration {
	return declaration{names: []word{everything}, surface: surface}
}

// opaque is all of a file whose declarations are not told apart.
func opaque(surface digest) declaration {
	return declaration{names: []word{everything}, uses: []word{everything}, surface: surface}
}

// unreadable is the source of a file whose text is not known.
func unreadable() *source {
	return &source{seesAll: true, declarations: []declaration{opaque(0)}}
}

func (s *source) mentions(w word) bool { return has(s.words, w) }

func has(sorted []word, w word) bool {
	_, found := slices.BinarySearch(sorted, w)
	return found
}

// admits reports whether a changed name affects a file that has an import of this kind.
func (k passageKind) admits(src *source, name word) bool {
	switch k {
	case through:
		return has(src.borrowed, name)
	case exportedOnly:
		return name.exported() && src.mentions(name)
	}
	return k == open && src.mentions(name)
}

func (s *source) isGlobal() bool {
	return s != nil && slices.ContainsFunc(s.declarations, func(d declaration) bool { return d.scope == allFiles })
}

// differing returns the indexes of the declarations of each version that the
// other lacks, or has in another order.
func differing(before, after []declaration) (removed, added []int) {
	split := func(these, others []declaration) (alone, shared []int) {
		left := make(map[digest]int, len(others))
		for _, d := range others {
			left[d.surface]++
		}
		for i, d := range these {
			switch {
			case d.surface == 0:
			case left[d.surface] > 0:
				left[d.surface]--
				shared = append(shared, i)
			default:
				alone = append(alone, i)
			}
		}
		return alone, shared
	}
	removed, old := split(before, after)
	added, now := split(after, before)
	for i := range old {
		if before[old[i]].surface != after[now[i]].surface {
			removed, added = append(removed, old[i]), append(added, now[i])
		}
	}
	return removed, added
}

// importsOnlyIn lists the imports of one version that another lacks. Either may be nil.
func importsOnlyIn(s, other *source) (names []string) {
	if s == nil {
		return nil
	}
	for _, r := range s.imports {
		if other == nil || !slices.ContainsFunc(other.imports, func(o reference) bool { return o.name == r.name }) {
			names = append(names, r.name)
		}
	}
	return names
}
