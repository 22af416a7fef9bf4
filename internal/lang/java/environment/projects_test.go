//go:build unix

package environment_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/lang/common/langtest"
	"github.com/lspfleet/lspfleet/internal/lang/java/environment"
)

// library is an entry of a repository with Maven's layout, in ~/repo.
func library(group, name, version, inner string) string {
	file := fmt.Sprintf("../repo/%s/%s/%s/%[2]s-%[3]s", strings.ReplaceAll(group, ".", "/"), name, version)
	return "-- " + file + ".jar --\n-- " + file + ".pom --\n<project>" + inner + "</project>\n"
}

func dependency(group, name, rest string) string {
	return "<dependency><groupId>" + group + "</groupId><artifactId>" + name + "</artifactId>" + rest + "</dependency>"
}

func java(d langtest.Disk) *environment.Java {
	return environment.NewJava(d.View, []string{d.Abs("../repo")})
}

func baseNames(paths []string) (names []string) {
	for _, path := range paths {
		names = append(names, filepath.Base(path))
	}
	return names
}

func TestMavenProject(t *testing.T) {
	d := langtest.NewDisk(t, "-- pom.xml --\n\ufeff"+`<?xml version="1.0" encoding="ISO-8859-1"?>
<project><groupId>shop</groupId><artifactId>parent</artifactId><version>1</version>
<properties><maven.compiler.release>11</maven.compiler.release><text.version>2.0</text.version></properties>
<dependencyManagement><dependencies>`+dependency("org.text", "text", "<version>${text.version}</version>")+`</dependencies></dependencyManagement></project>
-- cart/pom.xml --
<project><parent><groupId>shop</groupId><artifactId>parent</artifactId><version>1</version></parent><artifactId>cart</artifactId>
<dependencies>`+dependency("org.text", "text", "")+dependency("org.old", "old", "<version>9</version>")+dependency("org.gone", "gone", "<version>1</version>")+
		dependency("org.driver", "driver", "<scope>runtime</scope>")+dependency("${project.groupId}", "parent", "")+`</dependencies></project>
-- cart/src/main/java/shop/Cart.java --
package shop;
-- cart/src/test/resources/data/Data.java --
package data;
-- tools/gen/Tool.java --
package gen;
`+library("org.text", "text", "2.0", "<dependencies>"+dependency("org.base", "base", "<version>1</version>")+dependency("org.test", "test", "<version>1</version><scope>test</scope>")+"</dependencies>")+
		library("org.text", "text", "3.0", "")+library("org.base", "base", "1", "")+library("org.test", "test", "1", "")+
		library("org.old", "old", "1.9", "")+library("org.old", "old", "1.10", ""))
	j, file := java(d), d.Abs("cart/src/main/java/shop/Cart.java")
	d.Says("sources", fmt.Sprint(j.Sources), "[~/work/cart/src/main/java ~/work/tools]")
	d.Says("jars", fmt.Sprint(baseNames(j.Jars)), "[text-2.0.jar old-1.10.jar base-1.jar]")
	d.Says("release", fmt.Sprint(j.Release, j.Strict), "11 true")
	d.Says("projects", fmt.Sprint(j.Projects()[1].Missing), "[org.gone:gone]")
	d.Says("a missing library", j.Cure(file, "org.gone.Thing"), "run `mvn dependency:resolve` in cart")
	d.Says("the workspace's own package", j.Cure(file, "shop.Typo"), "")
	d.Says("Java's own", j.Cure(file, "java.utill"), "")
	d.Says("caveats", fmt.Sprint(j.Caveats(file)), "old 1.10 for 9")

	d.Add(library("org.gone", "gone", "1", ""))
	d.Says("once it is downloaded", java(d).Cure(file, "org.gone.Typo"), "")
}

func TestMavenProfileThatIsActiveByDefault(t *testing.T) {
	d := langtest.NewDisk(t, `-- pom.xml --
<project><artifactId>shop</artifactId><properties><maven.compiler.release>11</maven.compiler.release></properties><profiles>
<profile><activation><activeByDefault> true </activeByDefault></activation>
<properties><maven.compiler.release>17</maven.compiler.release></properties>
<dependencies>`+dependency("org", "on", "<version>1</version>")+`</dependencies></profile>
<profile><dependencies>`+dependency("org", "off", "<version>1</version>")+`</dependencies></profile>
</profiles></project>
`+library("org", "on", "1", "")+library("org", "off", "1", ""))
	j := java(d)
	d.Says("jars and release", fmt.Sprint(baseNames(j.Jars), j.Release), "[on-1.jar] 17")
}

func TestGradleProject(t *testing.T) {
	d := langtest.NewDisk(t, `
-- build.gradle.kts --
java { toolchain { languageVersion.set(JavaLanguageVersion.of(17)) } }
dependencies {
    implementation(platform("org.bom:bom:1"))
    api("org.text:text:2.0")
    testImplementation(libs.bundles.testing)
    compileOnly(group = "org.gone", name = "gone", version = "1")
    runtimeOnly("org.driver:driver:1")
}
-- gradle/libs.versions.toml --
[versions]
unit = "5"
[libraries]
unit-api = { module = "org.unit:unit-api", version.ref = "unit" }
mock = "org.mock:mock:3"
[bundles]
testing = ["unit-api", "mock"]
-- src/main/java/shop/Cart.java --
package shop;
-- ../repo/org.text/text/2.0/0a1b/text-2.0.jar --
-- ../repo/org.text/text/2.0/9f8e/text-2.0.pom --
`+library("org.unit", "unit-api", "5", "")+library("org.unit", "unit-api", "6", "")+library("org.mock", "mock", "3", ""))
	j := java(d)
	d.Says("jars", fmt.Sprint(baseNames(j.Jars)), "[text-2.0.jar unit-api-5.jar mock-3.jar]")
	d.Says("projects", fmt.Sprint(j.Projects()), "Gradle, Java 17 [{[org.gone:gone] dependencies are not downloaded: run `gradle testClasses`")
}

func TestJavaBuildFileCannotReachOut(t *testing.T) {
	d := langtest.NewDisk(t, `
-- pom.xml --
<project><artifactId>a</artifactId><parent><artifactId>a</artifactId><relativePath>../outside</relativePath></parent>
<properties><a>${a}${a}${a}${a}</a></properties>
<dependencies>`+dependency("..", "outside", "<version>${a}</version>")+dependency("*", "*", "")+`</dependencies></project>
-- ../outside/pom.xml --
<project><artifactId>a</artifactId><properties><java.version>9</java.version></properties></project>
-- ../outside/1/outside-1.jar --
-- ../outside/1/outside-1.pom --
-- src/main/java -> ../outside --
-- lib/own.jar --
-- lib/link.jar -> ../outside/1/outside-1.jar --
`+library("org", "text", "1", ""))
	j := java(d)
	d.Says("sources, jars and release", fmt.Sprint(j.Sources, baseNames(j.Jars), j.Release), "[] [own.jar] 0")
}
