//go:build linux

package checker_test

import (
	"archive/zip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// debianRepository has the plugins and the libraries of these tests.
const debianRepository = "/usr/share/maven-repo"

// A project has a session in which one real checker is the only judge.
type project struct {
	*testing.T
	root    string
	backend string
	checker lspfleet.CheckerConfig
	servers []lspfleet.ServerConfig
	session *lspfleet.Session
}

func newProject(t *testing.T, preset, archive string) *project {
	kit.Slow(t)
	t.Parallel()
	// Debian's Lombok works only with Debian's JDK.
	jdks, _ := filepath.Glob("/usr/lib/jvm/java-17-openjdk-*")
	if _, err := os.Stat(debianRepository + "/org/projectlombok"); err != nil || jdks == nil {
		kit.Missing(t, "Debian's JDK 17 with its Lombok")
	}
	p := &project{T: t, root: kit.Workspace(t, archive+"-- .gitignore --\ntarget\nbuild\n"), backend: kit.Backends()[0]}
	// This stands for the user's ~/.m2 and ~/.gradle.
	home := kit.Workspace(t, "-- settings.xml --\n<settings><localRepository>"+debianRepository+"</localRepository></settings>\n")
	p.checker = lspfleet.CheckerConfig{
		Preset: preset, RunWorkspaceCode: true,
		Env: map[string]string{"JAVA_HOME": jdks[0], "MAVEN_USER_HOME": home, "GRADLE_USER_HOME": home},
	}
	switch preset {
	case "maven":
		p.checker.Command = kit.Program(t, "mvn")
	case "gradle":
		p.checker.Command = kit.Program(t, "gradle")
	}
	return p
}

// write returns the review after a [project.save].
func (p *project) write(pairs ...string) messages.Report {
	p.Helper()
	p.save(pairs...)
	report, err := p.session.Review(p.Context())
	kit.Check(p, err)
	return report
}

// save takes files and their new texts, of which an empty one deletes. It returns the write's own
// report, which spares the run that a review repeats when something is missing.
func (p *project) save(pairs ...string) messages.Report {
	p.Helper()
	if p.session == nil {
		config := lspfleet.Config{
			Servers:  p.servers,
			Checkers: []lspfleet.CheckerConfig{p.checker},
			Limits:   lspfleet.Limits{TimeoutSeconds: 240, WriteWaitSeconds: 240},
			Fleet:    lspfleet.FleetConfig{ScratchDir: p.TempDir()},
			Sandbox:  lspfleet.SandboxConfig{Backend: p.backend},
		}
		if p.backend == "unconfined" {
			config.Sandbox.AcceptGaps = []sandbox.Gap{sandbox.GapWorkspaceCode}
		}
		p.session = kit.Session(p, kit.Engine(p, config), p.root)
	}
	var files []string
	for i := 0; i < len(pairs); i += 2 {
		files = append(files, pairs[i])
	}
	kit.Check(p, p.session.BeforeWrite(p.Context(), files...))
	for i, file := range files {
		if text := pairs[2*i+1]; text != "" {
			kit.Write(p, p.root, file, text)
		} else {
			kit.Check(p, os.Remove(filepath.Join(p.root, file)))
		}
	}
	report, err := p.session.AfterWrite(p.Context(), files...)
	kit.Check(p, err)
	return report
}

// want checks the errors, each as "name:line:column", and then the codes of the gaps.
func (p *project) want(report messages.Report, want ...string) {
	p.Helper()
	var got []string
	for _, d := range report.Diagnostics {
		if d.Severity == messages.SeverityError {
			got = append(got, fmt.Sprintf("%s:%d:%d", filepath.Base(d.Path), d.Line, d.Column))
		}
	}
	for _, gap := range report.Gaps {
		got = append(got, string(gap.Code))
	}
	if strings.Join(got, ", ") != strings.Join(want, ", ") {
		p.Fatalf("got %q, want %q in\n%s\n%+v", got, want, report, report.Gaps)
	}
}

func pom(name, inner string) string {
	return "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>" + name + "</artifactId><version>1</version>\n" +
		inner + "<build><plugins><plugin><artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version></plugin>" +
		"<plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin></plugins></build></project>\n"
}

func needs(group, name, version string) string {
	return "<dependencies><dependency><groupId>" + group + "</groupId><artifactId>" + name + "</artifactId><version>" + version +
		"</version></dependency></dependencies>"
}

func release(n string) string {
	return "<properties><maven.compiler.release>" + n + "</maven.compiler.release></properties>"
}

const (
	cart   = "src/main/java/shop/Cart.java"
	helper = "src/test/java/shop/Helper.java"

	shop = "-- " + cart + " --\npackage shop;\npublic class Cart {}\n-- " + helper + " --\npackage shop;\nclass Helper { Cart cart; }\n"
	// faultyCart needs Java 16, and a class of the tests.
	faultyCart = "package shop;\r\npublic class Cart {\r\n\tObject é = java.util.stream.Stream.of(1).toList();\r\n" +
		"\tObject h = new Helper();\r\n}\r\n"
	// item and lombokCart call getters that Lombok generates.
	item       = "-- src/main/java/shop/Item.java --\npackage shop;\nclass Item { @lombok.Getter int price; int p = getPrice(); }\n"
	lombokCart = "package shop;\npublic class Cart { @lombok.Getter int price; int twice() { return 2 * getPrice(); } }\n"
)

var lombok = needs("org.projectlombok", "lombok", "debian")

func TestMavenKeepsToItsReleaseAndScopes(t *testing.T) {
	profile := "<profiles><profile><id>usual</id><activation><activeByDefault>true</activeByDefault></activation>" +
		release("11") + lombok + "</profile></profiles>"
	p := newProject(t, "maven", "-- pom.xml --\n\ufeff"+pom("shop", release("17")+profile)+shop+item)
	report := p.write(cart, faultyCart)
	p.want(report, "Cart.java:3:42", "Cart.java:4:17")
	kit.Contains(t, report.Verdicts[0].Version, "3.")
	kit.Contains(t, report.Diagnostics[0].Message, "cannot find symbol; symbol: method toList()")
	kit.Equal(t, "the second message", report.Diagnostics[1].Message, "cannot find symbol; symbol: class Helper")
}

func TestMavenModulesAndStaleClasses(t *testing.T) {
	const price = "lib/src/main/java/shop/Price.java"
	p := newProject(t, "maven", "-- pom.xml --\n"+
		pom("all", "<packaging>pom</packaging><modules><module>lib</module><module>app</module></modules>")+
		"-- lib/pom.xml --\n"+pom("lib", release("11"))+"-- app/pom.xml --\n"+pom("app", release("11")+needs("shop", "lib", "1"))+
		"-- "+price+" --\npackage shop;\npublic class Price {}\n-- lib/src/main/java/shop/Tax.java --\npackage shop;\nclass Tax {}\n"+
		"-- app/src/test/java/shop/Use.java --\npackage shop;\nclass Use { Price price; }\n")
	p.backend = kit.Backends()[len(kit.Backends())-1] // a view of copies
	// An editor has compiled it, so Maven has no record by which to remove the class.
	compile := exec.Command(p.checker.Env["JAVA_HOME"]+"/bin/javac", "--release", "11", "-d", "lib/target/classes", price)
	compile.Dir = p.root
	kit.Check(t, compile.Run())

	p.want(p.write(price, ""), "Use.java:2:13")
	left, _ := filepath.Glob(p.root + "/*/target/*/*/*")
	kit.Equal(t, "what the build folders hold", fmt.Sprint(left), "["+p.root+"/lib/target/classes/shop/Price.class]")
}

func TestLombokGetterIsNoErrorBesideTheServer(t *testing.T) {
	p := newProject(t, "maven", "-- pom.xml --\n"+pom("shop", release("11")+lombok)+shop)
	server := lspfleet.ServerConfig{
		Preset: "jdtls", Command: pinned(t, "jdtls"), ReadPaths: []string{debianRepository}, TimeoutSeconds: 240,
	}
	p.servers = []lspfleet.ServerConfig{server}
	written := p.save(cart, lombokCart)
	report, err := p.session.Review(t.Context())
	kit.Check(t, err)
	p.want(report)
	kit.Equal(t, "the judge", report.Verdicts[0].Checker, "maven")
	kit.Equal(t, "who checked the write", written.Files[0].Server+" "+string(written.Files[0].Status), "jdtls checked")
	kit.Equal(t, "its problems", fmt.Sprint(written.Diagnostics), "[]")
}

// pinned finds a program that is not on the tests' PATH.
func pinned(t *testing.T, name string) string {
	program := filepath.Join(kit.ToolsDir(), "languages", "bin", name)
	if _, err := os.Stat(program); err != nil {
		kit.Missing(t, name)
	}
	return program
}

func TestMavenThatCannotBuild(t *testing.T) {
	p := newProject(t, "maven", "-- pom.xml --\n"+pom("shop", release("11"))+shop)
	report := p.save("pom.xml", pom("shop", release("11")+needs("org.absent", "absent", "1")), cart, faultyCart)
	p.want(report, "Cart.java:3:42", "Cart.java:4:17", "checker_missing")
	kit.Contains(t, report.Gaps[0].Text+report.Gaps[0].Cure, "org.absent", "mvn test-compile")

	report = p.write("pom.xml", pom("shop", needs("org.absent", "absent", "")))
	kit.Equal(t, "the file with the error", report.Diagnostics[0].Path, "pom.xml")
	kit.Contains(t, report.Diagnostics[0].Message, "org.absent:absent:jar is missing")
}

func TestBuildWithoutWorkspaceCode(t *testing.T) {
	p := newProject(t, "maven", "-- pom.xml --\n"+pom("shop", release("11")+lombok)+shop)
	p.checker.RunWorkspaceCode = false
	report := p.write(cart, lombokCart, helper, "package shop;\nclass Helper { int x = 1 }\n")
	p.want(report, "Helper.java:2:25", "workspace_code", "not_judged")
}

const gradleBuild = "-- settings.gradle --\n-- gradle.properties --\norg.gradle.jvmargs=-Xmx1g\n" +
	"-- build.gradle --\nplugins { id 'java' }\n" +
	"repositories { mavenLocal() }\ncompileJava.options.release = 11\ndependencies {\n" +
	"compileOnly 'org.projectlombok:lombok:debian'\nannotationProcessor 'org.projectlombok:lombok:debian'\n}\n" +
	"assert !System.getProperty('sun.java.command').contains('GradleDaemon')\n" + shop + item

// The build's script fails in a daemon.
func TestGradle(t *testing.T) {
	p := newProject(t, "gradle", gradleBuild)
	p.backend = "unconfined"
	report := p.write(cart, faultyCart)
	p.want(report, "Cart.java:3:42", "Cart.java:4:17")
	kit.Contains(t, report.Verdicts[0].Version, ".")
}

func TestGradleIsEstimatedInTheSandbox(t *testing.T) {
	p := newProject(t, "gradle", gradleBuild)
	p.backend = "namespaces"
	report := p.write(cart, faultyCart)
	p.want(report, "Cart.java:3:42", "Cart.java:4:17", "not_judged")
	kit.Contains(t, report.Gaps[0].Text, "needs a socket")
}

func TestJavacFindsNewErrorsBehindOldOnes(t *testing.T) {
	old := "package shop;\nclass Old {\n"
	for i := range 120 {
		old += fmt.Sprintf("Absent%d f%[1]d;\n", i)
	}
	p := newProject(t, "javac", shop+"-- src/main/java/shop/Old.java --\n"+old+"}\n")
	p.checker.Env["LANG"] = "ja_JP.UTF-8"
	report := p.write(cart, "package shop;\npublic class Cart {\n\tint total() {}\n}\n")
	p.want(report, "Cart.java:3:15")
	kit.Equal(t, "the message", report.Diagnostics[0].Message, "missing return statement")
	p.want(p.write(cart, "package shop;\npublic class Cart {}\n\n"), "not_judged")
}

func TestJavacWithNoBuildFile(t *testing.T) {
	const price = "src/shop/money/Price.java"
	p := newProject(t, "javac", "-- "+price+" --\npackage shop.money;\npublic class Price {} // caf\xe9\n"+
		"-- src/shop/Cart.java --\npackage shop;\nimport shop.money.Price;\nclass Cart {}\n"+
		"-- one/Main.java --\nclass Main { Old error; }\n-- two/Main.java --\nclass Main {}\n")
	p.checker.RunWorkspaceCode = false
	delete(p.checker.Env, "JAVA_HOME")
	p.checker.Command = pinned(t, "javac")
	// javac would fail for want of this plugin's class, if it looked for it.
	kit.Write(t, p.root, "lib/plugin.jar", jarWith(t, "META-INF/services/com.sun.source.util.Plugin", "absent.Plugin\n"))

	p.want(p.write("two/Main.java", "class Main { shop.money.Price price; }\n"))
	report := p.save("two/Main.java", "import org.absent.Thing;\nclass Main extends Thing {}\n")
	p.want(report, "unresolved", "not_judged")
	kit.Contains(t, report.Gaps[0].Text, "org.absent")
}

func jarWith(t *testing.T, name, text string) string {
	var jar strings.Builder
	archive := zip.NewWriter(&jar)
	entry, err := archive.Create(name)
	kit.Check(t, err)
	_, err = entry.Write([]byte(text))
	kit.Check(t, err)
	kit.Check(t, archive.Close())
	return jar.String()
}
