package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/messages"
)

// This file tests a server that has no preset: does it start, does it answer for a
// clean file, and does it find a planted fault? If not, it tries the usual remedies.

// A symptom is the step at which a server fails.
type symptom int

const (
	healthy symptom = iota
	noStart
	noAnswer
	missesFault
)

// advice is for a symptom that no remedy cured.
var advice = map[symptom]string{
	noStart: `check command and args; add what it must read to read_paths; ` +
		`if it must write, name a folder under ${scratch} in args, env or its options`,
	noAnswer: `if it is slow, raise timeout_seconds; if some request makes it check a file, set diagnostics = "barrier" and barrier; ` +
		`if it refuses this file, set language_id`,
	missesFault: `if it needs another program, name that in helpers; ` +
		`if its checks are off, turn them on in settings or initialization_options; ` +
		`if it answers before it has loaded, set ready_after; ` +
		`if it looks for no syntax errors, set planted_fault to a line that it does report, or to ""`,
}

// A remedy is some keys that may cure a symptom.
type remedy struct {
	cures []symptom
	keys  string
	set   func(*lspfleet.ServerConfig)
}

// remedies has the more exact ones first: quiet only waits.
func remedies() []remedy {
	list := []remedy{toolchainRemedy("folder", noStart, missesFault)}
	for _, rule := range lang.Toolchains() {
		if rule.IsRuntime {
			list = append(list, toolchainRemedy(rule.Name, noStart))
		}
	}
	silence := []symptom{noAnswer, missesFault}
	pull := func(s *lspfleet.ServerConfig) {
		chooseDiagnostics(s, "pull")
		s.QuietMillis = 0
	}
	return append(list,
		remedy{silence, `diagnostics = "pull"`, pull},
		remedy{silence, `diagnostics = "quiet"`, func(s *lspfleet.ServerConfig) { chooseDiagnostics(s, "quiet") }},
		remedy{silence, `dynamic_registration = true`, func(s *lspfleet.ServerConfig) { s.DynamicRegistration = new(true) }})
}

func toolchainRemedy(name string, cures ...symptom) remedy {
	set := func(s *lspfleet.ServerConfig) { s.Toolchain = cmp.Or(s.Toolchain, name) }
	return remedy{cures, fmt.Sprintf("toolchain = %q", name), set}
}

// chooseDiagnostics also drops the keys that only a barrier may have.
func chooseDiagnostics(s *lspfleet.ServerConfig, strategy string) {
	s.Diagnostics = strategy
	s.Barrier = ""
	s.BarrierParams = ""
}

// Prove tests a server that has no preset, and says what it was seen to do. Its
// error names the keys to set. For any other server it does nothing.
func (p *Probe) Prove(ctx context.Context, server lspfleet.ServerConfig) (proof string, err error) {
	if _, known := lspfleet.PresetOf(server); known || server.PlantedFault != nil && *server.PlantedFault == "" {
		return "", nil
	}
	proof, found, err := p.trial(ctx, server)
	if found == healthy || service.Coded(err).Code == messages.CodeUnavailable && found == noStart {
		return proof, err // a program that is missing needs no further advice
	}
	what := service.Coded(err).Message
	for _, r := range remedies() {
		if !slices.Contains(r.cures, found) {
			continue
		}
		changed := server
		r.set(&changed)
		if _, _, err := p.trial(ctx, changed); err == nil {
			return "", fmt.Errorf("%s\nset %s: it passes with that", what, r.keys)
		}
	}
	return "", fmt.Errorf("%s\n%s", what, advice[found])
}

// trialFiles bounds the files that are tried in search of a clean one.
const trialFiles = 5

// trial asks for the diagnostics of a clean file, in which the engine then plants a fault.
func (p *Probe) trial(ctx context.Context, server lspfleet.ServerConfig) (proof string, found symptom, err error) {
	err = p.with(server, func(session, samples *lspfleet.Session) error {
		files, err := session.Files(ctx, ".")
		if err == nil && len(files) == 0 && server.Extensions != nil {
			session = samples
			files = []string{"empty." + server.Extensions[0]}
			err = os.WriteFile(filepath.Join(p.samples(), files[0]), nil, 0o600)
		}
		if err != nil {
			return err
		}
		if err := session.Start(ctx, Name(server)); err != nil {
			found = noStart
			return err
		}
		proof = "it has no preset, and was not tested: run doctor where there is a clean file for it"
		for _, file := range files[:min(len(files), trialFiles)] {
			result, err := session.Query(ctx, messages.Query{Action: messages.Diagnostics, Path: file})
			switch {
			case err != nil && service.Coded(err).Code == messages.CodeUnavailable:
				found = missesFault
				return err
			case err != nil:
				found = noAnswer
				return err
			case result.Unproven:
				found = missesFault
				return errors.New("it is unproven: it missed a fault that was planted in " + file)
			case slices.ContainsFunc(result.Diagnostics, func(d messages.Diagnostic) bool { return d.Severity != messages.SeverityHint }):
				continue
			}
			proof = fmt.Sprintf("it calls %s clean, and finds a fault that is planted in it", file)
			if result.Freshness == messages.FreshnessPushUnversioned && server.Reopen == "" && server.Diagnostics != "quiet" {
				proof += "\n" + `its pushes name no version; if a report is ever about an older text, set reopen = "always"`
			}
			break
		}
		return nil
	})
	return proof, found, err
}
