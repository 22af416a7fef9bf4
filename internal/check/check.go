package check

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file carries out the checks that a session's account hands out. What to check,
// and what the answers mean, is the account's business.

// An Outcome is that of a check.
type Outcome struct {
	Answer account.Answer
	// Changed are the open files that changed on disk meanwhile.
	Changed []string
}

// Run finds the problems of a few files, as they are or as they were in the baseline.
// The answer has no files if the server cannot be shown the baseline.
func Run(ctx context.Context, server Server, s *Setting, order *job.Check, deadline time.Time) (Outcome, error) {
	r := run{client: newClient(ctx, server, s, order.Graph, deadline), order: order}
	r.client.isPatient = true
	if order.InBaseline {
		past, canShow := chooseBaseline(ctx, s, order)
		if err := ctx.Err(); err != nil || !canShow {
			return Outcome{}, err
		}
		r.baseline = past
		r.client = r.client.showing(past.overlays)
	}
	return r.inSteps()
}

// A run is one check in progress.
type run struct {
	client *client
	order  *job.Check
	// baseline is empty in a check of the present.
	baseline baseline
	found    map[string]diagnosis
	changed  []string
}

// diagnoseAll asks about each file in the way that suits it. Of some files all problems
// are wanted. Of the others, which only see a change, the errors will do.
func (r *run) diagnoseAll() error {
	c := r.client
	var whole, changed, others []*workspace.File
	for _, wanted := range r.order.Files {
		switch {
		case !c.Config.Handles(wanted.Path):
			d, err := diagnoseProjectFile(c, wanted.Path, r.order)
			if err != nil {
				return err
			}
			r.found[wanted.Path] = d
		case wanted.Whole:
			whole = append(whole, c.named(wanted.Path))
		case wanted.IsChanged && c.asksByPackage():
			changed = append(changed, c.named(wanted.Path))
		default:
			others = append(others, c.named(wanted.Path))
		}
	}
	diagnoseWhole := diagnoseWithProof
	if r.order.InBaseline {
		diagnoseWhole = diagnoseOpen // an earlier text is never called clean
	}
	if err := r.diagnoseBy(diagnoseWhole, whole); err != nil {
		return err
	}
	if err := r.diagnoseBy(diagnoseChanged, changed); err != nil {
		return err
	}
	return r.diagnoseBy(diagnoseOthers, others)
}

// A method is a way to get the diagnoses of some files.
type method func(*client, []*workspace.File) ([]diagnosis, View, error)

func (r *run) diagnoseBy(ask method, files []*workspace.File) error {
	if len(files) == 0 {
		return nil
	}
	diagnoses, view, err := ask(r.client, files)
	if err != nil {
		return err
	}
	for _, d := range diagnoses {
		r.found[d.Path] = d
	}
	if r.client.overlays != nil {
		return nil // they differ from the disk on purpose
	}
	for _, f := range view.Open {
		if r.client.Workspace.Changed(f) {
			r.changed = append(r.changed, f.Path)
		}
	}
	return nil
}

// answer corrects what the server has said, and puts it in the account's terms.
func (r *run) answer() (account.Answer, error) {
	c := r.client
	var answer account.Answer
	var gaps []string
	forecast := newForecast(c.Setting)
	hasChecked := false
	for _, wanted := range r.order.Files {
		d := r.found[wanted.Path]
		answer.Caveats = append(answer.Caveats, applyDialect(c.Setting, &d, r.textBefore(d))...)
		if d.dialect != "" {
			answer.Files = append(answer.Files, findingOf(d, false))
			continue
		}
		hasChecked = true
		review := reviewBlindSpots(c.Setting, d)
		d.list = review.Diagnostics
		gaps = append(gaps, review.Gaps...)
		if err := addDangling(c, &d, r.order.Changes); err != nil {
			return account.Answer{}, err
		}
		deleted, err := r.baseline.namesOfDeleted(c, d)
		if err != nil {
			return account.Answer{}, err
		}
		d.list = withoutFailedImports(d, deleted)
		caveats := applyEnvironment(c, &d)
		if wanted.IsBystander {
			// A package that only such a file lacks, like that of an example, hides nothing of this change.
			d.unresolved, caveats = nil, nil
		}
		applyForecast(c.Setting, forecast, &d)
		answer.Files = append(answer.Files, findingOf(d, c.Catalog.ReportHints))
		answer.Caveats = slices.Concat(answer.Caveats, review.Doubts, caveats)
	}
	if !hasChecked {
		return answer, nil // what the server's checks leave out is then no gap
	}
	omissions, err := listOmissions(c)
	answer.Caveats = slices.Concat(answer.Caveats, omissions, gaps)
	answer.Partial = len(omissions)+len(gaps) > 0
	return answer, err
}

// textBefore is a file's text in the baseline, or "" if it has none that is known.
func (r *run) textBefore(d diagnosis) string {
	if d.File == nil || r.client.language.Dialects == nil {
		return ""
	}
	if r.order.InBaseline {
		return d.File.Text
	}
	text, _ := baselineText(r.order.Changes, d.Path, imports.Known(d.File.Text)).Content()
	return text
}

// findingOf puts a diagnosis in the account's terms. That of a missing file is empty.
func findingOf(d diagnosis, withHints bool) account.Finding {
	if d.File == nil && errors.Is(d.Err, fs.ErrNotExist) {
		return account.Finding{}
	}
	if d.File == nil {
		return account.Finding{Err: fail.From(d.Err, messages.CodeUnavailable), Skipped: d.skipped}
	}
	if !withHints {
		d.list = render.WithoutHints(d.list)
	}
	return account.Finding{
		File:        d.File,
		Diagnostics: d.list,
		Sent:        d.sent,
		Agreements:  d.agreements,
		Freshness:   d.freshness,
		ErrorsOnly:  d.errorsOnly,
		Unresolved:  d.unresolved,
		Unproven:    d.unproven,
		Dialect:     d.dialect,
	}
}
