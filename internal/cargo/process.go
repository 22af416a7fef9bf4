package cargo

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/job"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
)

// maxComplaintBytes bounds what is kept of Cargo's standard error. Its first error
// is the one that matters.
const maxComplaintBytes = 64 << 10

// options are those of the server's that say how Cargo is run, in rust-analyzer's
// names, so that both see the same build.
type options struct {
	Cargo struct {
		// Features is a list, or "all".
		Features          json.RawMessage
		NoDefaultFeatures bool
		ExtraEnv          map[string]string
	}
}

func (c *check) options() (o options) {
	_ = json.Unmarshal(c.Install.Options, &o) // the server reports one of the wrong type
	return o
}

func (o options) featureFlags() (flags []string) {
	var list []string
	if string(o.Cargo.Features) == `"all"` {
		flags = append(flags, "--all-features")
	} else if json.Unmarshal(o.Cargo.Features, &list) == nil && len(list) > 0 {
		flags = append(flags, "--features="+strings.Join(list, ","))
	}
	if o.Cargo.NoDefaultFeatures {
		flags = append(flags, "--no-default-features")
	}
	return flags
}

// environment is the server's, moved to this scratch.
func (c *check) environment() (list []string) {
	env := map[string]string{}
	for name, value := range c.options().Cargo.ExtraEnv {
		// These have Cargo keep the server's lock file elsewhere. The first would
		// also let unstable code pass.
		if name != "RUSTC_BOOTSTRAP" && name != "CARGO_RESOLVER_LOCKFILE_PATH" && !strings.HasPrefix(name, "CARGO_UNSTABLE_") {
			env[name] = value
		}
	}
	for _, entry := range c.Install.Env {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	// The preset empties this to shut out the workspace's flags, which now count.
	if env["CARGO_ENCODED_RUSTFLAGS"] == "" {
		delete(env, "CARGO_ENCODED_RUSTFLAGS")
	}
	maps.Copy(env, map[string]string{
		"HOME": c.Scratch, "TMPDIR": filepath.Join(c.Scratch, "tmp"), "XDG_CACHE_HOME": filepath.Join(c.Scratch, ".cache"),
		"CARGO_TARGET_DIR": c.shadow.target(), "CARGO_BUILD_BUILD_DIR": c.shadow.target(), "CARGO_TERM_COLOR": "never",
	})
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}

// cargo runs Cargo in a folder of the shadow, and passes each line of its output to
// read. If it fails, complaint is its standard error, and is not empty.
func (c *check) cargo(ctx context.Context, dir string, read func(line []byte), args ...string) (complaint string, err error) {
	stdin, errIn := os.Open(os.DevNull)
	stdout, stdoutEnd, errOut := os.Pipe()
	stderr, stderrEnd, errErr := os.Pipe()
	defer closeAll(stdout, stderr)
	if runtime.GOOS == "windows" {
		closeAll(stdin, stdoutEnd, stderrEnd)
		return "", fail.New(messages.CodeUnavailable, "cargo check is not run on Windows; turn run_workspace_code off, and run it yourself")
	}
	var process sandbox.Process
	if err = errors.Join(errIn, errOut, errErr); err == nil {
		process, err = c.Backend.Start(ctx, job.Bounded(c.Limits, sandbox.Spec{
			// Cargo takes its settings from the working folder, and a sandbox starts in the root.
			Program: "/bin/sh", Args: append([]string{"-c", `cd "$0" && exec "$CARGO" "$@"`, c.shadow.path(dir)}, args...),
			Env: c.environment(), Stdin: stdin, Stdout: stdoutEnd, Stderr: stderrEnd,
			Workspace: c.Workspace.Root, ReadPaths: c.Install.ReadPaths, Secrets: c.Secrets, Scratch: c.Scratch, RunsWorkspaceCode: true,
		}))
	}
	if closeAll(stdin, stdoutEnd, stderrEnd); err != nil {
		return "", fail.New(messages.CodeUnavailable, "cargo cannot be started: %w", err)
	}
	defer context.AfterFunc(ctx, process.Kill)()

	var readers sync.WaitGroup
	var text []byte
	var unread error
	readers.Go(func() {
		text, _ = io.ReadAll(io.LimitReader(stderr, maxComplaintBytes))
		_, _ = io.Copy(io.Discard, stderr)
	})
	readers.Go(func() {
		lines := bufio.NewScanner(stdout)
		lines.Buffer(nil, c.Limits.MaxFrameBytes)
		for lines.Scan() {
			if read(lines.Bytes()); c.Progress != nil {
				c.Progress()
			}
		}
		if unread = lines.Err(); unread != nil {
			process.Kill()
		}
	})
	exit := process.Wait()
	readers.Wait()
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case unread != nil:
		return "", fail.New(messages.CodeLimitExceeded, "cargo printed a line of more than %d bytes; raise max_frame_bytes", c.Limits.MaxFrameBytes)
	case job.Overstep(c.Limits, exit) != "":
		return "", fail.New(messages.CodeLimitExceeded, "cargo check %s", job.Overstep(c.Limits, exit))
	case exit != nil && len(text) == 0:
		return exit.Error(), nil
	case exit != nil:
		return c.shadow.original(strings.ToValidUTF8(string(text), "")), nil
	}
	return "", nil
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
