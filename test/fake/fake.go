// Package fake builds and configures the scripted language server in
// test/fake/server, which tests run as a real process in the real sandbox.
//
// It serves a toy language, one statement a line:
//
//	func NAME ARITY {   declares a function, up to a line with }
//	call NAME ARITY     an error unless such a function is declared in some file
//	import PATH         an error unless that file exists
//	error TEXT          a diagnostic; so are warning and hint. " code:CODE" may follow.
//	)]}                 an error: the start of the generic planted fault
//	errors N            N errors
//	check COMMAND       runs a command whenever the file is checked
//	symbols COMMAND     runs a command when the file's symbols are asked for
//	do COMMAND          runs a command on any request about this line
//
// As a checker it finds the same errors, but for those that start with "false", and knows:
//
//	strict TEXT         an error
//	embed PATH          an error unless that file exists
//	judge COMMAND       runs a command, whose output is an error
//
// Like real servers, it reads closed files once, and again only when notified that
// they have changed. The commands are in server/commands.go.
package fake

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

// programVariable passes the built server on to a test binary's own children.
const programVariable = "LSPFLEET_TEST_FAKE"

// Main builds the server, and runs a package's tests under goleak.
func Main(m *testing.M) {
	if Program() != "" {
		// A parent has built it. This call exits.
		goleak.VerifyTestMain(m)
	}
	dir, err := os.MkdirTemp("", "lspfleet-fake-")
	if err == nil {
		err = buildServer(dir)
	}
	exit := func(code int) {
		_ = os.RemoveAll(dir)
		os.Exit(code)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "building the fake server:", err)
		exit(1)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(exit))
}

// buildServer builds the server into a folder, and makes it the [Program].
func buildServer(dir string) error {
	name := "fake-server"
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	if err := os.Setenv(programVariable, filepath.Join(dir, name)); err != nil {
		return err
	}
	build := exec.Command("go", "build", "-o", Program(), "github.com/lspfleet/lspfleet/test/fake/server")
	build.Stderr = os.Stderr
	return build.Run()
}

// Program is the path of the built server.
func Program() string { return os.Getenv(programVariable) }

// Server configures the fake for files that end in .fk.
func Server(s script.Script) lspfleet.ServerConfig {
	s.StaysInGroup = s.StaysInGroup || kit.Unconfined()
	arg, _ := json.Marshal(s) // plain fields always encode
	return lspfleet.ServerConfig{
		Name: "fake", Command: Program(), Args: []string{string(arg)}, Extensions: []string{"fk"},
		Lifetime:    "session",
		EmptyErrors: []string{"nothing here"},
		// Tests count what the server is sent.
		PlantedFault: new(""),
	}
}

// Checker configures the fake as the checker of those files.
func Checker(s script.Script) lspfleet.CheckerConfig {
	server := Server(s)
	return lspfleet.CheckerConfig{
		Name: "judge", Command: server.Command, Args: append(server.Args, "check"), Extensions: server.Extensions,
		Pattern: `^(?P<path>[^:]+):(?P<line>\d+): (?P<message>.*)`,
	}
}
