package dialect

import (
	"path"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// This file recognises templates, whatever format they are for. Their engines share three pairs
// of brackets: Go, Helm, Jinja, Django, Liquid, Twig and Handlebars use {{ }} and {% %}, and
// ERB, EJS and JSP use <% %>.

// Template is what [Rules.Foreign] says of one.
const Template = "a template"

var (
	// Tag matches one tag. What follows {{ sets it apart from two braces of the format itself.
	Tag = lazy.Regexp(`\{\{[-~{]?\s*[\w.$#/>^!(&@*](?s:.*?)\}\}|\{\{-?\s*["'` + "`" + `].*?\}\}|\{%(?s:.*?)%\}|<%(?s:.*?)%>`)
	// Placeholder matches what a build or envsubst fills in. That is too like a mistake to be a sign by itself.
	Placeholder = lazy.Regexp(`\$\{.*?\}|\$\w+|@\w+@|%%?\w+%|__[A-Z_]+__`)

	tagStart     = lazy.Regexp(`^(?:\{\{|\{%|<%)`)
	tagOpening   = lazy.Regexp(`\{\{|\{%|<%`)
	tagPart      = lazy.Regexp(`\{\{|\{%|<%|\}\}|%\}|%>`)
	templatePath = lazy.Regexp(`(?i)template|\{\{|(?:^|[/._-])(?:tm?pl|j2|jinja2?)[/._-]|` +
		`(?:^|/)_?(?:layouts?|includes|partials|shortcodes|views|skeletons?|scaffold(?:s|ing)?|blueprints?|generators|schematics)/`)
	templateExtension = lazy.Regexp(`(?i)\.(?:template|tm?pl|j2|jinja2?)(?:\.|$)`)
	frontMatter       = lazy.Regexp(`\A---[ \t]*\r?\n(?s:.*?\n)??---[ \t]*(?:\r?\n|\z)`)
)

// IsAmongTemplates reports whether the file lies where templates are kept. A word in its own name
// counts only if it is new: email-templates.json may well be plain.
func (f *File) IsAmongTemplates() bool {
	folder, name := path.Split(f.Path)
	isNamedSo := templateExtension.MatchString(name) || f.IsNew() && templatePath.MatchString(name)
	return isNamedSo || templatePath.MatchString(folder) || f.IsBelow("cookiecutter.json", "copier.yml", "copier.yaml")
}

// IsTemplate takes the sign of a template in the file's format: a tag where the format has no room for one.
func (f *File) IsTemplate(sign func(text string) bool) bool {
	return sign(f.Text) && (f.Shows(sign) || f.IsAmongTemplates())
}

// FailsAsTemplate is for a format whose own text may look like a tag. Unless the file lies among
// templates, it takes an error at one.
func (f *File) FailsAsTemplate(sign func(text string) bool) bool {
	tag := tagOpening // two closing braces are common in a script that an edit has broken
	if f.IsNew() {
		tag = tagPart
	}
	return len(f.Problems) > 0 && sign(f.Text) && (f.IsAmongTemplates() || f.HasErrorAt(tag) && f.Shows(sign))
}

// HasFrontMatter reports whether a text opens with settings for a site's generator, which
// then takes the rest for a template.
func HasFrontMatter(text string) bool { return frontMatter.MatchString(text) }

// StartsWithTag reports whether a text does, though the tag may end on a later line.
func StartsWithTag(text string) bool { return tagStart.MatchString(text) }

// Outside returns a sign: that some match of tag does not lie wholly within a match of quoted,
// which is for a format's strings and comments.
func Outside(tag, quoted *lazy.Pattern) func(text string) bool {
	return func(text string) bool {
		tags := tag.FindAllStringIndex(text, -1)
		if tags == nil {
			return false
		}
		quotes := quoted.FindAllStringIndex(text, -1)
		for _, at := range tags {
			for len(quotes) > 0 && quotes[0][1] <= at[0] {
				quotes = quotes[1:]
			}
			if len(quotes) == 0 || at[0] < quotes[0][0] || at[1] > quotes[0][1] {
				return true
			}
		}
		return false
	}
}
