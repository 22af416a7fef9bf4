package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// This file plays the turns again, against another way to learn of errors: an MCP server with a tool that
// the agent calls after each write. The truths are known by then, so the peer has the machine to itself.

// A peer is read from a file, such as testdata/gopls.toml.
type peer struct {
	Name         string
	Command      []string
	Files        *regexp.Regexp
	FilePattern  *regexp.Regexp `toml:"file_pattern"`
	ErrorPattern *regexp.Regexp `toml:"error_pattern"`
	Start, Write call
}

type call struct{ Tool, Arguments string }

func readPeer(path string) (p peer, err error) {
	read, err := toml.DecodeFile(path, &p)
	switch {
	case err != nil:
		return p, err
	case len(read.Undecoded()) > 0:
		return p, fmt.Errorf("a peer has no key %s", read.Undecoded()[0])
	case p.Name == "" || len(p.Command) == 0 || p.Files == nil || p.ErrorPattern == nil || p.Write.Tool == "":
		return p, errors.New("a peer needs name, command, files, error_pattern and write.tool")
	case p.FilePattern != nil && p.FilePattern.NumSubexp() != 1:
		return p, errors.New("file_pattern needs one group, for the path")
	}
	return p, nil
}

// filesWithErrors reads a reply. Its errors are in the file that was asked about, until a line names another.
func (p peer) filesWithErrors(reply, root, asked string) (files []string) {
	file := asked
	for line := range strings.Lines(reply) {
		if p.FilePattern != nil && p.FilePattern.MatchString(line) {
			file = strings.TrimPrefix(p.FilePattern.FindStringSubmatch(line)[1], root+"/")
		}
		if p.ErrorPattern.MatchString(line) {
			files = append(files, file)
		}
	}
	return files
}

// A peerSession is a peer that runs.
type peerSession struct {
	*replay
	peer
	server *mcp.ClientSession
}

// playPeer adds the peer's wait to each outcome.
func (r *replay) playPeer(ctx context.Context, p peer) (err error) {
	if err := r.checkout.restore(); err != nil {
		return err
	}
	// As for lspfleet, this gives it the user's build caches, and empty ones of its own.
	user, err := newAgent(r.checkout, p.Command[0])
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, removeWhenStill(user.home)) }()
	cmd := exec.CommandContext(ctx, user.program, p.Command[1:]...)
	// With a pipe, the wait for the peer's exit would be for its language servers too.
	complaints, err := os.Create(filepath.Join(user.home, "stderr"))
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			said, _ := os.ReadFile(complaints.Name()) // it only adds to the error
			err = fmt.Errorf("%w\n%s", err, quote("stderr", string(said), fewLines))
		}
		err = errors.Join(err, complaints.Close())
	}()
	cmd.Dir, cmd.Env, cmd.Stderr = r.checkout.root, user.env, complaints
	client := mcp.NewClient(&mcp.Implementation{Name: "replay", Version: "1"}, nil)
	//nolint:staticcheck // Roots are deprecated, but servers still go by them.
	client.AddRoots(&mcp.Root{URI: (&url.URL{Scheme: "file", Path: r.checkout.root}).String()})

	start := time.Now()
	// Later versions of the protocol have no roots, by which a server knows what to watch.
	server, err := client.Connect(ctx, &mcp.CommandTransport{Command: cmd}, &mcp.ClientSessionOptions{ProtocolVersion: "2025-06-18"})
	if err != nil {
		return err
	}
	// How the peer exits is not measured.
	defer func() { _ = server.Close() }()
	s := peerSession{r, p, server}
	if p.Start.Tool != "" {
		if _, err := s.call(ctx, p.Start, nil); err != nil {
			return err
		}
	}
	return s.playTurns(ctx, time.Since(start))
}

// removeWhenStill removes a folder in which a peer's language servers may write for a moment after it has exited.
func removeWhenStill(dir string) (err error) {
	for range 100 {
		err = os.RemoveAll(dir)
		if err == nil {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	return err
}

func (s peerSession) playTurns(ctx context.Context, starting time.Duration) error {
	sleep(ctx, s.options.pause)
	var waits []wait
	var changed []string
	for _, o := range s.outcomes {
		var handed turn
		if o.handed > 0 {
			handed = s.outcomes[o.handed-1].turn
		}
		if err := s.checkout.reset(handed.edits); err != nil {
			return err
		}
		// A peer that keeps files open would otherwise go on with the last turn's texts.
		if restored := append(changed, handed.paths()...); len(restored) > 0 {
			if _, err := s.ask(ctx, restored); err != nil {
				return err
			}
		}
		changed = append(handed.paths(), o.turn.paths()...)
		w, err := s.playTurn(ctx, o)
		if err != nil {
			return err
		}
		s.printf("%3d %s: waited %.1f s, missed %d of %d errors\n", o.turn.number, w.name, w.took.Seconds(), w.missedErrors, len(o.fresh))
		waits = append(waits, w)
	}
	waits[0].took += starting
	for i, w := range waits {
		s.outcomes[i].waits = append(s.outcomes[i].waits, w)
	}
	return nil
}

func (s peerSession) playTurn(ctx context.Context, o outcome) (wait, error) {
	var took time.Duration
	var shown []string
	sleep(ctx, s.options.pause)
	for _, edits := range o.turn.steps() {
		if err := s.checkout.apply(edits...); err != nil {
			return wait{}, err
		}
		sleep(ctx, s.options.pause)
		start := time.Now()
		files, err := s.ask(ctx, turn{edits: edits}.paths())
		if err != nil {
			return wait{}, err
		}
		took += time.Since(start)
		shown = append(shown, files...)
	}
	return newWait(s.Name, took, o.fresh, shown), nil
}

var oneFile = regexp.MustCompile(`\$FILE\b`)

// ask calls the tool about some changed files, and returns the files in which it shows errors.
func (s peerSession) ask(ctx context.Context, changed []string) (shown []string, err error) {
	files := slices.DeleteFunc(changed, func(path string) bool { return !s.Files.MatchString(path) || !s.checkout.exists(path) })
	if !oneFile.MatchString(s.Write.Arguments) {
		reply, err := s.call(ctx, s.Write, files)
		return s.filesWithErrors(reply, s.checkout.root, ""), err
	}
	for _, file := range files {
		reply, err := s.call(ctx, s.Write, []string{file})
		if err != nil {
			return nil, err
		}
		shown = append(shown, s.filesWithErrors(reply, s.checkout.root, file)...)
	}
	return shown, nil
}

// call returns the text of a tool's reply. A tool's own failure is a reply too, as it is to an agent.
func (s peerSession) call(ctx context.Context, c call, files []string) (string, error) {
	paths := []string{}
	for _, file := range files {
		paths = append(paths, s.checkout.abs(file))
	}
	root, _ := json.Marshal(s.checkout.root) // strings always encode
	list, _ := json.Marshal(paths)
	only := list[1 : len(list)-1]
	arguments := strings.NewReplacer("$ROOT", string(root), "$FILES", string(list), "$FILE", string(only)).Replace(c.Arguments)
	result, err := s.server.CallTool(ctx, &mcp.CallToolParams{Name: c.Tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", c.Tool, arguments, err)
	}
	var reply string
	for _, content := range result.Content {
		if text, isText := content.(*mcp.TextContent); isText {
			reply += text.Text + "\n"
		}
	}
	switch {
	case s.options.verbose:
		s.printf("%s", quote("peer", reply, allLines))
	case result.IsError:
		s.printf("%s", quote("failed", reply, 1))
	}
	return reply, nil
}
