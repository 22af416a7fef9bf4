//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/lspfleet/lspfleet/internal/engine/confine"
)

// This file starts a program with the [Namespaces] backend. The helper is launched in new namespaces
// first. While it starts up, the host plans its file system, and then sends it the plan.

// Start implements [Backend]. It needs Linux 5.12 and user namespaces.
func (n Namespaces) Start(ctx context.Context, spec Spec) (Process, error) {
	p, err := n.start(ctx, spec, nil, false)
	if overlayFailed(err) {
		// The template can be copied instead.
		p, err = n.start(ctx, spec, nil, true)
	}
	if err != nil {
		return nil, fmt.Errorf("sandbox: %w", err)
	}
	return p, nil
}

// StartWithOverlays is for the engine's own use. It is Start with some folders made
// copy-on-write. Where they cannot be, its error wraps [errors.ErrUnsupported].
func (n Namespaces) StartWithOverlays(ctx context.Context, spec Spec, overlays []confine.Overlay) (Process, error) {
	p, err := n.start(ctx, spec, overlays, false)
	if overlayFailed(err) {
		err = fmt.Errorf("%w: %w", errors.ErrUnsupported, err)
	}
	if err != nil {
		return nil, fmt.Errorf("sandbox: %w", err)
	}
	return p, nil
}

func overlayFailed(err error) bool {
	failed, ok := errors.AsType[*stepError](err)
	return ok && failed.Step == confine.FailedOverlay
}

// start copies the template if mustCopy is set, and else tries to show it through an overlay.
func (n Namespaces) start(ctx context.Context, spec Spec, overlays []confine.Overlay, mustCopy bool) (*process, error) {
	if err := checkSpec(spec); err != nil {
		return nil, err
	}
	p, err := launch(ctx, spec, launchOptions{helper: n.Helper, role: confine.RoleInit, attributes: namespaceAttributes()})
	if err != nil {
		return nil, err
	}
	// The helper's runtime starts up meanwhile.
	plan, err := p.planNamespaces(ctx, spec, overlays, mustCopy)
	if err != nil {
		return nil, p.abandon(err)
	}
	if p.cgroups.with(pidsController) == nil && countsProcessesByNamespace() {
		plan.ProcessLimit = spec.ProcessLimit
	}
	if err := p.begin(ctx, plan); err != nil {
		return nil, err
	}
	return p, nil
}

// countsProcessesByNamespace reports whether RLIMIT_NPROC bounds one sandbox. Before
// Linux 5.14 it counts all of the user's processes on the machine.
func countsProcessesByNamespace() bool {
	var name unix.Utsname
	var major, minor int
	_ = unix.Uname(&name) // only a bad address fails
	_, _ = fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &major, &minor)
	return major > 5 || major == 5 && minor >= 14
}

func namespaceAttributes() syscall.SysProcAttr {
	return syscall.SysProcAttr{
		// Package syscall would copy the host's page tables for a new user
		// namespace, so as to write the ID maps before exec. The init writes
		// its own, and the cost of a start does not grow with the host's heap.
		Cloneflags: unix.CLONE_VM | unix.CLONE_VFORK |
			unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWNET | unix.CLONE_NEWUTS,
		// Only these survive an exec by a user who is not yet mapped. An
		// overlay copies files up with the capabilities of its mounter.
		AmbientCaps: []uintptr{
			unix.CAP_SYS_ADMIN, unix.CAP_SETPCAP,
			unix.CAP_DAC_OVERRIDE, unix.CAP_DAC_READ_SEARCH, unix.CAP_FOWNER, unix.CAP_CHOWN, unix.CAP_FSETID,
		},
	}
}

func (p *process) planNamespaces(ctx context.Context, spec Spec, overlays []confine.Overlay, mustCopy bool) (*confine.Plan, error) {
	v, err := newView(spec)
	if err != nil {
		return nil, err
	}
	compileFilter := namespacesFilter
	for _, wanted := range overlays {
		if wanted.FixedTimes {
			compileFilter = fixedTimesFilter
		}
		o, err := p.planOverlay(v, wanted)
		if err != nil {
			return nil, err
		}
		v.overlays = append(v.overlays, o)
	}
	filter, err := compileFilter()
	if err != nil {
		return nil, err
	}
	plan := newPlan(spec, v, filter)
	plan.UID = os.Geteuid()
	plan.GID = os.Getegid()
	scratch, err := p.planScratch(ctx, v, mustCopy)
	if err != nil {
		return nil, err
	}
	l := newLayout(v, scratch)
	plan.Nodes, plan.Mounts = l.nodes, l.mounts
	aliasCache(plan, spec.Scratch)
	return plan, nil
}

// planScratch returns the scratch's mount, and sees to it that the template appears there.
func (p *process) planScratch(ctx context.Context, v *view, mustCopy bool) (confine.Mount, error) {
	writable := confine.Mount{Kind: confine.MountWritable}
	if v.template == "" || templateCopied(v.scratch.path) {
		return writable, nil
	}
	if mustCopy || !keepsAttributes(v.scratch.path) {
		return writable, copyTemplate(ctx, v.template, v.scratch.path)
	}
	return p.overlayMount([]string{v.template}, v.scratch.path)
}

// scratchAlias is a link to the scratch, with the same name in every sandbox.
const scratchAlias = "/.scratch"

// aliasCache names a cache folder in the scratch through [scratchAlias]. Caches
// key their entries by the paths of generated files, which lie in the cache
// itself, so under a scratch's own path part of a template would be of no use.
func aliasCache(plan *confine.Plan, scratch string) {
	const variable = "XDG_CACHE_HOME="
	for i, entry := range plan.Env {
		if rest, ok := strings.CutPrefix(entry, variable+scratch+"/"); ok {
			plan.Env = slices.Clone(plan.Env)
			plan.Env[i] = variable + scratchAlias + "/" + rest
			plan.Nodes = append(plan.Nodes, confine.Node{Kind: confine.NodeLink, Path: scratchAlias, Target: plan.Scratch})
			return
		}
	}
}
