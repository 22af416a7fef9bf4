package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/client"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/terminal"
	"github.com/lspfleet/lspfleet/messages"
)

// This file has the commands that each ask one query, such as definition, and prints their
// results for a person.

// A queryCommand is a command that asks one query.
type queryCommand struct {
	*cobra.Command
	symbol string
	offset int
	text   bool
}

func (a *app) queryCommands() []*cobra.Command {
	const optIn = " (needs extra_actions)"
	symbols := a.queryCommand(messages.Symbols, "PATH", "List a file's declarations", takes(1, 1), parseSymbols)
	symbols.takeSymbol("list only the declarations that match this `name`, and their members")
	search := a.queryCommand(messages.Search, "NAME [PATH]", "Find declarations by name in the workspace"+optIn, takes(1, 2), parseSearch)
	search.Long = search.Short + ".\nWith a folder as PATH, only that is searched. With a file, only its server is asked."
	return []*cobra.Command{
		symbols.Command,
		a.positional(messages.Definition, "Find where a symbol is declared"),
		a.positional(messages.References, "Find the uses of a symbol"),
		a.positional(messages.Hover, "Show a symbol's type and documentation"),
		a.positional(messages.Read, "Show the source of a declaration"+optIn),
		a.positional(messages.Implementation, "Find what implements an interface or method"+optIn),
		a.positional(messages.Callers, "Find the calls of a function"+optIn),
		a.positional(messages.Callees, "Find what a function calls"+optIn),
		search.Command,
	}
}

// A parser makes a query of a command's flags and arguments.
type parser func(c *queryCommand, args []string) (messages.Query, error)

func parseSymbols(c *queryCommand, args []string) (messages.Query, error) {
	q, err := parseTarget(args[0])
	return messages.Query{Path: q.Path, Symbol: c.symbol}, err
}

func parseSearch(_ *queryCommand, args []string) (messages.Query, error) {
	return messages.Query{Symbol: args[0], Path: strings.Join(args[1:], "")}, nil
}

func (a *app) queryCommand(action messages.Action, usage, short string, args cobra.PositionalArgs, parse parser) *queryCommand {
	c := new(queryCommand)
	c.Command = a.withJSON(&cobra.Command{
		Use: string(action) + " " + usage, Short: short, Args: args,
		RunE: interruptible(func(ctx context.Context, args []string) error {
			q, err := parse(c, args)
			if err != nil {
				return err
			}
			q.Action = action
			q.Offset = c.offset
			return a.query(ctx, q, c.text)
		}),
	})
	c.Flags().BoolVar(&c.text, "text", false, "print the compact text that a model gets, with signatures")
	c.MarkFlagsMutuallyExclusive("text", "json")
	if action != messages.Hover {
		c.Flags().IntVar(&c.offset, "offset", 0, "skip this `number` of entries, for the next page")
	}
	return c
}

func (c *queryCommand) takeSymbol(usage string) {
	c.Flags().StringVar(&c.symbol, "symbol", "", usage)
	_ = c.RegisterFlagCompletionFunc("symbol", cobra.NoFileCompletions) // the flag exists
}

func (a *app) positional(action messages.Action, short string) *cobra.Command {
	c := a.queryCommand(action, "[PATH[:LINE[:COLUMN]]]", short, takes(0, 1), func(c *queryCommand, args []string) (messages.Query, error) {
		q, err := parseTarget(strings.Join(args, ""))
		q.Symbol = c.symbol
		if err == nil && q.Column == 0 && q.Symbol == "" {
			err = fmt.Errorf("%s needs a position; give PATH:LINE:COLUMN, or name the symbol with --symbol", action)
		}
		return q, err
	})
	c.Example = fmt.Sprintf("  lspfleet %[1]s --symbol Cart.Total\n"+
		"  lspfleet %[1]s main.go:12 --symbol Total\n"+
		"  lspfleet %[1]s main.go:12:7", action)
	c.takeSymbol("a `name` on the line or, with no line, a declaration in PATH or in the workspace")
	return c.Command
}

// parseTarget reads PATH[:LINE[:COLUMN]]. It allows the colon that follows a
// position in this command's output and in a compiler's.
func parseTarget(target string) (q messages.Query, err error) {
	parts := regexp.MustCompile(`(?s)^(.+?):(-?\d+)(?::(-?\d+))?:?$`).FindStringSubmatch(target)
	if parts == nil {
		return messages.Query{Path: target}, nil
	}
	q.Path = parts[1]
	for i, into := range []*int{&q.Line, &q.Column} {
		digits := parts[2+i]
		if digits == "" {
			continue
		}
		*into, err = strconv.Atoi(digits)
		if err != nil || *into < 1 {
			return q, fmt.Errorf("%q has the position %s; lines and columns count from 1", target, digits)
		}
	}
	return q, nil
}

