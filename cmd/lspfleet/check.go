package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/client"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/findings"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/internal/wire"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is the check command. It lists the problems in some files, or those that are new
// since a commit, and never exits as clean if something was not checked.

var formats = []string{"text", "json", "sarif", "github"}

// A checker is one run of the check command.
type checker struct {
	*app
	base, format string
	found        findings.Findings
}

func (a *app) checkCommand() *cobra.Command {
	c := &checker{app: a}
	cmd := a.withJSON(&cobra.Command{
		Use: "check PATH... | --base REV", Short: "List the problems in files and folders, or those that are new since a commit",
		Long: "List the problems in files and folders, or those that are new since a commit.\n\n" +
			"Exit status: 0 no errors, 1 errors found, 2 something could not be checked.",
		Args: c.checkArguments,
		RunE: interruptible(c.run),
	})
	cmd.Flags().StringVar(&c.base, "base", "", "list only what is new since this Git `revision`, in every file, committed or not")
	cmd.Flags().StringVar(&c.format, "format", formats[0], "the output's `form`: "+strings.Join(formats, ", "))
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return cmd
}

// checkArguments also settles the format, which two flags can give.
func (c *checker) checkArguments(cmd *cobra.Command, paths []string) error {
	c.format = strings.ToLower(c.format)
	switch {
	case !slices.Contains(formats, c.format):
		return fmt.Errorf("there is no format %.40q; choose from %s", c.format, strings.Join(formats, ", "))
	case c.json && c.format != "json" && cmd.Flags().Changed("format"):
		return errors.New("--json is --format json; give one format")
	case c.json || c.format == "json":
		c.json = true
		c.format = "json"
	}
	switch {
	case !cmd.Flags().Changed("base"):
		return takes(1, -1)(cmd, paths)
	case c.base == "":
		return errors.New("--base is empty; give a revision, such as HEAD")
	case len(paths) > 0:
		return errors.New("--base checks the whole workspace; leave out the paths")
	}
	return nil
}

func (c *checker) run(ctx context.Context, paths []string) error {
	err := c.connected(func(session *client.Client, p place) error {
		if c.base != "" {
			return c.since(ctx, session, p)
		}
		return c.files(ctx, session, p, paths)
	})
	if err != nil {
		if ctx.Err() != nil || c.format == "text" || c.format == "json" {
			return err
		}
		// A CI system still gets its format, with the failure as a gap.
		c.found.Gaps = append(c.found.Gaps, service.Coded(err).Message)
	}
	switch c.format {
	case "sarif":
		c.out.JSON(c.found.SARIF(version()))
		for _, gap := range c.found.Gaps {
			// On one line, it cannot pass for a command to the CI system.
			c.note(strings.Join(strings.Fields(gap), " "))
		}
	case "github":
		for _, line := range c.found.GitHub() {
			c.out.Line(line)
		}
	}
	switch {
	case c.found.Gaps != nil:
		return exitUnchecked
	// Errors come first, so a list that was cut still shows whether there is one.
	case slices.ContainsFunc(c.found.Problems, func(d messages.Diagnostic) bool { return d.Severity == messages.SeverityError }):
		return exitProblems
	}
	return nil
}

// A checkedFile has either a result or an error.
type checkedFile struct {
	Path   string          `json:"path"`
	Result messages.Result `json:"result,omitzero"`
	Error  *messages.Error `json:"error,omitempty"`
}

func (c *checker) files(ctx context.Context, session *client.Client, p place, typed []string) error {
	began := time.Now()
	paths, err := checkList(ctx, session, p, typed)
	if err != nil {
		return err
	}
	var files []checkedFile
	printedNotes := map[string]bool{}
	rescan := true
	for i, path := range paths {
		var result messages.Result
		err := p.mustExist(path)
		if err == nil {
			done := c.log.ProgressSince(began, fmt.Sprintf("checking file %d of %d: %s", i+1, len(paths), path))
			result, err = callTool(ctx, session, messages.Query{Action: messages.Diagnostics, Path: path}, rescan)
			done()
		}
		if ctx.Err() != nil || c.out.Err() != nil {
			return exitUnchecked
		}
		if err == nil {
			// One rescan serves all the files.
			rescan = false
		}
		file := checkedFile{Path: path, Result: result, Error: service.Coded(err)}
		c.add(p, file)
		switch c.format {
		case "json":
			files = append(files, file)
		case "text":
			c.printFile(p, file, printedNotes)
		}
	}
	if c.json {
		c.out.JSON(struct {
			Files []checkedFile `json:"files"`
		}{files})
	}
	return nil
}

