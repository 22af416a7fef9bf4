//go:build linux

// Package manual_test holds the manual to the product: its examples run, its links lead somewhere, and it names
// every command, flag and gap. The manual is the README, SECURITY.md and docs.
package manual_test

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

// clone is the repository's root. The names of pages and files start there.
const clone = "../.."

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(clone, name))
	kit.Check(t, err)
	return string(text)
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	names, err := fs.Glob(os.DirFS(clone), pattern)
	if err != nil || names == nil {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return names
}

func pages(t *testing.T) []string {
	return append([]string{"README.md", "SECURITY.md"}, glob(t, "docs/*")...)
}

// A block is a fenced example.
type block struct{ language, text string }

var fenced = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```\n")

func blocksOf(t *testing.T, page string) (blocks []block) {
	for _, match := range fenced.FindAllStringSubmatch(read(t, page), -1) {
		blocks = append(blocks, block{language: match[1], text: match[2]})
	}
	return blocks
}

// blockWith is the text of the first block of a page that holds part.
func blockWith(t *testing.T, page, part string) string {
	t.Helper()
	for _, b := range blocksOf(t, page) {
		if strings.Contains(b.text, part) {
			return b.text
		}
	}
	t.Fatalf("%s has no block with %q", page, part)
	return ""
}

// prose is a page without its blocks.
func prose(t *testing.T, page string) string { return fenced.ReplaceAllString(read(t, page), "") }

// groups lists what the first group of a pattern matches.
func groups(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestTheManualIsShort(t *testing.T) {
	const maxWords = 18_000
	words := 0
	for _, page := range pages(t) {
		words += len(strings.Fields(read(t, page)))
	}
	if words > maxWords {
		t.Errorf("the manual has %d words, and may have %d; move detail into the code's comments", words, maxWords)
	}
}

func TestTheReadmeLeadsToEveryPage(t *testing.T) {
	for _, page := range pages(t)[1:] {
		if !strings.Contains(read(t, "README.md"), "]("+page+")") {
			t.Errorf("the README has no link to %s", page)
		}
	}
}

// anchors are those that GitHub gives a page's headings.
func anchors(t *testing.T, page string) (all []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range groups(`(?m)^#+ (.*)`, prose(t, page)) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading), "")
		all = append(all, strings.ReplaceAll(words, " ", "-"))
	}
	return all
}

func checkTarget(t *testing.T, from, target string) {
	t.Helper()
	file, anchor, hasAnchor := strings.Cut(target, "#")
	if _, err := os.Stat(filepath.Join(clone, file)); err != nil {
		t.Errorf("%s names %s, which does not exist", from, file)
	} else if hasAnchor && !slices.Contains(anchors(t, file), anchor) {
		t.Errorf("%s names %s, which has no such heading", from, target)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range append(pages(t), "CHANGELOG.md", "CONTRIBUTING.md") {
		for _, link := range groups(`\]\(([^)]+)\)`, prose(t, page)) {
			switch {
			case strings.HasPrefix(link, "https://"):
			case strings.HasPrefix(link, "#"):
				checkTarget(t, page, page+link)
			default:
				checkTarget(t, page, path.Join(path.Dir(page), link))
			}
		}
	}
}

func TestPagesThatTheCodeNamesExist(t *testing.T) {
	err := fs.WalkDir(os.DirFS(clone), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		// test/release fills and empties dist meanwhile.
		case slices.Contains([]string{".git", "dist", "testdata", "node_modules"}, entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case strings.HasSuffix(name, "_test.go"): // these make up pages of their own
		case slices.Contains([]string{".go", ".toml", ".yaml", ".js"}, path.Ext(name)), path.Dir(name) == ".ci":
			for _, target := range groups(`\b(docs/[a-z-]+\.md(?:#[\w-]+)?)`, read(t, name)) {
				checkTarget(t, name, target)
			}
		}
		return nil
	})
	kit.Check(t, err)
}

func TestEveryGapHasItsCure(t *testing.T) {
	var codes []string
	for _, file := range glob(t, "messages/*.go") {
		codes = append(codes, groups(`GapCode = "(\w+)"`, read(t, file))...)
	}
	rows := groups("(?m)^\\| `(\\w+)` \\|", read(t, "docs/troubleshooting.md"))
	slices.Sort(codes)
	slices.Sort(rows)
	if codes == nil || !slices.Equal(rows, codes) {
		t.Errorf("the page for trouble has rows for\n%v\nand the gaps are\n%v", rows, codes)
	}
}

func TestNothingIsInstalledFromARegistryThatLacksIt(t *testing.T) {
	for _, page := range pages(t) {
		for _, command := range groups(`(lspfleet@latest|go (?:install|get|run) github\S*lspfleet|(?:npx|npm install -g) lspfleet\s)`, read(t, page)) {
			t.Errorf("%s shows %q, but lspfleet is not published", page, command)
		}
	}
}
