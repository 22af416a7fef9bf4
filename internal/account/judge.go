package account

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/delta"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/messages"
)

// This file decides whose each problem is.

// A problem is one that a file has, or had until an error hid it.
type problem struct {
	messages.Diagnostic
	// own is set if the session caused it, and unsure too if it only may have.
	own, unsure bool
	told        bool
	// reviews counts those that have listed it.
	reviews int
	hidden  bool
	// moved marks one that came from another file with its code, and so is not the session's.
	moved bool
	// overruled marks a server's error that the project's checker does not share. shared
	// marks a checker's error that a server has too.
	overruled, shared bool
}

func (p problem) isError() bool      { return p.Severity == messages.SeverityError }
func (p problem) isOwnWarning() bool { return p.own && !p.isError() }
func (p problem) isOwnError() bool   { return p.own && p.isError() && !p.hidden }

func notOwn(list []messages.Diagnostic) []problem {
	problems := make([]problem, len(list))
	for i, d := range list {
		problems[i].Diagnostic = d
	}
	return problems
}

func diagnostics(problems []problem) []messages.Diagnostic {
	list := make([]messages.Diagnostic, len(problems))
	for i, p := range problems {
		list[i] = p.Diagnostic
	}
	return list
}

// An origin is a file's problems with the session's writes undone. The session's
// own writes do not outdate it.
type origin struct {
	problems []messages.Diagnostic
	// text is kept only if there are problems. sum stands for it either way.
	text       string
	sum        uint64
	errorsOnly bool
	// unknown is set if the server could not say.
	unknown bool
	epoch   int
	// after is the answer that it was fetched to explain, if any.
	after *Finding
}

var seed = maphash.MakeSeed()

func sum(text imports.Text) uint64 {
	content, _ := text.Content()
	return maphash.String(seed, content)
}

func newOrigin(found *Finding, epoch int) *origin {
	o := &origin{problems: found.Diagnostics, sum: sum(found.text()), errorsOnly: found.ErrorsOnly, unknown: found.Err != nil && !found.Skipped, epoch: epoch}
	if len(o.problems) > 0 {
		o.text = found.File.Text
	}
	return o
}

// originOf returns what is known of the origin of a file with an answer, or nil
// if the server must be asked.
func (b *book) originOf(f *file, untouched bool) *origin {
	text, o := f.from.Start, f.origin
	if f.from == f.record {
		text = f.Origin(f.answer.text())
	}
	switch {
	case !text.Exists() || f.doubt == doubtText:
		return new(origin)
	case o != nil && (o.after == f.answer || o.epoch == b.epoch && o.sum == sum(text) && (!o.errorsOnly || f.answer.ErrorsOnly)):
		return o
	case untouched && text == f.answer.text():
		f.origin = newOrigin(f.answer, b.epoch)
		return f.origin
	}
	return nil
}

// judgeAnswers judges the answers that no change can have overtaken.
func (b *book) judgeAnswers() {
	if b.tracing() {
		return
	}
	var files []*file
	for _, f := range b.active {
		if f.stage == answered {
			files = append(files, f)
		}
	}
	// With nothing to undo, an answer is about the origin too.
	untouched := files != nil && b.changes() == nil
	for _, f := range files {
		if f.stage = unexplained; b.judge(f, untouched) {
			if f.stage, f.answer, f.doubt, f.failures, f.fresh = settled, nil, noDoubt, 0, true; f.origin != nil {
				f.origin.after = nil
			}
			b.account.update(f.record)
		}
	}
	if !b.outstanding(likely) {
		b.resolveHidden()
		b.followMoves()
	}
}

// judge makes a file's answer its problems. It reports false if that needs the
// origin first.
func (b *book) judge(f *file, untouched bool) bool {
	found := f.answer
	if found.Err != nil {
		b.judgeUnchecked(f)
		return true
	}
	text, _ := found.text().Content()
	if f.Expected && f.judged && !f.unreported && text == "" {
		return true // a write has emptied it first, and its report has it checked again
	}
	o := b.originOf(f, untouched)
	earlierText, earlier := f.text(), f.problems
	if !f.judged && len(earlier) == 0 && f.origin != nil {
		earlierText, earlier = f.origin.text, notOwn(f.origin.problems)
	}

	// A problem that was the session's stays so. The others are held against the origin.
	now, partners := notOwn(found.Diagnostics), delta.Pair(earlierText, diagnostics(earlier), text, found.Diagnostics)
	var lasting, fresh []int
	for i, partner := range partners {
		switch {
		case partner == delta.Unpaired:
			fresh = append(fresh, i)
		case earlier[partner].overruled:
			now[i].overruled = true
		case earlier[partner].own:
			was := earlier[partner]
			now[i].own, now[i].unsure, now[i].told, now[i].reviews = true, was.unsure, was.told, was.reviews
			now[i].MayBeOthers = was.MayBeOthers
		default:
			lasting = append(lasting, i)
		}
	}
	if o == nil && len(lasting)+len(fresh) > 0 {
		return false
	}
	f.unresolved, f.unproven = found.Unresolved, found.Unproven
	if o != nil {
		// Those that were there last time have the first claim to the origin's.
		left := b.explain(f, o, o.problems, now, lasting, f.judged)
		b.explain(f, o, left, now, fresh, false)
	}

	if cycles(now) != cycles(earlier) && f.Latest.Exists() && f.Start != f.Latest {
		// Even an edit in a body can close or open one, through files that it never reaches.
		b.untraced = append(b.untraced, imports.Edit{Path: f.Path, Before: imports.Known(""), After: f.Latest})
		f.Spreads = true
	}
	now = append(now, f.vanished(earlierText, earlier, partners, now)...)
	f.problems, f.seen, f.judged, f.foreigns = now, found.File, true, b.foreigns
	f.freshness, f.err, f.noBaseline = found.Freshness, nil, f.noBaseline || f.doubt == doubtText
	b.closeGap(f.Path)
	return true
}

