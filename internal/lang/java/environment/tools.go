package environment

import (
	"cmp"
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
)

// This file finds the user's JDK, and the libraries that their builds have downloaded. The folders
// above those libraries hold credentials, so only the libraries become readable.

// UseJDK makes a JDK runnable, and returns its java. javac is the operator's choice, and server the
// command of a server that may have come with one. Either may be empty.
func UseJDK(k *toolchain.Kit, javac, server string) (string, error) {
	javac, err := k.Use(cmp.Or(javac, usualJavac(k, server)))
	if err != nil {
		return "", err
	}
	java, err := k.LookPath(filepath.Join(filepath.Dir(projects.Real(javac)), "java"))
	if err != nil {
		return "", err
	}
	k.Setenv("LC_ALL", "C.UTF-8") // for the names of files
	useRuntime(k, java, JDKOptions(k))
	return java, nil
}

// JDKOptions are those of every JVM of a checker. Messages are read in English, and a short run is quicker with one compiler.
func JDKOptions(k *toolchain.Kit) string {
	return placeOptions(k) + " -Duser.language=en -Dfile.encoding=UTF-8 -XX:TieredStopAtLevel=1"
}

// usualJavac is the one that a build in the user's terminal would take, or else the server's.
func usualJavac(k *toolchain.Kit, server string) string {
	in := func(home string) string {
		if !filepath.IsAbs(home) {
			return ""
		}
		javac, err := k.LookPath(filepath.Join(home, "bin", "javac"))
		if err != nil || k.IsUntrusted(javac) {
			return ""
		}
		return javac
	}
	onPath, _ := k.LookPath("javac")
	server, _ = k.LookPath(server)
	return cmp.Or(in(k.Getenv("JAVA_HOME")), onPath, in(toolchain.OwnFolder(server)), "javac")
}

// MavenHome is the folder that Maven keeps for the user. It is "" if there is none.
func MavenHome(k *toolchain.Kit) string { return k.HomeDir("MAVEN_USER_HOME", ".m2") }

// GradleHome is the same for Gradle.
func GradleHome(k *toolchain.Kit) string { return k.HomeDir("GRADLE_USER_HOME", ".gradle") }

// MavenRepository is where the user's Maven keeps what it has downloaded, or "".
func MavenRepository(k *toolchain.Kit) string {
	home := MavenHome(k)
	if home == "" {
		return ""
	}
	var settings struct {
		Repository string `xml:"localRepository"`
	}
	_ = xml.Unmarshal([]byte(projects.Read(home, "settings.xml")), &settings) // most users have none
	user, _ := os.UserHomeDir()
	chosen := strings.ReplaceAll(strings.TrimSpace(settings.Repository), "${user.home}", user)
	if filepath.IsAbs(chosen) && !k.IsUntrusted(home) && !projects.Has(chosen, "settings.xml", ".m2") {
		return filepath.Clean(chosen)
	}
	return filepath.Join(home, "repository")
}

// systemMavenRepository is where Debian installs Java libraries.
const systemMavenRepository = "/usr/share/maven-repo"

// UseRepositories makes the user's libraries readable, and lists all the places to look for one.
func UseRepositories(k *toolchain.Kit) []string {
	users := []string{MavenRepository(k), filepath.Join(GradleHome(k), "caches", "modules-2", "files-2.1")}
	users = slices.DeleteFunc(users, func(dir string) bool { return !filepath.IsAbs(dir) })
	k.Read(users...)
	return slices.Concat(k.Keys.ReadPaths, users, []string{systemMavenRepository})
}

// HasExactVersions reports whether each library that was found is in the version that every module asks for.
func (j *Java) HasExactVersions() bool {
	versions := map[string]string{}
	for _, m := range j.modules {
		for _, a := range m.needs {
			first := cmp.Or(versions[a.id()], a.Version)
			if m.others != nil || a.Version != "" && a.Version != first {
				return false
			}
			versions[a.id()] = first
		}
	}
	return !j.hasGuessed
}

// KnowsEveryRelease reports whether each module that has sources names its version of Java, or lies in one that does.
func (j *Java) KnowsEveryRelease() bool {
	namesOne := func(m javaModule) bool { return m.release != 0 }
	for _, m := range j.modules {
		source := filepath.Join(m.dir, "src")
		if projects.Has(source, ".") && !slices.ContainsFunc(j.around(source), namesOne) {
			return false
		}
	}
	return true
}
