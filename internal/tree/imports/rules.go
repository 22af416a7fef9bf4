package imports

// Rules are all that is particular to a language.
type Rules struct{}
