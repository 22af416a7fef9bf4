// Command agents runs a real coding agent against a scripted model on loopback,
// after lspfleet setup, and checks that the hook's reports reach that model. It
// prints the hook's events and replies, which the tests of the command replay.
//
// The agent, lspfleet and gopls must be on PATH. The agent gets a home of its own.
// A network namespace keeps it from calling its makers:
//
//	go build -o agents ./test/agents
//	unshare -rn sh -c 'ip link set lo up; ./agents claude' >test/command/testdata/agents/claude.jsonl
//
// With the arguments "claude late", it checks that a late verdict wakes Claude Code. That takes over a
// minute, and is not recorded. A run that fails leaves the agent's home, with the model's requests in it.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func main() {
	var err error
	if len(os.Args) == 3 && os.Args[1] == "editor" {
		err = serveEditor(os.Args[2])
	} else {
		err = run(strings.Join(os.Args[1:], " "), os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

const usualConfig = "[limits]\nwrite_wait_seconds = 60\n[[lsp_servers]]\npreset = \"gopls\"\n"

// prepare makes the project and sets the agent up. Then it puts a script in the
// command's place, which keeps each event, the project's files, and the reply. It takes
// one event at a time, as a replay does. As an MCP server the script is the editor, so
// that no agent needs a second entry for that.
const prepare = `
mkdir -p bin tmp events shop/cart .config/lspfleet
cp "$(command -v lspfleet)" bin/lspfleet
printf %s "$CONFIG" >.config/lspfleet/config.toml
cd shop
printf 'module shop\n\ngo 1.22\n' >go.mod
printf 'package cart\n\n` + oldLine + `\n' >cart/cart.go
printf 'package cart\n\nconst Label, Owner, Currency, Limit = 1, 2, 3, 4\n' >cart/names.go
printf 'package main\n\nimport "shop/cart"\n\nfunc main() { println(cart.Total(nil)) }\n\n' >main.go
printf 'var _ = cart.%s\n' Label Owner Currency Limit >>main.go
echo '{"cells":[{"id":"a","cell_type":"markdown","metadata":{},"source":["Old"]}],"metadata":{},"nbformat":4}' >notes.ipynb
git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm start
~/bin/lspfleet setup "$AGENT"
mv ~/bin/lspfleet ~/bin/real
cat >~/bin/lspfleet <<END
#!/bin/sh
[ "\$1" = hook ] || exec $SELF editor $HOME/shop
exec 9>$HOME/lock
case "\$*" in *--wake) ;; *) flock 9 ;; esac
name=$HOME/events/\$(date +%s%N)
cat >\$name.event
echo "\$@" >\$name.args
(cd $HOME/shop; for file in go.mod main.go cart/*; do echo "-- \$file --"; cat \$file; done) >\$name.files
$HOME/bin/real "\$@" <\$name.event >\$name.reply 9>&-
status=\$?
cat \$name.reply
exit \$status
END
chmod +x ~/bin/lspfleet
`

// finish stops the daemon, which would outlive its folder if the agent has not ended its session.
const finish = `~/bin/real status --json | sed -n 's/.*"pid": *\([0-9]*\).*/\1/p' | xargs -r kill`

func run(name string, out io.Writer) error {
	storyOf, known := stories[name]
	if !known {
		return errors.New("give the name of one agent, as lspfleet setup takes it")
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// With an empty cache, the first review would take most of the run.
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		return err
	}
	home, err := os.MkdirTemp("", "agent")
	if err != nil {
		return err
	}
	s := storyOf(filepath.Join(home, "shop/cart/cart.go"))
	m := &model{
		main:     conversation{name: "main", steps: s.main},
		subagent: conversation{name: "subagent", steps: s.subagent},
	}
	server := httptest.NewServer(m)
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-ec", "trap \"$FINISH\" EXIT"+prepare+s.script)
	cmd.Dir = home
	cmd.Stdout = os.Stderr
	cmd.Stderr = os.Stderr
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + filepath.Join(home, "tmp"), "SELF=" + self,
		"CONFIG=" + cmp.Or(s.config, usualConfig),
		"AGENT=" + strings.Fields(name)[0], "MODEL=" + server.URL, "PROMPT=" + task, "FINISH=" + finish,
		"GOCACHE=" + strings.TrimSpace(string(cache)),
	}
	err = cmd.Run()
	server.Close()
	printErr := printEvents(home, s.unawaited, out)
	if err := errors.Join(err, m.main.verify(), m.subagent.verify(), printErr); err != nil {
		requests := strings.Join(slices.Concat(m.main.heard, m.subagent.heard), "\n")
		saveErr := os.WriteFile(filepath.Join(home, "requests.jsonl"), []byte(requests), 0o600)
		return errors.Join(err, saveErr, errors.New("see "+home))
	}
	return os.RemoveAll(home)
}

// printEvents prints a line for each run of the hook, with the home renamed. It has
// the project's files, as a txtar archive, whenever they have changed.
func printEvents(home, unawaited string, out io.Writer) error {
	events, err := filepath.Glob(filepath.Join(home, "events", "*.event"))
	read := func(path string) []byte {
		data, bad := os.ReadFile(path)
		err = errors.Join(err, bad)
		return data
	}
	// The home is also in names where dashes stand for its slashes.
	renameHome := strings.NewReplacer(home, "/home/me", strings.ReplaceAll(home, "/", "-"), "-home-me")
	last := ""
	for _, path := range events {
		stem := strings.TrimSuffix(path, "event")
		if unawaited != "" && strings.Contains(string(read(stem+"args"))+string(read(path)), unawaited) {
			continue
		}
		step := struct {
			Files string          `json:"files,omitempty"`
			Event json.RawMessage `json:"event"`
			Reply json.RawMessage `json:"reply,omitempty"`
		}{Event: read(path), Reply: read(stem + "reply")}
		if files := string(read(stem + "files")); files != last {
			step.Files, last = files, files
		}
		line, badJSON := json.Marshal(step)
		_, badOut := fmt.Fprintln(out, renameHome.Replace(string(line)))
		err = errors.Join(err, badJSON, badOut)
	}
	return err
}
