//go:build unix

package lspfleet_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

const tested = `
git init -q; git config user.name t; git config user.email t@example.com
echo 'x = 1' >a.py; echo 'x = 1' >b.py; mkdir private
echo 'import a' >test_a.py; echo 'import b' >test_b.py; echo 'import a' >private/test_hidden.py
git add .; git commit -qm one
`

func openTested(t *testing.T, root, limits string) (*lspfleet.Engine, *lspfleet.Session) {
	t.Helper()
	cfg, err := lspfleet.ParseConfig([]byte("extra_actions = ['tests']\n" + first + "\n[limits]\n" + limits))
	kit.Check(t, err)
	cfg.Fleet.ScratchDir = t.TempDir()
	engine := kit.Engine(t, cfg)
	return engine, kit.Session(t, engine, root, lspfleet.WithProtectedPaths("private"))
}

func TestAffectedTestsFollowTheWorkInProgress(t *testing.T) {
	repo := kit.NewRepository(t, tested)
	engine, session := openTested(t, repo.Root, "")
	expect := func(revision, want string) {
		t.Helper()
		tests, err := session.AffectedTests(t.Context(), revision)
		kit.Check(t, err)
		kit.Equal(t, "since "+revision, tests.String(), want)
	}
	const ofA = "run: python3 -m pytest ./test_a.py\n test_a.py"
	expect("", "no file has changed")
	repo.Run("echo words >README.md")
	expect("", "none of the 2 test files can see the change")

	_, err := session.BeforeTurn(t.Context())
	kit.Check(t, err)
	kit.Check(t, session.BeforeCommand(t.Context()))
	repo.Run("echo 'x = 2' >a.py; git add .; git commit -qm two")
	_, err = session.AfterCommand(t.Context())
	kit.Check(t, err)
	expect("", ofA)
	expect("HEAD~", ofA)
	expect("HEAD", "no file has changed")

	repo.Run("echo 'import a' >b.py; git commit -qam three; echo 'x = 3' >a.py")
	expect("HEAD", "run: python3 -m pytest\n test_a.py\n test_b.py")
	_, err = session.AffectedTests(t.Context(), "--nowhere")
	kit.Equal(t, "a bad revision", kit.Code(err), messages.CodeInvalidArgument)
	kit.Equal(t, "starts", engine.Stats().Starts, 0)
}

func TestTheTestsActionPagesItsFilesAndNeverCutsItsCommand(t *testing.T) {
	root := kit.Workspace(t, "-- a.py --\n-- test_other.py --\n")
	for i := range 100 {
		kit.Write(t, root, fmt.Sprintf("test_%03d.py", i), "import a\n")
	}
	_, session := openTested(t, root, "max_output_bytes = 2048")
	result, err := session.Tool().Call(t.Context(), []byte(`{"action":"tests","path":"a.py","offset":10}`))
	kit.Check(t, err)
	data, _ := json.Marshal(result)
	kit.Equal(t, "it fits", len(data) <= 2048, true)
	shown := len(result.Tests.Files)
	extent := fmt.Sprintf("%d of 100; next page: offset=%d)", shown, 10+shown)
	kit.Contains(t, result.String(), "run: python3 -m pytest\n test_010.py\n", extent)

	for arguments, want := range map[string]string{
		`{"action":"tests"}`:                  "unavailable: what has changed is not known",
		`{"action":"tests","path":"b.py"}`:    `invalid_argument: "b.py" does not exist`,
		`{"action":"tests","path":"private"}`: "denied: ",
		`{"action":"tests","path":"../a.py"}`: "denied: ",
	} {
		_, err := session.Tool().Call(t.Context(), []byte(arguments))
		kit.Contains(t, fmt.Sprint(err), want)
	}
}

func TestTheCommandRunsJustTheNamedTests(t *testing.T) {
	kit.Program(t, "node")
	const folder = "-it's $(exit 1)\n*\x1b\n"
	root := kit.Workspace(t, "")
	kit.Write(t, root, folder+"/package.json", "{}")
	kit.Write(t, root, folder+"/a.js", "module.exports = 'the named test ran'")
	kit.Write(t, root, folder+"/-a.test.js", "require('node:test')(require('./a'), () => {})")
	kit.Write(t, root, folder+"/b.test.js", "require('node:test')('the other', () => {})")
	_, session := openTested(t, root, "")
	result, err := session.Query(t.Context(), messages.Query{Action: messages.Tests, Path: folder + "/a.js"})
	kit.Check(t, err)
	kit.Equal(t, "lines of text", strings.Count(result.String(), "\n")+1, 2)
	shell := exec.Command("sh", "-c", result.Tests.Command)
	shell.Dir = root
	out, err := shell.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "the named test ran") || strings.Contains(string(out), "the other") {
		t.Errorf("%s: %v\n%s", result.Tests.Command, err, out)
	}
}
