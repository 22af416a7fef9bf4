package config

// This file has the values that name a language, for the code that has yet to ask the table.

// Their languages define them.
const (
	DiagnosticsTSServer = "tsserver"
	ImportsGo           = "go"
	ImportsTypeScript   = "typescript"
)
