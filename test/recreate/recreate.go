package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/messages"
)

// This file re-creates the files. Each checkout has one session for each preset, so its server stays warm.

// patience is the seconds that a server has for an answer. It is long, since many run at once.
const patience = 120

// An outcome is the report on one file.
type outcome struct {
	checkout, path string
	messages.Report
}

// run takes the presets in turn, since two of them may want the same file.
func run(ctx context.Context, o options, out io.Writer) (hasErrors bool, err error) {
	if len(o.checkouts) == 0 || o.files < 1 || o.jobs < 1 {
		return false, errors.New("give one or more Git checkouts, and at least 1 for -files and -jobs")
	}
	for _, preset := range o.presets {
		outcomes, err := measure(ctx, o, preset)
		sum := summarize(preset, outcomes, o.verbose)
		_, printErr := io.WriteString(out, sum.String())
		if err := errors.Join(err, printErr); err != nil {
			return hasErrors, err
		}
		hasErrors = hasErrors || sum.withErrors > 0
	}
	return hasErrors, nil
}

func measure(ctx context.Context, o options, preset string) ([]outcome, error) {
	known, _ := lspfleet.PresetOf(lspfleet.ServerConfig{Preset: preset})
	cfg := lspfleet.Config{
		Servers: []lspfleet.ServerConfig{{Preset: preset, RunWorkspaceCode: known.NeedsWorkspaceCode, TimeoutSeconds: patience}},
		Limits:  lspfleet.Limits{WriteWaitSeconds: patience, StartTimeoutSeconds: patience},
		Fleet:   lspfleet.FleetConfig{MaxServers: o.jobs},
	}
	// The public list of presets lacks the names by which some choose their files.
	routes, err := catalog.Build(cfg)
	if err != nil {
		return nil, err
	}
	engine, err := lspfleet.New(cfg)
	if err != nil {
		return nil, err
	}

	outcomes := make([][]outcome, len(o.checkouts))
	errs := make([]error, len(o.checkouts))
	slots := make(chan struct{}, o.jobs)
	var group sync.WaitGroup
	for i, checkout := range o.checkouts {
		slots <- struct{}{}
		group.Go(func() {
			outcomes[i], errs[i] = recreateSome(ctx, o, engine, checkout, routes.Servers[0])
			<-slots
		})
	}
	group.Wait()
	return slices.Concat(outcomes...), errors.Join(append(errs, engine.Close())...)
}

func recreateSome(ctx context.Context, o options, engine *lspfleet.Engine, checkout string, server *catalog.Server) ([]outcome, error) {
	paths, err := committedFiles(ctx, checkout, server.Handles)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	rand.New(rand.NewPCG(o.seed, 0)).Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
	session, err := engine.NewSession(checkout, lspfleet.WithRoot(checkout))
	if err != nil {
		return nil, err
	}
	defer func() { _ = session.Close() }()

	var outcomes []outcome
	for _, path := range paths[:min(len(paths), o.files)] {
		report, err := recreate(ctx, session, path)
		if refusal, ok := errors.AsType[*messages.Error](err); ok && refusal.Code == messages.CodeDenied {
			continue // it lies among secrets, so no server ever sees it
		}
		if err != nil {
			return outcomes, fmt.Errorf("%s in %s: %w", path, checkout, err)
		}
		outcomes = append(outcomes, outcome{filepath.Base(session.Root()), path, report})
	}
	return outcomes, nil
}

// committedFiles leaves out links, and what a sparse checkout lacks.
func committedFiles(ctx context.Context, checkout string, handles func(string) bool) ([]string, error) {
	list, err := exec.CommandContext(ctx, "git", "-C", checkout, "ls-files", "-z").Output()
	if err != nil {
		return nil, fmt.Errorf("%s is not a Git checkout: %w", checkout, err)
	}
	var paths []string
	for path := range strings.SplitSeq(string(list), "\x00") {
		if !handles(path) {
			continue
		}
		if info, err := os.Lstat(filepath.Join(checkout, path)); err == nil && info.Mode().IsRegular() {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// recreate has somebody else delete a file, and the session write it. The file is back whatever fails.
func recreate(ctx context.Context, session *lspfleet.Session, path string) (messages.Report, error) {
	abs := filepath.Join(session.Root(), path)
	info, statErr := os.Stat(abs)
	data, readErr := os.ReadFile(abs)
	if err := errors.Join(statErr, readErr); err != nil {
		return messages.Report{}, err
	}
	if err := os.Remove(abs); err != nil {
		return messages.Report{}, err
	}
	rescanErr := session.Rescan(ctx)
	noticeErr := session.BeforeWrite(ctx, path)
	writeErr := os.WriteFile(abs, data, info.Mode())
	if err := errors.Join(rescanErr, noticeErr, writeErr); err != nil {
		return messages.Report{}, err
	}
	return session.AfterWrite(ctx, path)
}