func (a *app) query(ctx context.Context, q messages.Query, asText bool) error {
	return a.connected(func(c *client.Client, p place) error {
		if q.Path != "" {
			q.Path = p.forEngine(q.Path)
		}
		result, err := a.ask(ctx, c, p, q)
		switch {
		case err != nil:
			return err
		case a.json:
			a.out.JSON(result)
		case asText:
			a.out.Line(result.String())
		default:
			a.print(p, q.Path, result)
		}
		return nil
	})
}

// print writes a result's entries to standard output, and what qualifies them to
// standard error.
func (a *app) print(p place, path string, r messages.Result) {
	for _, l := range r.Locations {
		l.Path = p.forReader(l.Path)
		a.entry(l.String(), l.Range, terminal.Bold)
	}
	for _, s := range r.Symbols {
		s.Path = p.forReader(cmp.Or(s.Path, path))
		a.entry(s.String(), s.Range, terminal.Bold)
	}
	for _, d := range r.Diagnostics {
		d.Path = p.forShell(d.Path)
		a.entry(d.String(), d.Range, colourOf(d.Severity))
	}
	if s := r.Source; s != nil {
		s.Path = p.forReader(s.Path)
		heading, _, _ := strings.Cut(messages.Result{Action: r.Action, Source: s}.String(), "\n")
		a.out.Marked("", terminal.Bold, heading, "")
		a.out.Line(s.Text)
	}
	if r.Hover != "" {
		a.out.Line(r.Hover)
	}
	for _, caveat := range caveats(r) {
		if r.Action == messages.Diagnostics {
			caveat = fmt.Sprintf("%q: %s", p.forShell(path), caveat)
		}
		a.note(caveat)
	}
}

// forReader is [place.forShell], but leaves a library's path absolute.
func (p place) forReader(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return p.forShell(path)
}

// entry colours the place that a line starts with.
func (a *app) entry(line string, at messages.Range, colour terminal.Colour) {
	position := fmt.Sprintf(":%d:%d:", at.Line, at.Column)
	path, rest, _ := strings.Cut(line, position)
	a.out.Marked("", colour, path+position, rest)
}

func colourOf(severity messages.Severity) terminal.Colour {
	switch severity {
	case messages.SeverityError:
		return terminal.Red
	case messages.SeverityWarning:
		return terminal.Yellow
	}
	return terminal.Bold
}

func caveats(r messages.Result) (notes []string) {
	shown := len(r.Locations) + len(r.Symbols) + len(r.Diagnostics)
	if r.Source != nil {
		shown = r.Source.LastLine - r.Source.FirstLine + 1
	}
	switch {
	case r.NextOffset > 0 && r.Action != messages.Diagnostics:
		notes = append(notes, fmt.Sprintf("showing %d of %d; --offset %d gives the next page", shown, r.Total, r.NextOffset))
	case r.Offset > 0 && r.Offset >= r.Total:
		notes = append(notes, fmt.Sprintf("--offset %d is past the end: there are %d", r.Offset, r.Total))
	case r.Truncated && r.Total > r.Offset+shown:
		notes = append(notes, fmt.Sprintf("showing %d of %d; [limits] in the configuration can allow more", shown, r.Total))
	case r.Truncated:
		notes = append(notes, "the answer was cut short; [limits] in the configuration can allow more")
	case shown+r.Omitted == 0 && r.Hover == "" && r.Action != messages.Diagnostics:
		notes = append(notes, "no results")
	}
	if len(r.Unresolved) > 0 {
		notes = append(notes, "these imports cannot be resolved, so their uses are unchecked: "+strings.Join(r.Unresolved, ", "))
	}
	if r.Omitted > 0 {
		notes = append(notes, fmt.Sprintf("%d omitted: outside the workspace or protected", r.Omitted))
	}
	if r.Freshness == messages.FreshnessPushUnversioned {
		notes = append(notes, "the server did not say which version of the text it checked")
	}
	if r.Stale {
		notes = append(notes, "a file changed during the call; ask again")
	}
	if r.Note != "" {
		notes = append(notes, r.Note)
	}
	return notes
}
