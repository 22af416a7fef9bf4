// Package lazy compiles a regular expression when it is first used. A hook and a sandbox each start the
// program anew, and would else compile all of them every time.
package lazy

import (
	"regexp"
	"sync"
)

// A Pattern has those methods of [regexp.Regexp] that are in use.
type Pattern struct {
	expression string
	once       sync.Once
	regexp     *regexp.Regexp
}

// Regexp is [regexp.MustCompile] for a variable of a package.
func Regexp(expression string) *Pattern {
	return &Pattern{expression: expression}
}

// compiled does not use [sync.OnceValue], which would allocate at each start of the command.
func (p *Pattern) compiled() *regexp.Regexp {
	p.once.Do(func() { p.regexp = regexp.MustCompile(p.expression) })
	return p.regexp
}

// Match is [regexp.Regexp.Match].
func (p *Pattern) Match(text []byte) bool {
	return p.compiled().Match(text)
}

// MatchString is [regexp.Regexp.MatchString].
func (p *Pattern) MatchString(text string) bool {
	return p.compiled().MatchString(text)
}

// Find is [regexp.Regexp.Find].
func (p *Pattern) Find(text []byte) []byte {
	return p.compiled().Find(text)
}

// FindString is [regexp.Regexp.FindString].
func (p *Pattern) FindString(text string) string {
	return p.compiled().FindString(text)
}

// FindSubmatch is [regexp.Regexp.FindSubmatch].
func (p *Pattern) FindSubmatch(text []byte) [][]byte {
	return p.compiled().FindSubmatch(text)
}

// FindStringSubmatch is [regexp.Regexp.FindStringSubmatch].
func (p *Pattern) FindStringSubmatch(text string) []string {
	return p.compiled().FindStringSubmatch(text)
}

// FindAllString is [regexp.Regexp.FindAllString].
func (p *Pattern) FindAllString(text string, n int) []string {
	return p.compiled().FindAllString(text, n)
}

// FindAllStringIndex is [regexp.Regexp.FindAllStringIndex].
func (p *Pattern) FindAllStringIndex(text string, n int) [][]int {
	return p.compiled().FindAllStringIndex(text, n)
}

// FindAllSubmatch is [regexp.Regexp.FindAllSubmatch].
func (p *Pattern) FindAllSubmatch(text []byte, n int) [][][]byte {
	return p.compiled().FindAllSubmatch(text, n)
}

// FindAllStringSubmatch is [regexp.Regexp.FindAllStringSubmatch].
func (p *Pattern) FindAllStringSubmatch(text string, n int) [][]string {
	return p.compiled().FindAllStringSubmatch(text, n)
}

// ReplaceAllString is [regexp.Regexp.ReplaceAllString].
func (p *Pattern) ReplaceAllString(text, with string) string {
	return p.compiled().ReplaceAllString(text, with)
}

// ReplaceAllStringFunc is [regexp.Regexp.ReplaceAllStringFunc].
func (p *Pattern) ReplaceAllStringFunc(text string, with func(string) string) string {
	return p.compiled().ReplaceAllStringFunc(text, with)
}

// ReplaceAll is [regexp.Regexp.ReplaceAll].
func (p *Pattern) ReplaceAll(text, with []byte) []byte {
	return p.compiled().ReplaceAll(text, with)
}

// FindAllStringSubmatchIndex is [regexp.Regexp.FindAllStringSubmatchIndex].
func (p *Pattern) FindAllStringSubmatchIndex(text string, n int) [][]int {
	return p.compiled().FindAllStringSubmatchIndex(text, n)
}
