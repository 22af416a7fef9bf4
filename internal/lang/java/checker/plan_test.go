//go:build unix

package checker

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

// unpack makes every file executable, since some stand for programs.
func unpack(t testing.TB, archive string) (dir string, files []string) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range txtar.Parse([]byte(archive)).Files {
		files = append(files, f.Name)
		file := filepath.Join(dir, f.Name)
		if err := os.MkdirAll(filepath.Dir(file), fs.ModePerm); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, f.Data, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return dir, files
}

func stateOf(t testing.TB, archive string) *verdict.State {
	dir, files := unpack(t, archive)
	w, err := workspace.Open(dir, workspace.Policy{MaxFileBytes: 1 << 20})
	if err != nil {
		t.Fatal(err)
	}
	return verdict.NewState(w, files)
}

func TestWhichBuildsSeeAFile(t *testing.T) {
	builds := findBuilds(stateOf(t, `
-- shop/pom.xml --
<modules><module>app</module><module>..\shared/pom.xml</module><!-- <module>demo</module> --></modules>
-- shop/build.gradle --
-- shop/app/pom.xml --
<relativePath>../../base</relativePath><module>..</module>
-- shop/app/src/test/resources/pom.xml --
-- shop/demo/pom.xml --
-- shared/pom.xml --
-- base/pom.xml --
-- game/settings.gradle.kts --
-- game/core/build.gradle.kts --
-- game/bare/src/main/java/A.java --
-- tools/Tool.java --
-- tools/testdata/Broken.java --
`), false)
	for file, want := range map[string]string{
		"shop/app/api.yaml":              "shop/pom.xml",
		"shop/README.md":                 "",
		"shop/app/target/x.txt":          "",
		"shop/demo/x.txt":                "shop/demo/pom.xml shop/pom.xml",
		"shared/pom.xml":                 "shop/pom.xml",
		"base/pom.xml":                   "base/pom.xml shop/pom.xml",
		"game/bare/src/main/java/A.java": "game/settings.gradle.kts",
		"game/bare/build/x.txt":          "",
		"tools/Tool.java":                ".",
		"tools/Deleted.java":             ".",
		"tools/testdata/Broken.java":     "",
	} {
		var got []string
		for _, b := range builds {
			if b.sees(file) {
				got = append(got, b.file)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s is seen by %q, want %q", file, got, want)
		}
	}
}

// usersHome has programs that are never run, and the credentials of both tools.
const usersHome = `
-- jdk/bin/java --
-- jdk/bin/javac --
-- tools/bin/mvn --
-- tools/bin/gradle --
-- tools/conf/settings.xml --
-- .m2/settings.xml --
-- .m2/repository/a.jar --
-- .m2/wrapper/dists/apache-maven-3.9.6/0a/bin/mvn --
-- .gradle/gradle.properties --
-- .gradle/caches/modules-2/files-2.1/a.jar --
-- .gradle/wrapper/dists/gradle-8.5-bin/0a/gradle-8.5/bin/gradle --
`

func TestProgramAndWhatItMayRead(t *testing.T) {
	home, _ := unpack(t, usersHome)
	const (
		mavens  = "-- pom.xml --\n-- mvnw --\n-- .mvn/wrapper/maven-wrapper.properties --\ndistributionUrl=file\\:/apache-maven-"
		gradles = "-- build.gradle --\n-- gradlew --\n-- gradle/wrapper/gradle-wrapper.properties --\ndistributionUrl=file\\:/gradle-"
	)
	for _, c := range []struct {
		tool           *tool
		files, program string
		hasLeave       bool
	}{
		{maven, mavens + "3.9.6-bin.zip\r\n", ".m2/wrapper/dists/apache-maven-3.9.6/0a/bin/mvn", true},
		{maven, mavens + "3.0-bin.zip\n", "tools/bin/mvn", true},
		{maven, mavens + "3.9.6-bin.zip\n", "jdk/bin/java", false},
		{gradle, gradles + "8.5-bin.zip\n", ".gradle/wrapper/dists/gradle-8.5-bin/0a/gradle-8.5/bin/gradle", true},
		{gradle, gradles + "8*-bin.zip\n", "tools/bin/gradle", true},
	} {
		state := stateOf(t, "-- A.java --\n"+c.files)
		keys := config.Checker{RunWorkspaceCode: c.hasLeave, Env: map[string]string{
			"PATH": home + "/tools/bin", "JAVA_HOME": home + "/jdk", "MAVEN_USER_HOME": home + "/.m2", "GRADLE_USER_HOME": home + "/.gradle",
		}}
		place := toolchain.Place{Root: state.Workspace.Root, Untrusted: []string{state.Workspace.Root}, Scratch: t.TempDir()}
		finder := toolchain.Finder{Languages: &toolchain.Languages{}}
		job := plan(verdict.Planning{
			Checker: keys, State: state, Changed: []string{"A.java"},
			Enabled: func(string) (config.Checker, bool) { return keys, true },
			NewKit:  func() *toolchain.Kit { return finder.NewKit(keys, place) },
		}, c.tool)[0]

		if job.Install.Program != filepath.Join(home, c.program) || (job.Gaps == nil) != c.hasLeave {
			t.Errorf("%q runs %s with the gaps %v, want %s", c.files, job.Install.Program, job.Gaps, c.program)
		}
		for file, want := range map[string]bool{
			".m2/repository/a.jar": true, ".gradle/caches/modules-2/files-2.1/a.jar": true,
			".m2/settings.xml": false, ".gradle/gradle.properties": false, "tools/conf/settings.xml": false,
		} {
			holds := func(dir string) bool { return workspace.Within(dir, filepath.Join(home, file)) }
			if slices.ContainsFunc(job.Install.ReadPaths, holds) != want {
				t.Errorf("%s: whether it may read %s: want %v in %q", c.program, file, want, job.Install.ReadPaths)
			}
		}
	}
}

func TestGradleIsNotStartedWithoutSockets(t *testing.T) {
	p := verdict.Planning{Checker: config.Checker{RunWorkspaceCode: true}, RefusesSockets: true}
	program, _, gap := chooseProgram(p, gradle, nil, buildOf(t, gradle))
	if program != "" || !strings.Contains(gap.Text, "javac only estimates") {
		t.Errorf("got the program %q, and the gap %v", program, gap)
	}
}

func TestSignsThatOnlySyntaxCanBeEstimated(t *testing.T) {
	const source = "-- src/main/java/A.java --\n"
	for files, want := range map[string]string{
		"-- build.gradle --\nannotationProcessor 'org.projectlombok:lombok:1'\n-- src/main/resources/a.kt --\n": "",
		"-- build.gradle --\nannotationProcessor 'org.mapstruct:mapstruct-processor:1'\n":                       "build.gradle changes",
		"-- pom.xml --\n<sourceDirectory>more</sourceDirectory>\n":                                              "pom.xml changes",
		"-- pom.xml --\n-- src/main/proto/a.proto --\n":                                                         "classes may also come",
		"-- src/main/java/B.kt --\n":                                                                            "classes may also come",
		"-- settings.gradle --\n-- b/src/main/java/A.java --\n":                                                 "two modules",
	} {
		b := findBuilds(stateOf(t, source+files), false)[0]
		c := compilation{build: b, layout: layoutOf(b, b.contents)}
		if got := c.doubtFromFiles(); !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%q: got the doubt %q, want %q", files, got, want)
		}
	}
}

