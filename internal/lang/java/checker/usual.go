package checker

// This file tells a usual build, which javac can estimate, from all others. Any plugin may generate classes
// or leave sources out, so a build is usual only if each of its plugins is known to do neither.

import (
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

var (
	// unusualSetting matches what makes or moves sources, or changes what the compiler accepts.
	unusualSetting = lazy.Regexp(`(?i)sourceDirectory|srcDir|compileClasspath|generate-(?:test-)?sources|` +
		`annotationProcessor|testFixtures|test(?:Release|Source)|--add-|--enable-preview|--patch-module|aspectj`)
	// unusualInPom matches libraries that are not looked for, and the conditions of a profile.
	unusualInPom      = lazy.Regexp(`<(?:systemPath|jdk|os|file|property|extension)>|test-jar|maven\.(?:main|test)\.skip`)
	unusualInCompiler = lazy.Regexp(`cludes>|<(?:compilerId|executions|executable|jdkToolchain|skip\w*)>|-Xplugin`)
	// unusualInScript matches other scripts, chosen sources, libraries that are files, and a version of Java that is computed.
	unusualInScript = lazy.Regexp(`\bapply\W+from|\bapply\s*[<{]|includeBuild|sourceSets|projectDir\s*=|\bsource\b|` +
		`\b(?:exclude|include)[ (]+["'][^"']*[*/.]|\b(?:files|fileTree)\b|flatDir|-Xplugin|JavaLanguageVersion\.of\(\s*["']?[^\d"'\s]`)

	lombokLine    = lazy.Regexp(`(?m)^.*org\.projectlombok:.*$|^.*libs\.lombok.*$`)
	scriptComment = lazy.Regexp(`(?m)(?:^|\s)//.*$|^\s*/\*(?s:.*?)\*/`)

	pomPlugin  = lazy.Regexp(`(?s)<plugin>.*?</plugin>`)
	pomParent  = lazy.Regexp(`(?s)<parent>.*?</parent>`)
	artifactID = lazy.Regexp(`<artifactId>\s*([^<]*?)\s*</`)

	pluginsBlock  = lazy.Regexp(`\bplugins\s*\{([^}]*)\}`)
	listedPlugin  = lazy.Regexp(`(?m)(?:^|;)[^\w\n]*(?:id\W+)?([\w.-]+)`)
	appliedPlugin = lazy.Regexp(`(?:\bapply\W+plugin|(?:plugins|pluginManager)\.apply)\W+([\w.-]+)`)

	inertMavenPlugin = lazy.Regexp(`^(?:maven-(?:assembly|checkstyle|clean|compiler|deploy|enforcer|failsafe|gpg|install|jar|javadoc|` +
		`pmd|release|resources|shade|site|source|surefire|war)-plugin|(?:jacoco|spotbugs|spotless|spring-boot|versions)-maven-plugin)$`)
	inertParent       = lazy.Regexp(`^(?:spring-boot-starter-parent|oss-parent)$`)
	inertGradlePlugin = lazy.Regexp(`^(?:application|base|checkstyle|eclipse|idea|jacoco|java|java-library|maven-publish|pmd|signing|war|` +
		`com\.diffplug\.spotless|io\.spring\.dependency-management|org\.springframework\.boot|` +
		`org\.gradle\.toolchains\.foojay-resolver-convention)$`)
)

// unusualFile returns a file that makes the build an unusual one, or "".
func (b *build) unusualFile() string {
	isUsual := b.isUsualScript
	if b.tool == maven {
		isUsual = b.isUsualPom
		// It can choose profiles, and set properties.
		if options := path.Join(path.Dir(b.file), ".mvn/maven.config"); b.state.Exists(options) {
			return options
		}
	}
	for _, file := range slices.Concat(b.files, b.parents) {
		if !isUsual(file) {
			return file
		}
	}
	return ""
}

func (b *build) isUsualPom(file string) bool {
	text := xmlComment.ReplaceAllString(b.state.Text(file), "")
	for _, plugin := range pomPlugin.FindAllString(text, -1) {
		name := firstArtifact(plugin)
		if !inertMavenPlugin.MatchString(name) || name == "maven-compiler-plugin" && unusualInCompiler.MatchString(plugin) {
			return false
		}
	}
	// A parent from a repository brings plugins that cannot be seen here.
	parent := firstArtifact(pomParent.FindString(text))
	isParent := func(pom string) bool {
		return firstArtifact(pomParent.ReplaceAllString(b.state.Text(pom), "")) == parent
	}
	if parent != "" && !inertParent.MatchString(parent) && !slices.ContainsFunc(b.parents, isParent) {
		return false
	}
	return !unusualSetting.MatchString(text) && !unusualInPom.MatchString(text)
}

func firstArtifact(text string) string {
	if match := artifactID.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

func (b *build) isUsualScript(file string) bool {
	text := scriptComment.ReplaceAllString(b.state.Text(file), "")
	plugins := appliedPlugin.FindAllStringSubmatch(text, -1)
	for _, block := range pluginsBlock.FindAllStringSubmatch(text, -1) {
		plugins = append(plugins, listedPlugin.FindAllStringSubmatch(block[1], -1)...)
	}
	isUnknown := func(match []string) bool { return !inertGradlePlugin.MatchString(match[1]) }
	text = lombokLine.ReplaceAllString(text, "")
	return !slices.ContainsFunc(plugins, isUnknown) && !unusualSetting.MatchString(text) && !unusualInScript.MatchString(text)
}

// isModule reports whether the build's files name a folder as one of its modules.
func (b *build) isModule(dir string) bool {
	if b.tool == maven {
		return slices.Contains(b.files, path.Join(dir, pomName))
	}
	settings := scriptComment.ReplaceAllString(b.state.Text(b.file), "")
	words := strings.FieldsFunc(settings, func(r rune) bool { return strings.ContainsRune(`"':/`, r) })
	return dir == path.Dir(b.file) || slices.Contains(words, path.Base(dir))
}
