package main

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A cargoEvent is a line of Cargo's JSON.
type cargoEvent struct {
	Reason string
	Target struct {
		Source string `json:"src_path"`
	}
	Filenames []string
	Message   rustcMessage
}

type rustcMessage struct {
	Level, Message string
	Spans          []rustcSpan
	Children       []rustcMessage
}

type rustcSpan struct {
	File      string `json:"file_name"`
	Line      int    `json:"line_start"`
	Primary   bool   `json:"is_primary"`
	Expansion *struct{ Span rustcSpan }
}

// cargoChecker runs cargo check on every target. Cargo does not try a target whose
// library has failed, so the files of such a target are not judged.
func cargoChecker(_ context.Context, t tree, program string) (checker, error) {
	// sources has the files of each target, as of the last time that it compiled.
	sources := map[string][]string{}
	return func(ctx context.Context, _ string) (verdict, error) {
		printed, failed := output(ctx, string(t), program, "check", "--workspace", "--all-targets", "--keep-going", "--offline", "--message-format=json")
		v := verdict{judged: map[string]bool{}}
		for line := range bytes.Lines(printed) {
			var event cargoEvent
			if err := json.Unmarshal(line, &event); err != nil {
				return v, err
			}
			target := event.Target.Source
			if event.Reason == "compiler-artifact" {
				sources[target] = append(sources[target], dependencyInfo(t, event.Filenames)...)
			} else if p, ok := event.Message.problem(t); ok {
				v.problems = append(v.problems, p)
			}
			for _, file := range sources[target] {
				v.judged[file] = true
			}
		}
		return v, failure(failed, v.problems)
	}, nil
}

// dependencyInfo lists the sources of an artifact, from the rules for make that
// rustc leaves beside it.
func dependencyInfo(t tree, artifacts []string) (files []string) {
	for _, artifact := range artifacts {
		dir, base := filepath.Split(artifact)
		// A build script has no such file by this name, and is left out.
		rules, _ := os.ReadFile(dir + strings.TrimPrefix(strings.TrimSuffix(base, filepath.Ext(base)), "lib") + ".d")
		for rule := range strings.Lines(string(rules)) {
			if file, ok := strings.CutSuffix(rule, ":\n"); ok {
				files = append(files, t.rel(string(t), file))
			}
		}
	}
	return files
}

// problem puts an error at its primary span, or if that lies in another crate's
// macro, at the use of that macro.
func (m rustcMessage) problem(t tree) (problem, bool) {
	i := slices.IndexFunc(m.Spans, func(s rustcSpan) bool { return s.Primary })
	if m.Level != "error" || i < 0 {
		return problem{}, false
	}
	primary := m.Spans[i].places(t)
	own := max(0, slices.IndexFunc(primary, func(p place) bool { return filepath.IsLocal(p.path) }))
	p := problem{place: primary[own], message: m.Message}
	for _, part := range append(m.Children, m) {
		for _, span := range part.Spans {
			p.related = append(p.related, span.places(t)...)
		}
	}
	return p, true
}

// places lists where a span is, and then the uses of the macros that made it.
func (s rustcSpan) places(t tree) []place {
	list := []place{{t.rel(string(t), s.File), s.Line}}
	if s.Expansion != nil {
		list = append(list, s.Expansion.Span.places(t)...)
	}
	return list
}
