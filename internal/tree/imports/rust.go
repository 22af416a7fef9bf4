package imports

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

func lexRust(text string) *lexer {
	l := newLexer(text)
	for i := 0; i < len(text); {
		switch c := text[i]; {
		case c == '/' && strings.HasPrefix(text[i:], "//"):
			i = lineEnd(text, i)
		case c == '/' && strings.HasPrefix(text[i:], "/*"):
			i = l.nestedCommentEnd(i)
		case (c == '"' || c == '#') && i > 0 && text[i-1] == 'r' && rustRawPrefixes[l.at(len(l.tokens)-1)]:
			rest := strings.TrimLeft(text[i:], "#")
			if hashes := text[i : len(text)-len(rest)]; strings.HasPrefix(rest, `"`) {
				i = l.emit(quoted, i, l.until(i+len(hashes)+1, `"`+hashes))
			} else {
				i = l.plain(i)
			}
		case c == '"':
			i = l.emit(quoted, i, l.stringEnd(i+1, `"`, true))
		case c == '\'':
			if end := l.wordEnd(i + 1); end > i+1 && !strings.HasPrefix(text[end:], "'") {
				i = l.emit(number, i, end) // a lifetime
			} else {
				i = l.emit(quoted, i, l.stringEnd(i+1, "'", false))
			}
		default:
			i = l.plain(i)
		}
	}
	l.finish()
	return &l
}

var rustRawPrefixes = set("r br cr")

func (l *lexer) nestedCommentEnd(i int) int {
	for depth := 0; i+1 < len(l.text); i++ {
		switch l.text[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			if depth, i = depth-1, i+1; depth == 0 {
				return i + 1
			}
		}
	}
	l.broken = true
	return len(l.text)
}

func rustContained(file, before, after string) bool {
	return sameSurface(file, before, after, rustSurface)
}

func rustSurface(file, text string) (digest, bool) {
	l := lexRust(text)
	defer l.release()
	runsInBuild := path.Base(file) == "build.rs" || slices.ContainsFunc([]string{"proc_macro", "TokenStream", "syn::", "quote!"}, func(sign string) bool {
		return strings.Contains(text, sign)
	})
	if !l.broken && !runsInBuild {
		l.hideRustBodies(0, len(l.tokens))
	}
	return l.surface(0, len(l.tokens)), !l.broken
}

// inertAttributes are not macros, which could make anything of a body.
var inertAttributes = set("inline cold test cfg allow warn deny forbid expect must_use doc deprecated track_caller no_mangle ignore should_panic rustfmt")

// hideRustBodies hides the bodies of the plain functions among some items.
// Callers depend on the body of a const fn for its value, and on that of an
// async fn or one that returns impl Trait for whether its result is Send.
func (l *lexer) hideRustBodies(from, to int) {
	var item string
	plain := true
	for i := from; i < to; i = l.next(i) {
		switch text := l.at(i); text {
		case "fn", "impl", "mod", "trait":
			plain = plain && (item != "fn" || text != "impl")
			item = cmp.Or(item, text)
		case "const", "async", "static", "=":
			plain = plain && item != ""
		case "!":
			plain = plain && (item != "" || l.at(i-1) == "#")
		case "[":
			plain = plain && (l.at(i-1) != "#" || inertAttributes[l.at(i+1)])
		case "(":
			if item == "fn" && (l.at(i-1) == "->" || l.at(i-1) == "<" || l.at(i-1) == "," || l.at(i-1) == "&") {
				plain = plain && !slices.Contains(l.words(i, l.next(i)), wordOf("impl"))
			}
		case "{":
			end := int(l.tokens[i].match)
			if l.at(i-1) == "<" || l.at(i-1) == "," && item != "" && (l.at(end+1) == ">" || l.at(end+1) == ",") || l.at(i-1) == "!" && item != "fn" {
				continue // a constant among generic arguments, or a macro's input
			}
			if plain && item == "fn" {
				l.tokens[i].hidden = l.keepsToItself(i, end)
			} else if plain && item != "" {
				l.hideRustBodies(i+1, end)
			}
			item, plain = "", true
		case ";":
			item, plain = "", true
		}
	}
}

// keepsToItself reports whether a body declares nothing for the rest of its crate.
func (l *lexer) keepsToItself(from, to int) bool {
	for i := from; i < to; i++ {
		switch l.at(i) {
		case "impl", "macro_export", "mod", "include", "no_mangle":
			return false
		}
	}
	return true
}

// parseRust does not tell declarations apart: an impl acts without being named.
func parseRust(_, text string) *source {
	l := lexRust(text)
	defer l.release()
	src := &source{words: wordSet(l.words(0, len(l.tokens))), declarations: []declaration{opaque(digestOf(text))}}
	for i := range l.tokens {
		switch name := l.at(i); {
		case name == "path" && l.at(i+1) == "=" && l.kind(i+2) == quoted && (l.at(i-1) == "[" || l.at(i-1) == ","):
			src.imports = append(src.imports, reference{name: l.unquoted(i + 2)})
		case strings.HasPrefix(name, "include") && l.at(i+1) == "!":
			// The last string of concat!(env!("X"), "/a.txt") is the end of the path.
			for j := l.next(i+2) - 1; j > i+2; j-- {
				if l.kind(j) == quoted {
					src.imports = append(src.imports, reference{name: strings.Trim(l.at(j), `"#`)})
					break
				}
			}
		}
	}
	return src
}