// printFile prints a file's problems, or else the gap that was just added for it.
func (c *checker) printFile(p place, f checkedFile, printedNotes map[string]bool) {
	if f.Error != nil {
		c.complain(errors.New(c.found.Gaps[len(c.found.Gaps)-1]))
		return
	}
	// A note that holds for a whole project, such as a cure, is given once.
	note := f.Result.Note
	if printedNotes[note] {
		f.Result.Note = ""
	}
	printedNotes[note] = true
	c.print(p, f.Path, f.Result)
}

// add puts a file's outcome among the findings.
func (c *checker) add(p place, f checkedFile) {
	r := f.Result
	name := p.forShell(f.Path)
	c.found.Problems = append(c.found.Problems, r.Diagnostics...)
	said := strings.Join(caveats(r), "; ")
	switch {
	case f.Error != nil:
		c.found.Gaps = append(c.found.Gaps, fmt.Sprintf("%q was not checked: %s", name, f.Error.Message))
	case len(r.Unresolved) > 0:
		imports := strings.Join(r.Unresolved, ", ")
		c.found.Gaps = append(c.found.Gaps, fmt.Sprintf("%q was not fully checked, as %s cannot be resolved: %s", name, imports, said))
	case r.Stale, r.Incomplete, r.Unproven, r.Truncated && len(r.Diagnostics) == 0:
		c.found.Gaps = append(c.found.Gaps, fmt.Sprintf("%q was not fully checked: %s", name, said))
	case said != "":
		c.found.Notes = append(c.found.Notes, fmt.Sprintf("%q: %s", name, said))
	}
}

// checkList names each file once, as the engine does, with folders opened up.
func checkList(ctx context.Context, session *client.Client, p place, typed []string) (paths []string, err error) {
	for _, path := range typed {
		if info, err := os.Stat(p.abs(path)); err != nil || !info.IsDir() {
			paths = append(paths, p.forEngine(path))
			continue
		}
		reply, err := session.Ask(ctx, wire.Files{Dir: wire.Text(p.forEngine(path))})
		if err != nil {
			return nil, err
		}
		if len(reply.Names) == 0 {
			return nil, service.Errorf(messages.CodeNoServer,
				"the folder %q has no file that a server or a checker handles, other than ignored ones; name files, or add a server", path)
		}
		paths = append(paths, reply.Names...)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(paths, func(path string) bool {
		isRepeated := seen[path]
		seen[path] = true
		return isRepeated
	}), nil
}

func (c *checker) since(ctx context.Context, session *client.Client, p place) error {
	done := c.log.Progress("checking what has changed since " + c.base)
	reply, err := session.Ask(ctx, wire.CheckSince{Revision: wire.Text(c.base)})
	done()
	if err != nil {
		return err
	}
	r := reply.Report
	c.found = findings.Findings{Problems: r.Diagnostics, Gaps: gaps(r)}
	if r.Note != "" {
		c.found.Notes = []string{r.Note}
	}
	switch c.format {
	case "json":
		c.out.JSON(r)
	case "text":
		for _, d := range r.Diagnostics {
			d.Path = p.forShell(d.Path)
			c.entry(d.String(), d.Range, colourOf(d.Severity))
		}
		for _, text := range slices.Concat(c.found.Gaps, c.found.Notes) {
			c.note(text)
		}
	}
	return nil
}

// gaps says what a report lacks, and what to do about each.
func gaps(r messages.Report) (texts []string) {
	for _, gap := range r.Gaps {
		texts = append(texts, gap.Text+"\n"+gap.Cure)
	}
	return texts
}
