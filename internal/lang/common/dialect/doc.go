package dialect

// This file has examples of when a sign counts.
//
// A template's tag counts only if the file had one before, is new, or lies among templates: in a folder such as templates
// or _layouts, or below a cookiecutter.json. A name such as app.template.json counts too, but email-templates.json does
// not. So {% if %} added to compose.yaml is an error, as is a comment in package.json.
//
// A test's input is taken to be broken on purpose if a whole word of its path says so: one such as "malformed" anywhere
// among the tests, or one such as "invalid" for a new file below testdata or fixtures.
//
// The rules come with the presets. With preset = "none", a server's word stands. test/recreate measures them.
