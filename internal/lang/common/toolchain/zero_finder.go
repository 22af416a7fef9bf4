package toolchain

// This file lets a Finder that was not made by lang.NewFinder know the languages.

// ForZeroFinder is set by package lang.
var ForZeroFinder func() *Languages

func (f *Finder) languages() *Languages {
	if f.Languages == nil {
		return ForZeroFinder()
	}
	return f.Languages
}
