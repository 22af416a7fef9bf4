package servers_test

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// TestReach checks that a write's errors are found wherever they lie.
//
// Each archive in testdata/reach is a workspace and its cases, which share a session
// on each server that the archive's first line names. In a file, $ROOT is the root,
// and "!tag" marks a line. "a$N.ts x120" is 120 files, and "a -> b" a link.
//
// A section named "case ..." is a script. Its changes gather into one write:
//
//	replace FILE "old" "new"
//	write FILE "text"
//	delete FILE
//
// which the next of these reports, and then holds Review's answer to:
//
//	errors TAG...           it is complete, with errors on the marked lines alone
//	errors-partly TAG...    the same, but it may say that something was not checked
//	errors-or-named TAG...  the same, but it may name a marked line's file instead
//	errors-or-says TAG WORD the same, but it may have a caveat with that word instead
//	error-in FILE           it has an error there, and perhaps others
//	undo                    with every change undone, it has no error
//
// "ask FILE" is a query, and "on SERVER" before a line keeps it to that server.
// Every case ends with an undo.
func TestReach(t *testing.T) {
	files, err := filepath.Glob("testdata/reach/*.txtar")
	kit.Check(t, err)
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		kit.Check(t, err)
		names, _, _ := strings.Cut(string(archive.Comment), "\n")
		for _, name := range strings.Fields(strings.TrimPrefix(names, "servers:")) {
			t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar")+"/"+name, func(t *testing.T) {
				t.Parallel()
				runReachCases(t, named(name), archive)
			})
		}
	}
}

func runReachCases(t *testing.T, s server, archive *txtar.Archive) {
	p := &project{server: s, t: t, root: kit.Workspace(t, "")}
	var cases []txtar.File
	for _, f := range archive.Files {
		if strings.HasPrefix(f.Name, "case ") {
			cases = append(cases, f)
		} else {
			p.unpack(f)
		}
	}
	p.engine = kit.Engine(t, lspfleet.Config{
		Servers: []lspfleet.ServerConfig{s.config(t)},
		Limits:  lspfleet.Limits{TimeoutSeconds: 240, WriteWaitSeconds: 240, MaxDiagnostics: 1000, MaxOutputBytes: 1 << 20},
	})
	p.session = kit.Session(t, p.engine, p.root)
	for _, c := range cases {
		passed := t.Run(strings.TrimPrefix(c.Name, "case "), func(t *testing.T) {
			run := &reachCase{project: p.in(t), original: map[string][]byte{}, staged: map[string][]byte{}}
			defer run.do("undo")
			for line := range strings.Lines(string(c.Data)) {
				run.do(scriptWords(t, line)...)
			}
		})
		if !passed {
			// What the session still holds would fail the later cases too.
			kit.Check(t, p.session.Close())
			p.session = kit.Session(t, p.engine, p.root)
		}
	}
}

func (p *project) unpack(f txtar.File) {
	if link, target, ok := strings.Cut(f.Name, " -> "); ok {
		kit.Check(p.t, os.MkdirAll(filepath.Dir(filepath.Join(p.root, link)), 0o755))
		kit.Check(p.t, os.Symlink(target, filepath.Join(p.root, link)))
		return
	}
	name, times, _ := strings.Cut(f.Name, " x")
	copies, _ := strconv.Atoi(times)
	for n := range max(1, copies) {
		fill := strings.NewReplacer("$ROOT", p.root, "$N", strconv.Itoa(n))
		kit.Write(p.t, p.root, fill.Replace(name), fill.Replace(string(f.Data)))
	}
}

var scriptWord = regexp.MustCompile("`[^`]*`" + `|"(\\.|[^"])*"|\S+`)

// scriptWords splits a line into bare words and Go strings. A comment has none.
func scriptWords(t *testing.T, line string) []string {
	if strings.HasPrefix(line, "#") {
		return nil
	}
	words := scriptWord.FindAllString(line, -1)
	for i, word := range words {
		if word[0] == '"' || word[0] == '`' {
			var err error
			words[i], err = strconv.Unquote(word)
			kit.Check(t, err)
		}
	}
	return words
}

// A reachCase is a script that is being run. A nil text is a file that is not there.
type reachCase struct {
	*project
	original, staged map[string][]byte
	// partly says that the case involves something that the server may not judge.
	partly bool
}

