package lang

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/tree"
)

// This file gathers what the languages know of the folders that their tools make.
// [language.Folders] explains each list.

// IsPackageStore reports whether a folder of that name holds installed packages.
func IsPackageStore(name string) bool {
	for i := range languages {
		if slices.Contains(languages[i].Folders.PackageStores, name) {
			return true
		}
	}
	return false
}

// IsInstalled reports whether a file of a root lies in a package store, or in an installed environment.
func IsInstalled(root, file string) bool {
	markers := EnvironmentMarkers()
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if IsPackageStore(path.Base(dir)) || projects.Has(filepath.Join(root, dir), markers...) {
			return true
		}
	}
	return false
}

// Stores is for a walk of a workspace.
func Stores() tree.Stores {
	return tree.Stores{
		Names:        gather(func(l *language.Language) []string { return l.Folders.PackageStores }),
		Markers:      EnvironmentMarkers(),
		Caches:       gather(func(l *language.Language) []string { return l.Folders.Caches }),
		BuildMarkers: gather(func(l *language.Language) []string { return l.Folders.BuildMarkers }),
	}
}

// HoldsInstalledCode reports whether a folder of that name usually does.
func HoldsInstalledCode(name string) bool {
	for i := range languages {
		if slices.Contains(languages[i].Folders.Copies, name) {
			return true
		}
	}
	return IsPackageStore(name)
}

// MarksInstalledCode reports whether a file shows that its folder holds installed code.
func MarksInstalledCode(file string) bool {
	for i := range languages {
		folders := &languages[i].Folders
		isCopy := folders.CopyMarker != "" && strings.HasSuffix("/"+file, "/"+folders.CopyMarker)
		if isCopy || slices.Contains(folders.EnvironmentMarkers, path.Base(file)) {
			return true
		}
	}
	return false
}

// StorePart says what a folder is to any package store.
func StorePart(dir string) language.StorePart {
	for i := range languages {
		partOf := languages[i].Folders.StorePart
		if partOf == nil {
			continue
		}
		if part := partOf(dir); part != language.OutsideStore {
			return part
		}
	}
	return language.OutsideStore
}

// EnvironmentMarkers lists the names of files that make their folder an installed environment.
func EnvironmentMarkers() []string {
	return gather(func(l *language.Language) []string { return l.Folders.EnvironmentMarkers })
}

// Foreign describes the folders in which no project is looked for.
func Foreign() projects.Foreign {
	names := gather(func(l *language.Language) []string {
		return slices.Concat(l.Folders.PackageStores, l.Folders.NoProjects)
	})
	return projects.Foreign{Folders: names, Markers: EnvironmentMarkers()}
}

// CheckoutBound lists the folders of a scratch that no warm template may have.
func CheckoutBound() []string {
	return gather(func(l *language.Language) []string { return l.Folders.CheckoutBound })
}

// TidyRecords lists the files that say when a shared build cache was last tidied.
func TidyRecords() (names []string) {
	for _, l := range languages {
		if l.Folders.TidyRecord != "" {
			names = append(names, l.Folders.TidyRecord)
		}
	}
	return names
}

// SparingEnv lists the variables that keep tools from writing beside what they read.
func SparingEnv() []string {
	return gather(func(l *language.Language) []string { return l.Folders.SparingEnv })
}
