package dialect

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/messages"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func noFile(string) string { return "" }

func TestAWordInItsNameMakesNoTemplateOfAPlainFile(t *testing.T) {
	for path, want := range map[string]bool{
		"email-templates.json": false,
		"template.yaml":        false,
		"templates/task.json":  true,
		"app.template.json":    true,
		"app.tpl.yaml":         true,
	} {
		f := File{Path: path, Before: "{}", Read: noFile}
		if got := f.IsAmongTemplates(); got != want {
			t.Errorf("%s: got %v", path, got)
		}
		f.Before = ""
		if !f.IsAmongTemplates() {
			t.Errorf("a new %s is not among templates", path)
		}
	}
}

func TestClosingBracesMakeNoTemplateOfAPage(t *testing.T) {
	const page = "<p>{{ msg }}</p>\n"
	for script, want := range map[string]bool{"f({a: {b: }})": false, "f({{ msg }})": true} {
		problems := []messages.Diagnostic{{Severity: messages.SeverityError}}
		problems[0].Line = 2
		f := File{Path: "index.html", Before: page, Text: page + script, Problems: problems, Read: noFile}
		if got := f.FailsAsTemplate(Tag.MatchString); got != want {
			t.Errorf("%s: got %v", script, got)
		}
	}
}
