package imports

import (
	"cmp"
	"fmt"
	"go/build"
	"io"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

var cgoExtensions = strings.Fields(".c .h .cc .cpp .cxx .hh .hpp .hxx .m .s .syso")

// cgoKey is needed by every file that imports "C", whose flags may name any folder.
const cgoKey key = "cgo"

type goLayout struct {
	// modules has the import paths of each module's folder: its own, and those
	// that it replaces.
	modules map[string][]string
	// shared is set if a go.work file makes modules choose versions together.
	shared bool
}

func newGoLayout(projects []string, read func(string) string) layout {
	l := &goLayout{modules: map[string][]string{}}
	for _, file := range projects {
		dir := path.Dir(file)
		var replaced []*modfile.Replace
		switch path.Base(file) {
		case "go.mod":
			text := []byte(read(file))
			l.modules[dir] = append(l.modules[dir], modfile.ModulePath(text))
			if parsed, err := modfile.Parse(file, text, nil); err == nil {
				replaced = parsed.Replace
			}
		case "go.work":
			l.shared = true
			if parsed, err := modfile.ParseWork(file, []byte(read(file)), nil); err == nil {
				replaced = parsed.Replace
			}
		}
		for _, r := range replaced {
			if target := path.Join(dir, r.New.Path); r.New.Version == "" {
				l.modules[target] = append(l.modules[target], r.Old.Path)
			}
		}
	}
	return l
}

func (l *goLayout) governs(project string) string {
	switch dir := path.Dir(project); {
	case l.shared:
		return "."
	case path.Base(project) == "modules.txt":
		return path.Dir(dir)
	default:
		return dir
	}
}

func isGoTest(file string) bool { return strings.HasSuffix(file, "_test.go") }

// isHiddenFromGo reports whether the go command passes over a file or folder.
func isHiddenFromGo(name string) bool { return hasAnyPrefix(name, "_", ".") }

// goWaits is true of the files that ./... does not match.
func goWaits(file string, ignored bool) bool {
	return ignored || slices.ContainsFunc(strings.Split(file, "/"), func(name string) bool {
		return isHiddenFromGo(name) || name == "testdata" || name == "vendor"
	})
}

// packageKey is shared by the files of a package, or by its tests.
func packageKey(kind, file string, src *source) key {
	return keyOf(kind, path.Dir(file)+" "+src.golang.name)
}

func (l *goLayout) provides(file string, src *source) []key {
	dir := path.Dir(file)
	if extension(file) != ".go" || isHiddenFromGo(path.Base(file)) {
		return nil
	}
	if isGoTest(file) && src != nil && src.golang != nil && src.golang.hidesBuiltin {
		// The package's other files are compiled again with its tests.
		return []key{keyOf("tests", dir), packageKey("package", file, src)}
	} else if isGoTest(file) {
		return []key{keyOf("tests", dir)}
	}
	keys := []key{keyOf("folder", dir)}
	if src != nil && src.golang != nil {
		keys = append(keys, packageKey("package", file, src))
	}
	if i := strings.LastIndex("/"+dir, "/vendor/"); i >= 0 {
		keys = append(keys, keyOf("import", dir[i+len("vendor/"):]))
	}
	for root := range ancestors(file) {
		names, found := l.modules[root]
		if !found {
			continue
		}
		if rest, _ := below(root, dir); !slices.Contains(names, "") {
			for _, name := range names {
				keys = append(keys, keyOf("import", path.Join(name, rest)))
			}
			return keys
		}
		break
	}
	// With no module, any import may lead here.
	return append(keys, globalKey)
}

func (l *goLayout) needs(file string, src *source) []need {
	dir := path.Dir(file)
	if isHiddenFromGo(path.Base(file)) {
		return nil
	}
	// Files of different packages in a folder can only spoil it as a whole.
	needs := []need{{keyOf("folder", dir), passage{kind: wholeOnly}}}
	if isGoTest(file) {
		needs = append(needs, need{key: keyOf("tests", dir)})
	}
	if src.golang == nil {
		return needs
	}
	needs = append(needs, need{key: packageKey("package", file, src)})
	for _, r := range src.imports {
		switch {
		case r.name == "C":
			needs = append(needs, need{key: cgoKey})
		case build.IsLocalImport(r.name):
			needs = append(needs, need{keyOf("folder", path.Join(dir, r.name)), passage{kind: exportedOnly}})
		default:
			needs = append(needs, need{keyOf("import", r.name), passage{kind: exportedOnly}})
		}
	}
	for _, pattern := range src.golang.embeds {
		needs = append(needs, need{embedKey(path.Join(dir, pattern)), passage{kind: bound}})
	}
	return needs
}

// embedKey is made of the part of a pattern before any wildcard.
func embedKey(pattern string) key {
	first := strings.IndexAny(pattern, `*?[\`)
	if first < 0 {
		return keyOf("embed", pattern)
	}
	return keyOf("embed", path.Dir(pattern[:first+1]))
}

// excludes says why a file is not in a build, or returns "".
func (b Build) excludes(n *node) string {
	h := n.src.golang
	if h == nil {
		return ""
	}
	if h.cgo != 0 && b.NoCgo {
		return "it needs cgo, which is off"
	}
	c := build.Default
	c.GOOS, c.GOARCH, c.BuildTags, c.CgoEnabled = cmp.Or(b.GOOS, runtime.GOOS), cmp.Or(b.GOARCH, runtime.GOARCH), b.Tags, !b.NoCgo
	c.OpenFile = func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(h.constraints + "\npackage p\n")), nil
	}
	if matches, err := c.MatchFile("", path.Base(n.path)); matches || err != nil {
		return ""
	}
	cause := "its name"
	if line, _, ok := strings.Cut(h.constraints, "\n"); ok {
		cause = fmt.Sprintf("%.100q", line)
	}
	return fmt.Sprintf("%s keeps it out of the build for %s/%s", cause, c.GOOS, c.GOARCH)
}
