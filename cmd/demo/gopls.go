package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// This file provides the server that the demo runs.

const pinnedGopls = "golang.org/x/tools/gopls@v0.23.0"

// provideGopls finds gopls on PATH, or builds the pinned one, once. That is the
// operator's job: the engine never installs anything.
func provideGopls(ctx context.Context) (string, error) {
	if path, err := exec.LookPath("gopls"); err == nil {
		return path, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("gopls is not on PATH, and there is no cache folder to build it in: %w", err)
	}
	bin := filepath.Join(cache, "lspfleet-tools", "bin")
	if path, err := exec.LookPath(filepath.Join(bin, "gopls")); err == nil {
		return path, nil
	}

	fmt.Printf("gopls is not on PATH. Building %s into %s, once; this takes a few minutes.\n", pinnedGopls, bin)
	install := exec.CommandContext(ctx, "go", "install", "-v", pinnedGopls)
	install.Env = append(os.Environ(), "GOBIN="+bin)
	stderr, err := install.StderrPipe()
	if err == nil {
		err = install.Start()
	}
	if err != nil {
		return "", err
	}
	showProgress(stderr)
	if err := install.Wait(); err != nil {
		return "", fmt.Errorf("building gopls failed (%w); install it yourself, and put it on PATH", err)
	}
	return exec.LookPath(filepath.Join(bin, "gopls"))
}

// showProgress reads the output of a build. Each line is a package that has been compiled, or else a message.
func showProgress(output io.Reader) {
	built := 0
	lines := bufio.NewScanner(output)
	for lines.Scan() {
		if strings.Contains(lines.Text(), " ") {
			fmt.Println("  " + lines.Text())
			continue
		}
		built++
		if built%25 == 0 {
			fmt.Printf("  compiled %d packages\n", built)
		}
	}
}
