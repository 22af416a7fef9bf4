package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/lspfleet/lspfleet/framing"
)

// This file has the commands that a test can put in a file or a script. They make the fake answer
// wrongly, misbehave, say what it has seen, or try the sandbox. A comment beside each names its operands.

// run runs commands, which " & " separates, and returns the output of the last.
// It reports whether one of them has answered m, which is nil for a push.
func (s *server) run(m *framing.Message, commands string) (output string, answered bool) {
	for command := range strings.SplitSeq(commands, " & ") {
		verb, arg, _ := strings.Cut(command, " ")
		if s.respond(m, verb, arg) {
			return "", true
		}
		s.misbehave(verb, arg)
		output = s.inspect(verb, arg) + probe(verb, arg)
	}
	return output, false
}

// respond runs the commands that stand in for the answer.
func (s *server) respond(m *framing.Message, verb, arg string) bool {
	first, rest, _ := strings.Cut(arg, " ")
	switch verb {
	case "reply": // JSON, in which ROOT stands for the root's URI
		result := strings.ReplaceAll(arg, "ROOT", "file://"+s.rootPath)
		s.write(framing.Message{ID: m.ID, Result: []byte(result)})
	case "fail": // CODE MESSAGE
		s.write(framing.Message{ID: m.ID, Error: &framing.ResponseError{Code: number(first), Message: rest}})
	case "balk": // TIMES CODE [DATA]
		s.mu.Lock()
		s.counts[arg]++
		balks := s.counts[arg] <= number(first)
		s.mu.Unlock()
		if balks {
			code, data, _ := strings.Cut(rest, " ")
			s.write(framing.Message{ID: m.ID, Error: &framing.ResponseError{Code: number(code), Message: "busy", Data: []byte(data)}})
		}
		return balks
	case "locations": // COUNT PATH
		list := make([]location, number(first))
		for i := range list {
			list[i] = location{"file://" + s.rootPath + "/" + rest, span{position{0, i}, position{0, i + 1}}}
		}
		s.write(framing.Message{ID: m.ID, Result: encode(list)})
	case "nested": // DEPTH of symbols
		const r = `{"start":{"line":0,"character":0},"end":{"line":0,"character":1}}`
		const open = `[{"name":"n","kind":5,"range":` + r + `,"selectionRange":` + r + `,"children":`
		depth := number(arg)
		result := strings.Repeat(open, depth) + "[]" + strings.Repeat("}]", depth)
		s.write(framing.Message{ID: m.ID, Result: []byte(result)})
	case "frame": // BYTES of body, exactly
		head, tail := `{"id":`+string(m.ID)+`,"result":{"contents":"`, `"}}`
		padding := strings.Repeat("x", number(arg)-len(head+tail))
		s.print("Content-Length: " + arg + "\r\n\r\n" + head + padding + tail)
	case "header": // BYTES of header, exactly
		body := `{"id":` + string(m.ID) + `,"result":{"contents":"x"}}`
		head := fmt.Sprintf("Content-Length: %d\r\nContent-Type: ", len(body))
		const end = "\r\n\r\n"
		padding := strings.Repeat("x", number(arg)-len(head+end))
		s.print(head + padding + end + body)
	default:
		return false
	}
	return true
}

var toiling sync.Mutex

