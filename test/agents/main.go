// Command agents runs a real coding agent against a scripted model on loopback,
// after lspfleet setup, and checks that the hook's reports reach that model. It
// prints the hook's events and replies, which the tests of the command replay.
//
// The agent, lspfleet and gopls must be on PATH. The agent gets a home of its own.
// A network namespace keeps it from calling its makers:
//
//	go build -o agents ./test/agents
//	unshare -rn sh -c 'ip link set lo up; ./agents claude' >test/command/testdata/agents/claude.jsonl
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

func main() {
	if err := run(strings.Join(os.Args[1:], " "), os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// prepare makes the project and sets the agent up. Then it puts a script in the
// command's place, which keeps each event, the project's files, and the reply.
const prepare = `
mkdir -p bin tmp events shop/cart .config/lspfleet
cp "$(command -v lspfleet)" bin/lspfleet
printf '[limits]\nwrite_wait_seconds = 60\n[[lsp_servers]]\npreset = "gopls"\n' >.config/lspfleet/config.toml
cd shop
printf 'module shop\n\ngo 1.22\n' >go.mod
printf 'package cart\n\n` + oldLine + `\n' >cart/cart.go
printf 'package cart\n\nconst Label = "cart"\n' >cart/label.go
printf 'package main\n\nimport "shop/cart"\n\nvar total = cart.Total(nil)\n\nfunc main() { println(cart.Label, total) }\n' >main.go
git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm start
~/bin/lspfleet setup "$AGENT"
mv ~/bin/lspfleet ~/bin/real
cat >~/bin/lspfleet <<END
#!/bin/sh
[ "\$1" = hook ] || exec $HOME/bin/real "\$@"
name=$HOME/events/\$(date +%s%N)
cat >\$name.event
(cd $HOME/shop; for file in go.mod main.go cart/*; do echo "-- \$file --"; cat \$file; done) >\$name.files
$HOME/bin/real "\$@" <\$name.event >\$name.reply
cat \$name.reply
END
chmod +x ~/bin/lspfleet
`

// finish stops the daemon, which would outlive its folder if the agent has not ended its session.
const finish = `~/bin/real status --json | sed -n 's/.*"pid": *\([0-9]*\).*/\1/p' | xargs -r kill`

func run(name string, out io.Writer) (err error) {
	home, err := os.MkdirTemp("", "agent")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(home)) }()
	a, known := agents(filepath.Join(home, "shop/cart/cart.go"))[name]
	if !known {
		return errors.New("give the name of one agent, as lspfleet setup takes it")
	}
	m := &model{calls: a.calls, ending: a.ending}
	server := httptest.NewServer(m)
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-ec", "trap \"$FINISH\" EXIT"+prepare+a.script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = home, os.Stderr, os.Stderr
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + filepath.Join(home, "tmp"),
		"AGENT=" + name, "MODEL=" + server.URL, "PROMPT=Add tax to the cart.", "FINISH=" + finish,
	}
	err = cmd.Run()
	server.Close()
	return errors.Join(err, a.verify(m.heard), printEvents(home, out))
}

// verify checks that each report is in the request that follows its cause.
func (a agent) verify(heard []string) error {
	wanted := []*regexp.Regexp{regexp.MustCompile(`main.go:5:\d+: error: not enough arguments`), regexp.MustCompile(`main.go:7:\d+: error: undefined: cart.Label`)}
	if a.sentBack {
		wanted = append(wanted, regexp.MustCompile(`(?s)not enough arguments.*Done\..*not enough arguments`))
	}
	for i, report := range wanted {
		if n := len(a.calls) - 1 + i; n >= len(heard) || !report.MatchString(heard[n]) {
			return fmt.Errorf("request %d of the model's %d lacks %s", n+1, len(heard), report)
		}
	}
	return nil
}

// printEvents prints a line for each run of the hook, with the home renamed. It has
// the project's files, as a txtar archive, whenever they have changed.
func printEvents(home string, out io.Writer) error {
	events, err := filepath.Glob(filepath.Join(home, "events", "*.event"))
	read := func(path string) []byte {
		data, bad := os.ReadFile(path)
		err = errors.Join(err, bad)
		return data
	}
	last := ""
	for _, path := range events {
		stem := strings.TrimSuffix(path, "event")
		step := struct {
			Files string          `json:"files,omitempty"`
			Event json.RawMessage `json:"event"`
			Reply json.RawMessage `json:"reply,omitempty"`
		}{Event: read(path), Reply: read(stem + "reply")}
		if files := string(read(stem + "files")); files != last {
			step.Files, last = files, files
		}
		line, badJSON := json.Marshal(step)
		renamed := strings.NewReplacer(home, "/home/me", strings.ReplaceAll(home, "/", "-"), "-home-me").Replace(string(line))
		_, badOut := fmt.Fprintln(out, renamed)
		err = errors.Join(err, badJSON, badOut)
	}
	return err
}
