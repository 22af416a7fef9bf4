package lspfleet

import (
	"github.com/lspfleet/lspfleet/configuration"
	"github.com/lspfleet/lspfleet/internal/config"
)

// This file names the configuration's types. Their fields are defined in a package of their
// own, which the engine's inner packages can import too.

// Config is the operator's configuration. Its fields are those of [configuration.Config].
// The zero value has no servers, and a zero field means its default.
//
// Its method Restrict(project []byte) error adds a project's own, untrusted, file, which can
// only lower limits and switch servers and checkers off.
type Config = config.Config

// ServerConfig describes one language server. [configuration.Server] has its fields.
type ServerConfig = configuration.Server

// CheckerConfig describes a command that judges a project. [configuration.Checker] has its fields.
type CheckerConfig = configuration.Checker

// Limits bound a session and each of its servers. [configuration.Limits] has the fields.
type Limits = configuration.Limits

// FleetConfig is the budget that all of an engine's sessions share. [configuration.Fleet] has its fields.
type FleetConfig = configuration.Fleet

// SandboxConfig chooses a built-in sandbox. [configuration.Sandbox] has its fields.
type SandboxConfig = configuration.Sandbox
