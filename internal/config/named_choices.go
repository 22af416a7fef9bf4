package config

// This file has a value that names a server, for the one benchmark that asks for it.

// DiagnosticsTSServer is defined by its language.
const DiagnosticsTSServer = "tsserver"
