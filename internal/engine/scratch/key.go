package scratch

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/config/preset"
	"github.com/lspfleet/lspfleet/internal/lang"
)

// This file labels a warm template, so that only the server that made it starts from it.

// A Key says which servers a template suits.
type Key struct {
	name string
	// label starts the comment of the template's archive, and itself starts
	// with the version of the format.
	label string
	// firstLabel is the label that the first release gave the same template. It
	// is accepted, and never written.
	firstLabel string
}

// KeyFor identifies a server by what shapes its cache: its program's file, and
// how the operator has it run. Options are left out, since a server files its
// cache under those that matter, and so is the preset, which an upgrade may tune.
func KeyFor(s *catalog.Server, program string) Key {
	var file string
	if info, err := os.Stat(program); err == nil {
		file = fmt.Sprintln(program, info.Size(), info.ModTime().UnixNano())
	}
	key := Key{name: s.Name, label: label(file, fmt.Sprintf("%q %q %t", s.Written.Args, s.Written.Env, s.RunWorkspaceCode))}
	key.firstLabel = label(file, firstDescription(s))
	return key
}

func label(file, description string) string {
	return fmt.Sprintf("lspfleet template 1 %x", sha256.Sum256([]byte(file+description)))
}

// firstDescription is what the first release hashed: the JSON of its struct for a
// server, with four of the fields set.
func firstDescription(server *catalog.Server) string {
	var p config.Server
	if first := lang.FirstRelease(server.PresetName); first != nil {
		_ = json.Unmarshal(first, &p) // it is embedded, and tested
	}
	s := preset.Apply(server.Written, p)
	// The catalog has checked the two raw values.
	args, _ := json.Marshal(s.Args)
	env, _ := json.Marshal(s.Env)
	options, _ := json.Marshal(s.InitializationOptions)
	settings, _ := json.Marshal(s.Settings)
	return fmt.Sprintf(`{"Name":"","Preset":"","Disabled":false,"Command":"","Args":%s,"Env":%s,"ReadPaths":null,"Toolchain":"",`+
		`"Extensions":null,"Files":null,"LanguageID":"","LanguageIDs":null,"DiagnosticsOnly":null,"InitializationOptions":%s,`+
		`"Settings":%s,"DynamicRegistration":null,"Diagnostics":"","Reopen":"","Ready":"","ProjectReload":"","ProjectFiles":null,`+
		`"EmptyErrors":null,"Lifetime":"","TimeoutSeconds":0,"MemoryLimitMB":0}`+"\n", args, env, options, settings)
}