func (c *reachCase) do(words ...string) {
	c.t.Helper()
	if len(words) == 0 {
		return
	}
	switch verb, args := words[0], words[1:]; verb {
	case "on":
		if args[0] == c.name {
			c.do(args[1:]...)
		}
	case "replace":
		text := string(c.text(args[0]))
		kit.Contains(c.t, text, args[1])
		c.stage(args[0], []byte(strings.Replace(text, args[1], args[2], 1)))
	case "write":
		c.stage(args[0], []byte(args[1]))
	case "delete":
		c.stage(args[0], nil)
	case "ask":
		// The workspace is broken at this point, so any answer will do.
		_, _ = c.session.Query(c.t.Context(), messages.Query{Action: messages.Diagnostics, Path: args[0]})
	case "errors", "errors-partly", "errors-or-named":
		c.partly = c.partly || verb == "errors-partly"
		first, review := c.commit()
		want := c.marked(args)
		c.wantWarned(first, len(want) > 0)
		if verb == "errors-or-named" && !claimsAll(review) {
			got := errorSpots(review)
			want = slices.DeleteFunc(want, func(s spot) bool { return !slices.Contains(got, s) && strings.Contains(review.String(), s.file) })
		}
		c.wantErrors(review, want, verb != "errors")
	case "errors-or-says":
		c.partly = true
		first, review := c.commit()
		want := c.marked(args[:1])
		if c.wantWarned(first, true); errorSpots(review) == nil && !claimsAll(review) && strings.Contains(strings.Join(review.Caveats, "\n"), args[1]) {
			want = nil
		}
		c.wantErrors(review, want, true)
	case "error-in":
		first, review := c.commit()
		c.wantWarned(first, true)
		if !slices.ContainsFunc(errorSpots(review), func(s spot) bool { return s.file == args[0] }) {
			c.t.Errorf("no error in %s:\n%s", args[0], review)
		}
	case "undo":
		if len(c.original) > 0 {
			c.staged, c.original = c.original, map[string][]byte{}
			_, review := c.commit()
			c.wantErrors(review, nil, c.partly)
		}
	default:
		c.t.Fatalf("the script has the unknown verb %q", verb)
	}
}

func (c *reachCase) text(file string) []byte {
	if text, ok := c.staged[file]; ok {
		return text
	}
	text, err := os.ReadFile(filepath.Join(c.root, file))
	if !errors.Is(err, fs.ErrNotExist) {
		kit.Check(c.t, err)
	}
	return text
}

func (c *reachCase) stage(file string, text []byte) {
	if _, ok := c.original[file]; !ok {
		c.original[file] = c.text(file)
	}
	c.staged[file] = text
}

// commit makes the staged changes as one write.
func (c *reachCase) commit() (first, review messages.Report) {
	staged := c.staged
	c.staged = map[string][]byte{}
	first = c.change(func() {
		for file, text := range staged {
			if text == nil {
				c.remove(file)
			} else {
				kit.Write(c.t, c.root, file, string(text))
			}
		}
	}, slices.Sorted(maps.Keys(staged))...)
	review, err := c.session.Review(c.t.Context())
	kit.Check(c.t, err)
	return first, review
}

// marked finds the lines that have any of some tags.
func (c *reachCase) marked(tags []string) (spots []spot) {
	for _, tag := range tags {
		before := len(spots)
		kit.Check(c.t, fs.WalkDir(os.DirFS(c.root), ".", func(file string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				for i, line := range strings.Split(string(c.text(file)), "\n") {
					if slices.Contains(strings.Fields(line), "!"+tag) {
						spots = append(spots, spot{file, i + 1})
					}
				}
			}
			return err
		}))
		if len(spots) == before {
			c.t.Fatalf("no line is marked !%s", tag)
		}
	}
	return distinct(spots)
}

// wantWarned checks that the first report of a write that broke something is not clean.
func (c *reachCase) wantWarned(first messages.Report, broken bool) {
	c.t.Helper()
	if broken && claimsAll(first) && errorSpots(first) == nil && first.Standing == 0 {
		c.t.Errorf("the first report is clean:\n%s", first)
	}
}

func (c *reachCase) wantErrors(review messages.Report, want []spot, partly bool) {
	c.t.Helper()
	if got := errorSpots(review); !slices.Equal(got, want) {
		c.t.Errorf("errors at %.400s, want %.400s:\n%.1500s", spotList(got), spotList(want), review)
	} else if !partly && !claimsAll(review) {
		c.t.Errorf("the answer is not complete:\n%.1500s", review)
	}
}

func spotList(spots []spot) string {
	list := strconv.Itoa(len(spots)) + " lines"
	for _, s := range spots {
		list += " " + s.String()
	}
	return list
}

func errorSpots(r messages.Report) []spot {
	return spotsOf(slices.DeleteFunc(slices.Clone(r.Diagnostics), func(d messages.Diagnostic) bool { return d.Severity != messages.SeverityError }))
}

// claimsAll reports whether a report says that nothing is missing from it.
func claimsAll(r messages.Report) bool {
	return (r.Status == messages.Checked || r.Status == messages.Skipped) && !r.Stale && !r.Truncated &&
		(r.Dependents == nil || !r.Dependents.Truncated && r.Dependents.Remaining == 0)
}
