package imports

import (
	"cmp"
	"hash/maphash"
	"iter"
	"math/bits"
	"slices"
	"strings"
)

// This file has the hashes that stand for names and for code, so that the graph keeps no text.

// A Word is the hash of an identifier. Two that collide only widen an answer.
type Word uint32

// Everything stands for any name at all.
const Everything Word = 1

// The two lowest bits of a word are flags.
const (
	capitalisedBit Word = 1
	// nameBit keeps every name apart from zero and from Everything.
	nameBit Word = 2
)

// WordOf hashes a name with FNV-1a.
func WordOf(name string) Word {
	hash := uint32(2166136261)
	for i := range len(name) {
		hash = (hash ^ uint32(name[i])) * 16777619
	}
	w := Word(hash)<<2 | nameBit
	if name != "" && name[0] != '_' && (name[0] < 'a' || name[0] > 'z') {
		w |= capitalisedBit
	}
	return w
}

func (w Word) isCapitalised() bool { return w&capitalisedBit != 0 }

// Variant is another word, never capitalised, that marks a special use of a name.
func (w Word) Variant() Word { return Word(bits.RotateLeft32(uint32(w), 13))&^capitalisedBit | nameBit }

// wordBytes is a table because lexers ask about every byte.
var wordBytes = func() (table [256]bool) {
	for c := range table {
		isLetter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		isDigit := '0' <= c && c <= '9'
		table[c] = isLetter || isDigit || c == '_' || c == '$' || c >= 0x80
	}
	return table
}()

// IsWordByte reports whether a byte may be part of an identifier.
func IsWordByte(c byte) bool { return wordBytes[c] }

// Identifiers yields all that looks like one in a text.
func Identifiers(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return r < 0x80 && !wordBytes[r] })
}

// WordsIn is the [WordSet] of a text's identifiers.
func WordsIn(text string) []Word {
	var words []Word
	for name := range Identifiers(text) {
		words = append(words, WordOf(name))
	}
	return WordSet(words)
}

// WordSet sorts words, and frees the room that their repeats took.
func WordSet(words []Word) []Word { return slices.Clone(SortedSet(words)) }

// SortedSet sorts a list in place and drops its repeats.
func SortedSet[T cmp.Ordered](list []T) []T {
	slices.Sort(list)
	return slices.Compact(list)
}

func hasWord(set []Word, w Word) bool {
	_, found := slices.BinarySearch(set, w)
	return found
}

// common yields the words that two sets share, at a cost that goes by the smaller.
func common(a, b []Word) iter.Seq[Word] {
	if len(a) > len(b) {
		a, b = b, a
	}
	return func(yield func(Word) bool) {
		for _, w := range a {
			if hasWord(b, w) && !yield(w) {
				return
			}
		}
	}
}

// A Digest is the hash of a sequence of strings and numbers.
type Digest uint64

var digestSeed = maphash.MakeSeed()

// DigestOf hashes some strings.
func DigestOf(parts ...string) (d Digest) {
	for _, part := range parts {
		d = d.With(part)
	}
	return d
}

// With adds a string to the sequence.
func (d Digest) With(s string) Digest { return d.Mix(Digest(maphash.String(digestSeed, s))) }

// Mix adds a number, or another digest, to the sequence.
func (d Digest) Mix(n Digest) Digest {
	rotated := Digest(bits.RotateLeft64(uint64(d), 23))
	return ((rotated ^ n) + 1) * 0x9e3779b97f4a7c15
}