// misbehave runs the commands that have an effect, and no output.
func (s *server) misbehave(verb, arg string) {
	switch verb {
	case "hang":
		sleepForever()
	case "toil": // MILLISECONDS, for one answer at a time
		toiling.Lock()
		time.Sleep(time.Duration(number(arg)) * time.Millisecond)
		toiling.Unlock()
	case "spin": // MILLISECONDS
		for end := time.Now().Add(time.Duration(number(arg)) * time.Millisecond); time.Now().Before(end); {
			runtime.Gosched()
		}
	case "narrate": // MILLISECONDS, asleep but for its reports of progress
		for end := time.Now().Add(time.Duration(number(arg)) * time.Millisecond); time.Now().Before(end); {
			s.write(framing.Message{Method: "$/progress", Params: []byte(`{"token":"story","value":{"kind":"report"}}`)})
			time.Sleep(50 * time.Millisecond)
		}
	case "crash": // TEXT for stderr
		fmt.Fprintln(os.Stderr, arg)
		os.Exit(3)
	case "hangup":
		must(os.Stdout.Close())
		sleepForever()
	case "deaf": // stops reading, for good, after this answer
		s.mu.Lock()
	case "print": // TEXT in Go's quoted form, without the quotes
		text, err := strconv.Unquote(`"` + arg + `"`)
		must(err)
		s.print(text)
	case "stderr": // BYTES
		_, _ = os.Stderr.Write(bytes.Repeat([]byte("noise\x1b[1m\n"), number(arg)/10))
	case "notifications": // COUNT
		for i := range number(arg) {
			uri := fmt.Sprint("file://", s.rootPath, "/", i, ".fk")
			s.notify("textDocument/publishDiagnostics", published{URI: uri, Diagnostics: []diagnostic{{Message: "noise"}}})
		}
	case "requests": // COUNT
		for i := range number(arg) {
			s.write(framing.Message{ID: encode(i), Method: "workspace/workspaceFolders"})
		}
	case "grow": // MEGABYTES
		s.ballast = append(s.ballast, bytes.Repeat([]byte{1}, number(arg)<<20))
	case "fill": // MEGABYTES of scratch
		for i := range number(arg) {
			must(os.WriteFile(expand(fmt.Sprint("~/fill", i)), make([]byte, 1<<20), 0o600))
		}
	case "daemon": // a child in a session of its own
		child := exec.Command(os.Args[0], os.Args[1], "daemon")
		if !s.StaysInGroup {
			child.SysProcAttr = ownSession()
		}
		must(child.Start())
	case "brood": // COUNT children, of which any may fail to start
		for range number(arg) {
			child := waitingProgram()
			if _, err := child.StdinPipe(); err != nil {
				continue
			}
			if err := child.Start(); err == nil {
				s.brood = append(s.brood, child)
			}
		}
	case "mark": // NAME, for the test to find in the scratch
		mark(arg)
	case "gate": // NAME, which the test opens by making gate-NAME in the workspace
		mark(arg)
		s.awaitGate(arg)
	}
}

// inspect runs the commands that only have an output.
func (s *server) inspect(verb, arg string) string {
	first, rest, _ := strings.Cut(arg, " ")
	switch verb {
	case "id":
		return s.id
	case "root":
		return s.root
	case "history":
		s.mu.Lock()
		defer s.mu.Unlock()
		return strings.Join(s.history, "\n")
	case "ask": // METHOD PARAMS
		return s.ask(first, strings.ReplaceAll(rest, "ROOT", "file://"+s.rootPath))
	case "repeat": // COUNT TEXT
		return strings.Repeat(rest, number(first))
	}
	return ""
}

// probe tries something that a sandbox may refuse. A path may start with ~.
func probe(verb, arg string) string {
	first, second, _ := strings.Cut(arg, " ")
	var output []byte
	var err error
	switch verb {
	case "write":
		err = os.WriteFile(expand(first), []byte(second), 0o600)
	case "chmod":
		err = os.Chmod(expand(first), 0o777)
	case "rename":
		err = os.Rename(first, second)
	case "read":
		output, err = os.ReadFile(expand(first))
	case "env":
		output = []byte(strings.Join(os.Environ(), "\n"))
	case "dial":
		_, err = net.Dial(first, second)
	default:
		return ""
	}
	if errors.Is(err, fs.ErrNotExist) {
		return "refused: no such file"
	}
	if err != nil {
		return "refused: " + err.Error()
	}
	return "ok " + string(output)
}

func expand(path string) string { return strings.Replace(path, "~", os.Getenv("HOME"), 1) }

func mark(name string) { must(os.WriteFile(expand("~/mark-"+name), nil, 0o600)) }

// awaitGate polls, since the sandbox lets no event in but the protocol's own.
func (s *server) awaitGate(name string) {
	for {
		if _, err := os.Stat(filepath.Join(s.root, "gate-"+name)); err == nil {
			return
		}
		time.Sleep(2 * time.Millisecond)
	}
}

// sleepForever is not taken for a deadlock, as an empty select would be.
func sleepForever() {
	for {
		time.Sleep(time.Hour)
	}
}
