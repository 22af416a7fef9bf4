package outline

import "slices"

// This file follows a change through the signatures of other declarations. If
// an alias or an interface changes, so does a function that takes one, and its
// callers can break without ever naming it.

// A Reach says which declarations change when one in their signature does.
type Reach int

const (
	// Nobody is the reach of a function or a member.
	Nobody Reach = iota
	// Heirs is that of a struct or a class. It is named where one is made, unless
	// by the name of a type that extends it.
	Heirs
	// Everybody is that of an interface, an alias or a value, which code can
	// depend on without naming it or a member of it.
	Everybody
)

// Reach returns that of the declaration named at an offset.
func (o *Outline) Reach(text string, at int) Reach {
	i := slices.IndexFunc(o.decls, func(d decl) bool { return d.at == at })
	if i < 0 || o.decls[i].parent >= 0 && !o.decls[o.decls[i].parent].isNamespace() {
		return Nobody
	}
	d, hasMembers := o.decls[i], i+1 < len(o.decls) && o.decls[i+1].parent == i
	switch {
	case d.is("struct", "enum"):
		return Heirs
	case d.is("interface") || d.followsType(text): // servers give an alias any kind
		return Everybody
	case d.isCallable() || d.body != span{} || d.isNamespace():
		return Nobody
	case hasMembers:
		return Heirs
	}
	return Everybody
}

// Carriers returns the name of the innermost declaration that has an offset in its
// signature, and the names of the types and values that hold that one. A use in a
// body, in an import, as that very name or beyond the reach has none.
func (o *Outline) Carriers(text string, use int, reach Reach) (names []int) {
	i := len(o.decls) - 1
	for i >= 0 && !o.decls[i].extent(text).holds(use) {
		i--
	}
	if i < 0 || o.decls[i].at == use || o.decls[i].body.holds(use) ||
		reach == Heirs && !o.decls[i].is("class", "struct", "interface") {
		return nil
	}
	for ; i >= 0 && !o.decls[i].isNamespace(); i = o.decls[i].parent {
		if d := o.decls[i]; !d.isAnonymous() && !d.body.holds(use) {
			names = append(names, d.at)
		}
	}
	return names
}