// cycles counts the problems that are about a cycle of declarations.
func cycles(problems []problem) (n int) {
	for _, p := range problems {
		if !p.hidden && (strings.Contains(p.Message, "initialization cycle") || strings.Contains(p.Message, "instantiation cycle")) {
			n++
		}
	}
	return n
}

// explain holds some of a file's problems against some of the origin's, and returns
// those of the origin that are left over.
func (b *book) explain(f *file, o *origin, old []messages.Diagnostic, now []problem, which []int, lastTime bool) (left []messages.Diagnostic) {
	list := make([]messages.Diagnostic, len(which))
	for n, i := range which {
		list[n] = now[i].Diagnostic
	}
	text, _ := f.answer.text().Content()
	taken := map[int]bool{}
	for n, partner := range delta.Pair(o.text, old, text, list) {
		p := &now[which[n]]
		p.own, p.unsure = b.blame(f, o, p, partner != delta.Unpaired, lastTime)
		p.MayBeOthers = p.unsure && f.doubt == doubtAuthor
		taken[partner], f.noBaseline = true, f.noBaseline || p.unsure
		if name := b.ImportOf(p.Diagnostic); name != "" && !p.own {
			f.unresolved = union(f.unresolved, []string{name})
		}
	}
	for i, d := range old {
		if !taken[i] {
			left = append(left, d)
		}
	}
	return left
}

// blame says whose a problem is, given whether the origin has it and whether the
// file had it when it was last checked.
func (b *book) blame(f *file, o *origin, p *problem, inOrigin, lastTime bool) (own, unsure bool) {
	switch {
	case f.doubt == doubtText:
		return true, true
	case !o.unknown && !inOrigin:
		return true, f.doubt == doubtAuthor
	case !o.unknown && f.doubt <= doubtAuthor || lastTime:
		return false, false
	case f.judged && f.foreigns == b.foreigns:
		return true, false
	}
	own = p.isError() || o.unknown && f.unreported
	return own, own
}

// vanished counts the earlier problems that are gone, and returns those that may
// only be out of sight. Analyzers say nothing of code that does not compile, and a
// syntax error silences the type checker.
func (f *file) vanished(earlierText string, earlier []problem, partners []int, now []problem) (kept []problem) {
	paired, lines, hiding := map[int]bool{}, map[int]bool{}, false
	for i, partner := range partners {
		paired[partner], lines[now[i].Line] = true, true
		hiding = hiding || now[i].isOwnError() && partner == delta.Unpaired
	}
	broken := slices.ContainsFunc(now, problem.isOwnError)
	var follow func(int) (int, bool)
	for i, p := range earlier {
		if paired[i] {
			continue
		}
		if follow == nil {
			text, _ := f.answer.text().Content()
			follow = delta.Follow(earlierText, text)
		}
		line, unedited := follow(p.Line)
		p.Line, p.EndLine = line, p.EndLine+line-p.Line
		switch {
		case unedited && !p.isError() && f.answer.ErrorsOnly:
			kept = append(kept, p)
		case unedited && (!p.isError() || !lines[line] && (hiding || p.hidden && broken)):
			p.hidden = true
			kept = append(kept, p)
		default:
			f.resolved++
		}
	}
	return kept
}

// resolveHidden takes the problems that are out of sight for gone, once the
// session has no error left that could hide them.
func (b *book) resolveHidden() {
	for _, f := range b.active {
		if slices.ContainsFunc(f.problems, problem.isOwnError) {
			return
		}
	}
	for _, f := range b.active {
		if n := len(f.problems); f.fresh && f.stage == settled && f.err == nil {
			f.problems = slices.DeleteFunc(f.problems, func(p problem) bool { return p.hidden })
			f.resolved += n - len(f.problems)
		}
	}
}

// judgeUnchecked takes the news that a file cannot be checked. One that the server
// skips is most often one that the project's own checker skips too.
func (b *book) judgeUnchecked(f *file) {
	if f.err = f.answer.Err; !f.unreported && (!f.answer.Skipped || f.rank < rest || f.doubt != noDoubt && f.judged) {
		b.addGap(f.Path, f.err.Message)
	}
	for i := range f.problems {
		f.problems[i].hidden = true
	}
}
