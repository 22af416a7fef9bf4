package python

import (
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/dialect"
)

// This file knows the sources of a project's template, which Cookiecutter and Copier keep below a
// folder with a tag in its name. Elsewhere {{ }} is a part of an f-string.

var dialects = &dialect.Rules{Foreign: foreign}

func foreign(f *dialect.File) string {
	if strings.Contains(f.Path, "{{") && f.FailsAsTemplate(dialect.Tag.MatchString) {
		return dialect.Template
	}
	return ""
}
