package php

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
)

// This file compares what each composer.json asks for with what is installed.
//
// A package's name says little of its classes: laravel/framework has Illuminate\Support\Str. So while
// a package is missing, it is taken to have every namespace that nothing at hand has.

const manifestName = "composer.json"

func equip(ctx context.Context, k *toolchain.Kit) error {
	k.Found.Environment = composer{k.View}
	return k.PreferRealNode(ctx)
}

// composer is the packages of a workspace.
type composer struct{ *projects.View }

// A manifest is a composer.json, or an entry in Composer's list of installed packages.
type manifest struct {
	Name                      string
	Require, Replace, Provide map[string]string
	RequireDev                map[string]string `json:"require-dev"`
	Autoload                  autoload
	AutoloadDev               autoload `json:"autoload-dev"`
	Config                    struct {
		VendorDir string `json:"vendor-dir"`
	}
}

// An autoload has the folders of some namespaces.
type autoload struct {
	PSR4 map[string]json.RawMessage `json:"psr-4"`
	PSR0 map[string]json.RawMessage `json:"psr-0"`
}

func (m manifest) hasNamespaceOf(class string) bool {
	for _, folders := range []map[string]json.RawMessage{m.Autoload.PSR4, m.Autoload.PSR0, m.AutoloadDev.PSR4, m.AutoloadDev.PSR0} {
		for prefix := range folders {
			if prefix != "" && strings.HasPrefix(strings.ToLower(class), strings.ToLower(prefix)) {
				return true
			}
		}
	}
	return false
}

func (m manifest) provides(name string) bool {
	return strings.EqualFold(m.Name, name) || m.Replace[name] != "" || m.Provide[name] != ""
}

// A project is a folder with a manifest.
type project struct {
	// list is the path of Composer's list of installed packages.
	list string
	// atHand are its own manifest, and then those of its installed packages.
	atHand  []manifest
	missing []string
}

func readProject(dir string) project {
	own := projects.ReadJSON[manifest](dir, manifestName)
	vendor := projects.From(dir, cmp.Or(own.Config.VendorDir, "vendor"))
	p := project{list: filepath.Join(vendor, "composer", "installed.json")}
	p.atHand = append([]manifest{own}, projects.ReadJSON[struct{ Packages []manifest }](p.list).Packages...)
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(own.Require)), slices.Sorted(maps.Keys(own.RequireDev))) {
		isPackage := strings.Contains(name, "/") // "php" and "ext-json" are none
		isProvided := slices.ContainsFunc(p.atHand, func(m manifest) bool { return m.provides(name) })
		if isPackage && !isProvided && !projects.Has(vendor, name) {
			p.missing = append(p.missing, name)
		}
	}
	return p
}

// mayLack reports whether a class may be in one of the missing packages.
func (p project) mayLack(class string) bool {
	if slices.ContainsFunc(p.atHand, func(m manifest) bool { return m.hasNamespaceOf(class) }) {
		return false
	}
	if strings.Contains(class, `\`) {
		return len(p.missing) > 0
	}
	// A class with no namespace is named for its package, as Mockery and Twig_Environment are.
	stem, _, _ := strings.Cut(strings.ToLower(class), "_")
	return slices.ContainsFunc(p.missing, func(name string) bool { return slices.Contains(strings.Split(name, "/"), stem) })
}

func (c composer) installCure(dir string) string {
	return "packages are not installed: run `composer install` in " + c.Show(dir)
}

// Cure implements [projects.Environment].
func (c composer) Cure(file, class string) string {
	dir := c.Nearest(filepath.Dir(file), manifestName)
	if dir == "" || !readProject(dir).mayLack(strings.TrimPrefix(class, `\`)) {
		return ""
	}
	return c.installCure(dir)
}

// Projects implements [projects.Environment].
func (c composer) Projects() (list []projects.Project) {
	for _, dir := range c.With(manifestName) {
		found := projects.Project{Dir: dir, Summary: "Composer's packages"}
		if missing := readProject(dir).missing; missing != nil {
			found.Missing = []projects.Gap{{Names: missing, Cure: c.installCure(dir)}}
		}
		list = append(list, found)
	}
	return list
}

// Inputs implements [projects.Environment].
func (c composer) Inputs() (paths []string) {
	for _, dir := range c.With(manifestName) {
		paths = append(paths, readProject(dir).list)
	}
	return paths
}

// Caveats implements [projects.Environment].
func (composer) Caveats(string) []string { return nil }
