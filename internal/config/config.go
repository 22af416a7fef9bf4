// Package config reads the operator's configuration from TOML, and checks its numbers.
// Package catalog turns it into what a session uses.
//
// The fields are public, and are defined in package configuration.
package config

import "github.com/lspfleet/lspfleet/configuration"

// Config is the whole configuration. It is no alias, because it has the method
// [Config.Restrict], which is public too.
type Config configuration.Config

// The tables of a configuration.
type (
	Server  = configuration.Server
	Checker = configuration.Checker
	Limits  = configuration.Limits
	Fleet   = configuration.Fleet
	Sandbox = configuration.Sandbox
)
