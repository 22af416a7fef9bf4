package lang

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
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
