// Package git reads a repository's commits, index and branches.
//
// A repository is untrusted, and its configuration can name programs: filters,
// a file monitor, hooks, a way to fetch. So this package uses only commands that
// never compare or convert a working file, and switches off what is left. It
// writes nothing, not even the index's cache of file times.
package git

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// An ID names a commit or a file's content, in hexadecimal.
type ID string

// IsValid reports whether an ID has the form of one, and so is safe to pass to Git.
func (id ID) IsValid() bool {
	sum, err := hex.DecodeString(string(id))
	return err == nil && (len(sum) == sha1.Size || len(sum) == sha256.Size)
}

// A Repository is the one that holds a root. Its paths are relative to that
// root, and it lists nothing outside it.
type Repository struct {
	program, root string
	// dir is Git's own folder for this worktree, and common the one that all worktrees share.
	dir, common string
}

// Open finds the repository that holds root, which is absolute and free of links.
func Open(ctx context.Context, root string) (*Repository, error) {
	program, err := findProgram(root)
	if err != nil {
		return nil, err
	}
	r := &Repository{program: program, root: root}
	out, err := r.output(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, err
	}
	r.dir = strings.TrimSuffix(out, "\n")
	r.common = r.dir
	if parent := filepath.Dir(r.dir); filepath.Base(parent) == "worktrees" {
		r.common = filepath.Dir(parent)
	}
	return r, nil
}

// findProgram passes over a git that the workspace has put on PATH.
func findProgram(root string) (string, error) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path, err := exec.LookPath(filepath.Join(dir, "git"))
		if err != nil || !filepath.IsAbs(dir) {
			continue
		}
		if real, err := filepath.EvalSymlinks(path); err == nil && !workspace.Within(root, real) {
			return path, nil
		}
	}
	return "", fail.New(messages.CodeUnavailable, "git is not on PATH, outside the workspace; install it")
}

func (r *Repository) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, r.program, append([]string{"--no-pager", "-c", "core.fsmonitor="}, args...)...)
	cmd.Dir = r.root
	// Inside a Git hook, the variables are about another folder and another index.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_") && !strings.HasPrefix(v, "GIT_CONFIG_")
	})
	// A partial clone fetches what it lacks, by a program of its choice. Versions
	// that do not know the first variable obey the second.
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_OPTIONAL_LOCKS=0")
	return cmd
}

func (r *Repository) output(ctx context.Context, args ...string) (string, error) {
	return r.pipe(ctx, "", args...)
}

func (r *Repository) pipe(ctx context.Context, input string, args ...string) (string, error) {
	cmd := r.command(ctx, args...)
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(plain.Line(string(exit.Stderr), 400))
	}
	switch {
	case err == nil:
		return string(out), nil
	case ctx.Err() != nil:
		return "", fail.Context(ctx)
	}
	return "", fail.New(messages.CodeUnavailable, "git %s failed in %s: %w", args[0], r.root, err)
}

// Commit resolves a revision as a person types it.
func (r *Repository) Commit(ctx context.Context, revision string) (ID, error) {
	out, err := r.output(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}")
	if err != nil && ctx.Err() == nil {
		const text = "%.100q is not a commit of this repository; check the name, and fetch it if the clone is shallow"
		err = fail.New(messages.CodeInvalidArgument, text, revision)
	}
	return ID(strings.TrimSpace(out)), err
}

// Read returns the contents that the IDs name. One that the repository lacks, or
// that is larger than maxBytes, is left out.
func (r *Repository) Read(ctx context.Context, ids []ID, maxBytes int) (map[ID]string, error) {
	contents := map[ID]string{}
	if len(ids) == 0 {
		return contents, nil
	}
	var input bytes.Buffer
	for _, id := range ids {
		input.WriteString(string(id) + "\n")
	}
	cmd := r.command(ctx, "cat-file", "--batch")
	cmd.Stdin = &input
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fail.From(err, messages.CodeUnavailable)
	}
	// Git may stop at an object that it lacks. The rest is then missing too.
	out := bufio.NewReader(pipe)
	for err == nil {
		err = readObject(out, contents, maxBytes)
	}
	_ = pipe.Close()
	_ = cmd.Wait()
	if ctx.Err() != nil {
		return nil, fail.Context(ctx)
	}
	return contents, nil
}

// readObject reads "ID KIND SIZE", the content and a newline, or "ID missing".
func readObject(out *bufio.Reader, contents map[ID]string, maxBytes int) error {
	line, err := out.ReadString('\n')
	header := strings.Fields(line)
	if err != nil || len(header) != 3 {
		return err
	}
	size, err := strconv.Atoi(header[2])
	if err != nil {
		return err
	}
	if size > maxBytes {
		_, err = out.Discard(size + 1)
		return err
	}
	content := make([]byte, size+1)
	if _, err := io.ReadFull(out, content); err != nil {
		return err
	}
	contents[ID(header[0])] = string(content[:size])
	return nil
}

// Names reports whether id is the name of a working file's content, as it is or
// with the line endings that Git would store.
func (id ID) Names(content string) bool {
	return id != "" && (id.hashes(content) || strings.Contains(content, crlf) && id.hashes(strings.ReplaceAll(content, crlf, lf)))
}

const crlf, lf = "\r\n", "\n"

func (id ID) hashes(content string) bool {
	if len(id) == 2*sha256.Size {
		return name(sha256.New(), content) == id
	}
	return NameOf(content) == id
}

// NameOf is the name that most repositories would give to a content.
func NameOf(content string) ID { return name(sha1.New(), content) }

func name(sum hash.Hash, content string) ID {
	_, _ = fmt.Fprintf(sum, "blob %d\x00%s", len(content), content)
	return ID(hex.EncodeToString(sum.Sum(nil)))
}

// CheckedOut returns stored content as a working file of that size had it. It
// fails if Git had converted more than the line endings.
func CheckedOut(content string, size int64) (string, bool) {
	if int64(len(content)) != size {
		content = strings.ReplaceAll(content, lf, crlf)
	}
	return content, int64(len(content)) == size
}
