// Package environment finds a Java runtime, and a workspace's Java sources and libraries.
package environment

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
)

// Toolchains are the rules that a server can name.
var Toolchains = []toolchain.Rule{
	{Name: "jvm", Equip: equipJVM, IsRuntime: true},
	{Name: "eclipse", Equip: equipEclipse},
}

// Heap bounds every JVM. Unlike -Xmx, it only caps the size that the JVM would choose, so it clashes with no -Xms of a launcher's.
var Heap = &language.Heap{
	Variable: "JAVA_TOOL_OPTIONS", Format: "-XX:ErgoHeapSizeLimit=%dm", IsOption: true, Percent: 75,
	Notice: "Picked up JAVA_TOOL_OPTIONS: ",
}

// equipJVM adds a Java runtime to the server's folder, and keeps what that
// writes in the scratch: it takes its home from /etc/passwd, and ignores TMPDIR.
func equipJVM(ctx context.Context, k *toolchain.Kit) error {
	if err := toolchain.EquipFolder(ctx, k); err != nil {
		return err
	}
	java, err := findJava(k)
	if err != nil {
		return err
	}
	useRuntime(k, java, placeOptions(k))
	return nil
}

// useRuntime makes a runtime readable, and the one that scripts find. Every JVM gets the options.
func useRuntime(k *toolchain.Kit, java string, options string) {
	k.Prefer(java)
	if home := toolchain.OwnFolder(java); home != "" {
		k.Setenv("JAVA_HOME", home)
		k.Read(home)
		// A distribution keeps the runtime's settings in /etc, behind links.
		if security, err := filepath.EvalSymlinks(filepath.Join(home, "conf", "security", "java.security")); err == nil {
			k.Read(filepath.Dir(filepath.Dir(security)))
		}
	}
	k.Setenv("JAVA_TOOL_OPTIONS", options)
}

func placeOptions(k *toolchain.Kit) string {
	return fmt.Sprintf(`"-Duser.home=%s" "-Djava.io.tmpdir=%s" -XX:-UsePerfData`, k.Scratch(), k.TempDir())
}

// findJava prefers the runtime that the operator gave this server, then one that
// came with it, and then the host's.
func findJava(k *toolchain.Kit) (string, error) {
	if home := k.Keys.Env["JAVA_HOME"]; home != "" {
		return k.LookPath(filepath.Join(home, "bin", "java"))
	}
	for _, home := range []string{toolchain.OwnFolder(k.Found.Program), os.Getenv("JAVA_HOME")} {
		java := filepath.Join(home, "bin", "java")
		if filepath.IsAbs(java) && !k.IsUntrusted(java) {
			return java, nil
		}
	}
	java, err := k.LookPath("java")
	if err != nil {
		return "", fmt.Errorf("it needs a Java runtime: %w", err)
	}
	return java, nil
}
