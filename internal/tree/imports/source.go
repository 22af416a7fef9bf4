package imports

import (
	"slices"
	"strings"
)

// This file has the form into which a language parses a file.

// A Source is what the graph keeps of a file's text. It never changes.
type Source struct {
	Imports      []Import
	Declarations []Declaration
	// Words are all that the file mentions, as a [WordSet].
	Words []Word
	// Borrowed are those of the words that it may have from an import that passes [Through], also as a set.
	Borrowed []Word
	// Aliased are the names that it imports under others.
	Aliased []Word
	// Self, if set, is a name that changes with any other in the file, as that of a module which is also a value.
	Self Word
	// SeesAll is set if the imports could not be read.
	SeesAll bool
	// Details are the language's own, for its other rules. They are nil for a file that could not be parsed.
	Details any

	text Digest
	// hasPanicked is set if parsing the text did.
	hasPanicked bool
}

// An Import is one as it is written.
type Import struct {
	Name string
	Passage
}

// A Passage says how changed names enter a file through an import.
type Passage struct {
	Kind     PassageKind
	Bindings []Binding
}

// A PassageKind says which names an import lets in. Every kind lets in [Everything].
type PassageKind uint8

const (
	// Open lets in the names that the file mentions, as between the files of one package.
	Open PassageKind = iota
	// Capitalised lets in those of them that start with neither a small letter nor an underscore.
	Capitalised
	// WholeOnly lets in no single name.
	WholeOnly
	// Bound lets in the names of the bindings.
	Bound
	// Reexport passes all names on to the file's importers, and lets none in.
	Reexport
	// Through passes all names on, also under their bindings, and lets in the borrowed.
	Through
)

// A Binding imports a name under another. From may be [Everything].
type Binding struct{ From, To Word }

// Whole is the passage through which any change at all changes one word.
func Whole(as Word) Passage { return Passage{Kind: Bound, Bindings: []Binding{{Everything, as}}} }

// A Declaration is a part of a file that other files may depend on.
type Declaration struct {
	// Names change when the surface does, or when a word in Uses does. If that has [Everything], they change
	// whenever the file is affected.
	Names, Uses []Word
	// Surface is zero if the declaration only passes changes on.
	Surface Digest
	// Title is the word that a direct user would mention, if not the first of the names.
	Title Word
	Scope Scope
}

// A Scope says who sees a declaration.
type Scope uint8

const (
	Importers Scope = iota
	OwnFile
	AllFiles
)

// Structure is a part of a file that may change the meaning of all the others, but that depends on no name.
func Structure(surface Digest) Declaration {
	return Declaration{Names: []Word{Everything}, Surface: surface}
}

// Opaque is all of a file whose declarations are not distinguished.
func Opaque(text string) Declaration {
	return Declaration{Names: []Word{Everything}, Uses: []Word{Everything}, Surface: DigestOf(text)}
}

// unreadable is the source of a file whose text is not known.
func unreadable() *Source {
	return &Source{SeesAll: true, Declarations: []Declaration{Opaque("")}}
}

func (s *Source) mentions(w Word) bool { return hasWord(s.Words, w) }

// admits reports whether a changed name enters through an import that has no bindings.
func (s *Source) admits(kind PassageKind, name Word) bool {
	switch {
	case name == Everything:
		return true
	case kind == Through:
		return hasWord(s.Borrowed, name)
	case kind == Capitalised:
		return name.isCapitalised() && s.mentions(name)
	}
	return kind == Open && s.mentions(name)
}

func (s *Source) isGlobal() bool {
	return s != nil && slices.ContainsFunc(s.Declarations, func(d Declaration) bool { return d.Scope == AllFiles })
}

// A Key is a name under which files are seen.
type Key string

const (
	// GlobalKey is needed by every file.
	GlobalKey Key = "global"
	// AnyKey is provided by every file, though none lists it.
	AnyKey Key = "any"
)

// KeyOf makes a key of some kind. Keys ignore letter case, as some file systems do.
func KeyOf(kind, name string) Key { return Key(kind + ":" + strings.ToLower(name)) }

// A Need is a key that a file sees.
type Need struct {
	Key Key
	Passage
}