func TestOnlyAUsualBuildIsEstimated(t *testing.T) {
	const (
		pom    = "-- pom.xml --\n"
		script = "-- build.gradle.kts --\n"
		module = "-- b/src/main/java/B.java --\n"
		child  = "-- b/pom.xml --\n<parent><artifactId>all</artifactId></parent>\n"
	)
	plugin := func(name, more string) string {
		return pom + "<plugin><artifactId>" + name + "</artifactId>" + more + "</plugin>\n"
	}
	for _, c := range []struct {
		isUsual bool
		files   string
	}{
		{true, plugin("maven-surefire-plugin", "<excludes></excludes>")},
		{true, pom + "<artifactId>all</artifactId><module>b</module>\n" + child + module},
		{true, script + "// open source\nplugins {\n  `java-library` // why\n  id(\"org.springframework.boot\") version \"3\"\n}\n"},
		{true, "-- settings.gradle --\ninclude ':b'\n" + module},
		{false, plugin("jaxws-maven-plugin", "")},
		{false, plugin("maven-compiler-plugin", "<excludes></excludes>")},
		{false, pom + "<parent><artifactId>company</artifactId></parent>\n"},
		{false, pom + "<activation><jdk>17</jdk></activation>\n"},
		{false, pom + "-- .mvn/maven.config --\n-Pnew\n"},
		{false, pom + module},
		{false, script + "plugins { java; id(\"shop.conventions\") }\n"},
		{false, script + "plugins {\n  java\n  alias(libs.plugins.wire)\n}\n"},
		{false, script + "apply(plugin = \"antlr\")\n"},
		{false, script + "tasks.compileJava { exclude(\"**/Old.java\") }\n"},
		{false, script + "languageVersion = JavaLanguageVersion.of(wanted)\n"},
		{false, "-- settings.gradle --\n// include 'b'\n" + module},
	} {
		b := findBuilds(stateOf(t, "-- src/main/java/A.java --\n"+c.files), false)[0]
		estimate := compilation{build: b, layout: layoutOf(b, b.contents)}
		if doubt := estimate.doubtFromFiles(); (doubt == "") != c.isUsual {
			t.Errorf("%q: got the doubt %q", c.files, doubt)
		}
	}
}

func TestAnOlderJDKEstimatesNothing(t *testing.T) {
	c := compilation{build: buildOf(t, gradle), release: 21}
	if _, err := c.read(verdict.Output{Stdout: "version\x1f17.0.2\x1eend"}); !strings.Contains(fmt.Sprint(err), "is for Java 21") {
		t.Errorf("got %v", err)
	}
}

func TestGroupsOfLooseSources(t *testing.T) {
	b := findBuilds(stateOf(t, "-- src/a/A.java --\npackage a;\n-- src/module-info.java --\n-- test/a/T.java --\npackage a;\n"), false)[0]
	if got := fmt.Sprint(layoutOf(b, nil).groups); got != "[[src/a/A.java src/module-info.java] [test/a/T.java]]" {
		t.Errorf("got the groups %s", got)
	}
}
