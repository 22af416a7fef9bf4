package yaml

import (
	"errors"
	"io"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/lspfleet/lspfleet/internal/lang/common/dialect"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/messages"
)

// This file knows what else is kept in .yaml files: templates, tags that a program gives a
// meaning, and the looser syntax that most programs accept.

var dialects = &dialect.Rules{Foreign: foreign, Scale: scale, IsData: true}

var (
	// lead matches what stands on a line before its value: dashes, and a key.
	lead = lazy.Regexp(`^\s*(?:-\s+)*(?:(?:"[^"]*"|'[^']*'|[^\s"'#{<\[][^#{<]*?)\s*:(?:\s+|$))?(?:[&!]\S*(?:\s+|$))*`)
	// inKey matches a key with a tag in it.
	inKey   = lazy.Regexp(`^[^\s"'#\[][^\s:]*(?:\{\{|<%).*?(?:\}\}|%>)\S*:(?:\s|$)`)
	playKey = lazy.Regexp(`(?m)^[- ] (?:hosts|tasks|roles):`)
)

// isNoTemplate reports whether the file's reader parses it first. A bare {{ is the commonest mistake there.
func isNoTemplate(f *dialect.File) bool {
	isAnsible := f.Is("{tasks,handlers,defaults,vars,playbooks}/*", "{group,host}_vars/**") || playKey.MatchString(f.Text)
	return isAnsible || isForGitHub(f) || f.Is("{docker-,}compose*", ".gitlab-ci.yml", "pnpm-workspace.yaml")
}

func isForGitHub(f *dialect.File) bool {
	return f.Is(".github/workflows/*", ".github/dependabot.y*ml", "action.y*ml")
}

func foreign(f *dialect.File) string {
	switch {
	case !dialect.Tag.MatchString(f.Text):
		return ""
	case f.Is("templates/**") && f.IsBelow("Chart.yaml"):
		return "a Helm template"
	case len(f.Problems) == 0, isNoTemplate(f) && !f.IsAmongTemplates():
		return ""
	case f.IsTemplate(hasBareTag):
		return dialect.Template
	}
	return ""
}

// hasBareTag reports whether a line, a key or a value starts with a tag. One that is a part of a
// scalar is plain YAML, as in an Ansible task or a GitHub workflow.
func hasBareTag(text string) bool {
	// scalarIndent is that beyond which a line continues a scalar, or -1.
	scalarIndent := -1
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\r\n")
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		if line == "" || scalarIndent >= 0 && indent > scalarIndent {
			continue
		}
		before := lead.FindString(line)
		value := line[len(before):]
		if dialect.StartsWithTag(value) || inKey.MatchString(value) {
			return true
		}
		scalarIndent = -1
		if value == "" || value[0] == '#' || strings.HasPrefix(line, "---") {
			continue
		}
		// The other keys of a list's item stand beyond its dash.
		scalarIndent = len(before) - len(strings.TrimLeft(before, " \t-"))
		if !strings.Contains(before, ":") {
			scalarIndent--
		}
	}
	return false
}

// parser is the source of the errors that come from no schema.
const parser = "YAML"

var (
	unknownTag = lazy.Regexp(`^Unresolved tag: (!\w[\w:.-]*|tag:.*)$`)
	// wellKnownTag has those of languages, CloudFormation, Ansible, GitLab, MkDocs, Compose, Home Assistant and Symfony.
	wellKnownTag = lazy.Regexp(`Unresolved tag: (?:tag:|!(?:python|ruby|php|perl)/|!(?:` +
		`Ref|Sub|GetAtt|GetAZs|Join|Select|Split|FindInMap|ImportValue|Base64|Cidr|Transform|Condition|If|And|Or|Not|Equals|` +
		`vault|unsafe|reference|ENV|relative|reset|override|include\w*|secret|input|lambda|extend|remove|tagged\w*|service\w*)$)`)
	// aboutMeaning matches the parser's errors in a text whose syntax is sound.
	aboutMeaning = lazy.Regexp(`^(?:Map keys must be unique|Unresolved )`)
	anyTag       = lazy.Regexp(`(?m)(?:^|[:-] +)!\w`)
)

func scale(f *dialect.File) func(messages.Diagnostic) dialect.Weight {
	// Elsewhere a value that starts with ! is text that lacks its quotes.
	mayHaveTags := !isForGitHub(f) && !f.Is("pnpm-workspace.yaml")
	hasOwnTags := f.Shows(anyTag.MatchString)
	isReadable := sync.OnceValue(func() bool { return parses(f.Text) })
	return func(d messages.Diagnostic) dialect.Weight {
		isTag := wellKnownTag.MatchString(d.Message) || hasOwnTags && unknownTag.MatchString(d.Message)
		switch {
		case isTag && mayHaveTags:
			return dialect.Void
		case strings.HasPrefix(d.Message, "Unable to load schema"):
			return dialect.Advice // the server makes an error of each warning
		case d.Source == parser && !aboutMeaning.MatchString(d.Message) && isReadable():
			return dialect.Advice
		}
		return dialect.Stands
	}
}

// parses reports whether libyaml takes a text. The parsers of Python, Ruby and Go go by that, and not
// by the standard: they let a string or a list go on in any column.
func parses(text string) bool {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		if err := decoder.Decode(new(yaml.Node)); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}