// A manifest is the part of a Cargo.toml that says who sees whom.
type manifest struct {
	Package struct{ Name string }
	dependencyTables
	Target    map[string]dependencyTables
	Workspace *dependencyTables
	Lib       cargoTarget
	Bin       []cargoTarget
	Test      []cargoTarget
	Example   []cargoTarget
	Bench     []cargoTarget
}

type cargoTarget struct{ Path string }

type dependencyTables struct {
	Dependencies map[string]toml.Primitive
	Dev          map[string]toml.Primitive `toml:"dev-dependencies"`
	Build        map[string]toml.Primitive `toml:"build-dependencies"`
}

// A crate is a Cargo package.
type crate struct {
	name         string
	dependencies []string
	// roots are the files that the manifest names as targets.
	roots []string
}

// A rustLayout matches dependencies to packages by name, which covers paths,
// workspace members and patches alike.
type rustLayout struct {
	crates map[string]*crate
	// renamed has the packages that a dependency's name stands for anywhere.
	renamed map[string][]string
}

func newRustLayout(projects []string, read func(string) string) layout {
	l := &rustLayout{crates: map[string]*crate{}, renamed: map[string][]string{}}
	for _, file := range projects {
		if extension(file) != ".toml" {
			continue
		}
		var m manifest
		meta, err := toml.Decode(read(file), &m)
		c := &crate{name: m.Package.Name}
		tables := append(slices.Collect(maps.Values(m.Target)), m.dependencyTables)
		if m.Workspace != nil {
			tables = append(tables, *m.Workspace)
		}
		for _, t := range tables {
			for _, table := range []map[string]toml.Primitive{t.Dependencies, t.Dev, t.Build} {
				for name, value := range table {
					var detail struct{ Package string }
					if meta.PrimitiveDecode(value, &detail) == nil && detail.Package != "" {
						l.renamed[name] = sortedSet(append(l.renamed[name], detail.Package))
					}
					c.dependencies = append(c.dependencies, name)
				}
			}
		}
		for _, target := range slices.Concat([]cargoTarget{m.Lib}, m.Bin, m.Test, m.Example, m.Bench) {
			if target.Path != "" {
				c.roots = append(c.roots, path.Join(path.Dir(file), target.Path))
			}
		}
		if c.dependencies = sortedSet(c.dependencies); err == nil && c.name != "" {
			l.crates[path.Dir(file)] = c
		} else if m.Workspace == nil {
			l.crates[path.Dir(file)] = nil
		}
	}
	return l
}

// governs is the root: the members of a workspace share features and versions,
// and may lie anywhere.
func (l *rustLayout) governs(string) string { return "." }

// part finds the package of a file, and the key that its crate's files share.
// No other code sees tests, examples and benchmarks. c is nil in doubt.
func (l *rustLayout) part(file string) (c *crate, dir string, own key) {
	for dir := range ancestors(file) {
		if c, found := l.crates[dir]; found {
			rest, _ := below(dir, file)
			if top, _, _ := strings.Cut(rest, "/"); top == "tests" || top == "examples" || top == "benches" {
				return c, dir, keyOf("crate", dir+" "+top)
			}
			return c, dir, keyOf("crate", dir)
		}
	}
	return nil, "", ""
}

// joined are the keys of the crates whose files are compiled together with a file.
func (l *rustLayout) joined(file string, src *source) (keys []key) {
	c, dir, own := l.part(file)
	var others []string
	for _, root := range c.roots {
		if _, rootDir, _ := l.part(root); rootDir != dir || path.Base(root) == "lib.rs" {
			others = append(others, root)
		}
	}
	if src != nil {
		for _, r := range src.imports {
			if extension(r.name) == ".rs" {
				others = append(others, path.Join(path.Dir(file), r.name))
			}
		}
	}
	for _, other := range others {
		if c, _, k := l.part(other); c != nil {
			keys = append(keys, k)
		}
	}
	return append(keys, own)
}

func (l *rustLayout) provides(file string, src *source) []key {
	keys := includeKeys(file)
	if extension(file) != ".rs" {
		return keys
	}
	c, dir, own := l.part(file)
	if c == nil {
		return append(keys, globalKey)
	}
	if own == keyOf("crate", dir) {
		keys = append(keys, keyOf("package", c.name))
	}
	return append(keys, l.joined(file, src)...)
}

func (l *rustLayout) needs(file string, src *source) (needs []need) {
	c, dir, _ := l.part(file)
	if c == nil {
		return []need{{key: anyKey}}
	}
	for _, k := range append(l.joined(file, src), keyOf("crate", dir)) {
		needs = append(needs, need{key: k})
	}
	for _, name := range c.dependencies {
		for _, name := range append([]string{name}, l.renamed[name]...) {
			needs = append(needs, need{key: keyOf("package", name)})
		}
	}
	for _, r := range src.imports {
		needs = append(needs, need{key: includeKey(r.name)})
	}
	return needs
}

// reviewRust knows that a build script may read any file of its package.
func reviewRust(s *spread, r *revision) {
	l, _ := s.layout.(*rustLayout)
	c, dir, _ := l.part(r.Path)
	if ext := extension(r.Path); c != nil && ext != ".rs" && ext != ".md" && s.nodes[path.Join(dir, "build.rs")] != nil {
		s.send(keyOf("crate", dir), everything)
	}
}
