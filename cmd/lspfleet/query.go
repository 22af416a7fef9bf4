package main

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/client"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/terminal"
	"github.com/lspfleet/lspfleet/messages"
)

func (a *app) queryCommands() []*cobra.Command {
	const optIn = " (needs extra_actions)"
	return []*cobra.Command{
		a.withJSON(&cobra.Command{
			Use: "symbols PATH", Short: "List a file's declarations", Args: takes(1, 1),
			RunE: interruptible(func(ctx context.Context, args []string) error {
				q, err := parseTarget(args[0])
				if err != nil {
					return err
				}
				return a.query(ctx, messages.Query{Action: messages.Symbols, Path: q.Path})
			}),
		}),
		a.positional(messages.Definition, "Find where a symbol is declared"),
		a.positional(messages.References, "Find the uses of a symbol"),
		a.positional(messages.Hover, "Show a symbol's type and documentation"),
		a.positional(messages.Implementation, "Find what implements an interface or method"+optIn),
		a.positional(messages.Callers, "Find the calls of a function"+optIn),
		a.positional(messages.Callees, "Find what a function calls"+optIn),
		a.withJSON(&cobra.Command{
			Use: "search NAME [PATH]", Short: "Find declarations by name in the workspace" + optIn, Args: takes(1, 2),
			Long: "Find declarations by name in the workspace" + optIn + ".\nWith PATH, only that file's server is asked.",
			RunE: interruptible(func(ctx context.Context, args []string) error {
				q := messages.Query{Action: messages.Search, Symbol: args[0]}
				if len(args) > 1 {
					q.Path = args[1]
				}
				return a.query(ctx, q)
			}),
		}),
	}
}

func (a *app) positional(action messages.Action, short string) *cobra.Command {
	var symbol string
	cmd := &cobra.Command{
		Use: string(action) + " PATH[:LINE[:COLUMN]]", Short: short, Args: takes(1, 1),
		Example: fmt.Sprintf("  lspfleet %[1]s main.go:12:7\n  lspfleet %[1]s main.go:12 --symbol Total\n  lspfleet %[1]s cart.go --symbol Cart.Total", action),
		RunE: interruptible(func(ctx context.Context, args []string) error {
			q, err := parseTarget(args[0])
			if err != nil {
				return err
			}
			if q.Column == 0 && symbol == "" {
				return fmt.Errorf("%s needs a position; give PATH:LINE:COLUMN, or name the symbol with --symbol", action)
			}
			q.Action, q.Symbol = action, symbol
			return a.query(ctx, q)
		}),
	}
	cmd.Flags().StringVar(&symbol, "symbol", "", "a `name` on the line or, with no line, a declaration in the file")
	_ = cmd.RegisterFlagCompletionFunc("symbol", cobra.NoFileCompletions) // the flag exists
	return a.withJSON(cmd)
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
		if digits := parts[2+i]; digits != "" {
			if *into, err = strconv.Atoi(digits); err != nil || *into < 1 {
				return q, fmt.Errorf("%q has the position %s; lines and columns count from 1", target, digits)
			}
		}
	}
	return q, nil
}

func (a *app) query(ctx context.Context, q messages.Query) error {
	return a.connected(func(c *client.Client, p place) error {
		if q.Path != "" {
			q.Path = p.forEngine(q.Path)
		}
		result, err := a.ask(ctx, c, p, q, true)
		switch {
		case err != nil:
			return err
		case a.json:
			a.out.JSON(result)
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
		l.Path = p.forShell(l.Path)
		a.entry(l.String(), l.Range, terminal.Bold)
	}
	for _, s := range r.Symbols {
		s.Path = p.forShell(cmp.Or(s.Path, path))
		a.entry(s.String(), s.Range, terminal.Bold)
	}
	for _, d := range r.Diagnostics {
		d.Path = p.forShell(d.Path)
		a.entry(d.String(), d.Range, colourOf(d.Severity))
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
	switch {
	case r.Truncated && r.Total > shown:
		notes = append(notes, fmt.Sprintf("showing %d of %d; [limits] in the configuration can allow more", shown, r.Total))
	case r.Truncated:
		notes = append(notes, "the answer was cut short; [limits] in the configuration can allow more")
	case shown+r.Omitted == 0 && r.Hover == "" && r.Action != messages.Diagnostics:
		notes = append(notes, "no results")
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
