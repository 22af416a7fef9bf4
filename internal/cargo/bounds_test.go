//go:build linux

package cargo_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet/internal/cargo"
	"github.com/lspfleet/lspfleet/internal/workspace"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/test/kit"
)

func withBuildScript(body string) string {
	return "-- Cargo.toml --\n" + manifest("p") + "-- src/lib.rs --\n-- build.rs --\nfn main() {\n" + body + "\n}\n"
}

func TestBothStatesStayWarm(t *testing.T) {
	r := newRig(t, withBuildScript(`use std::io::Write;
let log = std::env::var("HOME").unwrap() + "/runs";
std::fs::OpenOptions::new().create(true).append(true).open(log).unwrap().write_all(b"x").unwrap();`))
	kit.Check(t, exec.Command("git", "init", "-q", r.root).Run())
	kit.Check(t, exec.Command("git", "-C", r.root, "add", ".").Run())
	// A file that is as new as its link is copied once, which costs a build.
	kit.Eventually(t, "the files have settled", func() bool {
		stamp, err := workspace.Lstamp(r.root + "/build.rs")
		return err == nil && stamp.SettledAt(time.Now())
	})
	for range 3 {
		r.checker = cargo.Checker{} // as after a discard
		r.want(r.check())
		r.want(r.earlier(map[string]*string{"src/lib.rs": new("pub const X: u8 = true;")}), "src/lib.rs:1:19 E0308")
	}
	runs, err := os.ReadFile(r.Scratch + "/runs")
	kit.Check(t, err)
	kit.Equal(t, "the runs of the build script", string(runs), "xx")
}

func TestCancellingEndsTheTree(t *testing.T) {
	r := newRig(t, withBuildScript(`let home = std::env::var("HOME").unwrap();
let held = std::fs::File::create(home.clone() + "/held").unwrap();
held.lock().unwrap();
std::fs::write(home + "/running", "").unwrap();
loop { std::thread::park() }`))
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() {
		_, err := r.checker.Check(ctx, r.Request)
		done <- err
	}()
	kit.Eventually(t, "the build script runs", func() bool { _, err := os.Stat(r.Scratch + "/running"); return err == nil })
	held, err := os.Open(r.Scratch + "/held")
	kit.Check(t, err)
	defer func() { _ = held.Close() }()
	lock := func() error { return syscall.Flock(int(held.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }
	kit.Equal(t, "a lock while it runs", lock(), error(syscall.EWOULDBLOCK))
	cancel()
	kit.Equal(t, "the code", kit.Code(<-done), messages.CodeCancelled)
	kit.Check(t, lock())
}

func TestBuildScriptIsConfined(t *testing.T) {
	r := newRig(t, withBuildScript(`assert!(std::fs::write("notes.txt", "changed").is_err());
assert_eq!(std::fs::read_to_string("notes.txt").unwrap(), "secret\n");
for hidden in [".env", "private/key.rs"] { assert_eq!(std::fs::read_to_string(hidden).unwrap_or_default(), "") }`)+
		"-- notes.txt --\nsecret\n-- .env --\nsecret\n-- private/key.rs --\nsecret\n")
	r.Secrets = []sandbox.Secret{{Path: r.root + "/.env"}, {Path: r.root + "/private"}}
	r.want(r.check())
	r.write("private/key.rs", "secret, and changed")
	r.write("src/lib.rs", "\n")
	r.want(r.check("private/key.rs", "src/lib.rs"))
}

// The workspace's code can leave anything in the scratch.
func TestShadowIsMendedWithoutFollowingWhatIsInIt(t *testing.T) {
	r := newRig(t, two)
	r.want(r.check())
	outside, shadow := kit.Workspace(t, "-- lib.rs --\nkept\n"), filepath.Join(r.Scratch, "current/tree", r.root)
	kit.Check(t, os.RemoveAll(shadow+"/crates/a/src"))
	kit.Check(t, os.Symlink(outside, shadow+"/crates/a/src"))
	kit.Check(t, os.RemoveAll(shadow+"/crates/b"))
	kit.Check(t, syscall.Mkfifo(shadow+"/crates/b", 0o600))
	r.write(libA, "pub fn renamed() {}\n")
	r.want(r.check(libA), libB+":1:17 E0425")
	text, err := os.ReadFile(outside + "/lib.rs")
	kit.Check(t, err)
	kit.Equal(t, "the file outside", string(text), "kept\n")
}

func TestOutputIsBounded(t *testing.T) {
	r := newRig(t, "-- Cargo.toml --\n"+manifest("p")+"-- src/lib.rs --\ncompile_error!(\"\\x1b[2J"+strings.Repeat("long ", 2000)+"\");\n")
	message := r.check().Problems["src/lib.rs"][0].Message
	if len([]rune(message)) != r.Limits.MaxMessageChars || strings.Contains(message, "\x1b") {
		t.Errorf("the message has %d characters: %.40q", len([]rune(message)), message)
	}
	r.Limits.MaxFrameBytes = 8 << 10
	r.write("other.txt", "")
	_, err := r.checker.Check(t.Context(), r.Request)
	kit.Equal(t, "the code", kit.Code(err), messages.CodeLimitExceeded)
}
