package checker

// This file finds the SDK, and sets MSBuild up to run offline, in one process that leaves nothing behind.

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

//go:embed msbuild
var given embed.FS

// oldestSDK is the first major version that has all the hooks which each.props uses.
const oldestSDK = 8

const cureSDK = "install the .NET SDK that the project asks for, version 8 or later"

// settings are the variables that depend on nothing.
var settings = map[string]string{
	"DOTNET_CLI_UI_LANGUAGE": "en",
	// No work of a first run, and no call home.
	"DOTNET_NOLOGO":                             "1",
	"DOTNET_CLI_TELEMETRY_OPTOUT":               "1",
	"DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "true",
	"DOTNET_SKIP_WORKLOAD_INTEGRITY_CHECK":      "true",
	"DOTNET_GENERATE_ASPNET_CERTIFICATE":        "false",
	"DOTNET_ADD_GLOBAL_TOOLS_TO_PATH":           "false",
	// NuGet asks its feeds for an SDK that is a package. With no sandbox this stops
	// it, since a proxy of an unknown scheme fails before any connection.
	"http_proxy": "offline://none",
	// The debugger's socket cannot be made.
	"DOTNET_EnableDiagnostics": "0",
	// With this on, the runtime maps a file that is larger than the sandbox allows.
	"DOTNET_EnableWriteXorExecute": "0",
	// A run is too short for profiling, or for eager optimization, to pay.
	"DOTNET_TieredPGO":             "0",
	"DOTNET_TC_CallCountThreshold": "1000",
}

var buildArgs = []string{
	"-maxCpuCount:1", "-nodeReuse:false", "-p:UseSharedCompilation=false", "-noLogo", "-noConsoleLogger",
	// The first needs a feed, the second Git's settings, which are secret, and the third only takes time.
	"-p:NuGetAudit=false", "-p:EnableSourceControlManagerQueries=false", "-p:GeneratePackageOnBuild=false",
}

// equip fills in a check's commands. command is the operator's, or "".
func (c *check) equip(ctx context.Context, kit *toolchain.Kit, command string) error {
	root, err := useSDK(ctx, kit, cmp.Or(command, "dotnet"))
	if err != nil {
		return err
	}
	files, _ := given.ReadDir("msbuild") // it is embedded
	for _, file := range files {
		text, _ := given.ReadFile("msbuild/" + file.Name())
		kit.StandIn(file.Name(), string(text))
	}
	kit.StandIn("projects.props", c.targets.asItems())
	c.plugin = filepath.Join(kit.Scratch(), "Lspfleet.dll")
	c.pluginArgs, err = pluginArgs(kit, root, c.plugin)
	if err != nil {
		return err
	}

	for name, value := range settings {
		kit.Setenv(name, value)
	}
	// On Windows, NuGet looks for the machine's settings by the last two.
	kit.Inherit("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "ProgramFiles", "ProgramFiles(x86)")
	kit.Setenv("DOTNET_ROOT", root)
	kit.Setenv("DOTNET_CLI_HOME", kit.Scratch())
	kit.Setenv("CustomAfterDirectoryBuildProps", kit.StandInPath("each.props"))
	kit.Setenv("LspfleetPlugin", c.plugin)
	kit.Setenv("LspfleetOutput", c.state.Abs(outputFolder))
	if dir := c.solutionFolder(); dir != "" {
		kit.Setenv("SolutionDir", c.state.Abs(dir)+string(filepath.Separator))
	}
	usePackages(kit)

	args := []string{"msbuild", kit.StandInPath("check.proj"), "-logger:Lspfleet.Records," + c.plugin}
	if options := nearest(c.state, c.dir, "Directory.Build.rsp"); options != "" {
		args = append(args, "@"+c.state.Abs(options))
	}
	program, err := kit.Use(filepath.Join(root, "dotnet"))
	if err != nil {
		return err
	}
	c.install, err = kit.Install(program, slices.Concat(args, buildArgs)...)
	return err
}

var listedSDK = lazy.Regexp(`\[(.*)[/\\]sdk\]`)

// useSDK makes the installation readable, and returns its folder. It asks, since the command may be a script.
func useSDK(ctx context.Context, kit *toolchain.Kit, command string) (string, error) {
	program, err := kit.LookPath(command)
	if err != nil {
		return "", err
	}
	list, err := kit.Ask(ctx, nil, program, "--list-sdks")
	if err != nil {
		return "", err
	}
	match := listedSDK.FindStringSubmatch(string(list))
	if match == nil {
		return "", fmt.Errorf("%s has no SDK", program)
	}
	root := match[1]
	// The folder may be ~/.dotnet, which also has the user's certificates and their keys.
	for _, name := range []string{"host", "shared", "sdk", "sdk-manifests", "packs", "metadata"} {
		kit.Read(filepath.Join(root, name))
	}
	if lib := filepath.Dir(root); toolchain.Exists(filepath.Join(lib, "..", "conda-meta")) {
		kit.Read(lib)
	}
	return root, nil
}

// usePackages has NuGet read the user's packages where they lie, and write only to the scratch. They are its
// one feed too, so that a version such as 2.* resolves.
func usePackages(kit *toolchain.Kit) {
	// This marks the settings as migrated. Else NuGet takes a lock in /tmp, which cannot be written.
	kit.StandIn("data/NuGet/Migrations/1", "")
	kit.Setenv("XDG_DATA_HOME", kit.StandInPath("data"))
	kit.Setenv("LspfleetFeed", kit.StandInPath("data"))
	kit.Setenv("NUGET_PACKAGES", filepath.Join(kit.Scratch(), "packages"))
	if packages := kit.HomeDir("NUGET_PACKAGES", ".nuget/packages"); toolchain.Exists(packages) {
		kit.Read(packages)
		kit.Setenv("NUGET_FALLBACK_PACKAGES", packages)
		kit.Setenv("LspfleetFeed", packages)
	}
}

// pluginArgs compile Plugin.cs with the oldest SDK that will do, so that any which global.json chooses can load it.
func pluginArgs(kit *toolchain.Kit, root, plugin string) ([]string, error) {
	sdks := filesIn(filepath.Join(root, "sdk"))
	slices.SortStableFunc(sdks, func(a, b string) int { return cmp.Compare(majorOf(a), majorOf(b)) })
	for _, sdk := range sdks {
		major := majorOf(sdk)
		compiler := filepath.Join(sdk, "Roslyn", "bincore", "csc.dll")
		packs := filesIn(filepath.Join(root, "packs", "Microsoft.NETCore.App.Ref"))
		i := slices.IndexFunc(packs, func(pack string) bool { return majorOf(pack) == major })
		if major < oldestSDK || i < 0 || !toolchain.Exists(compiler) {
			continue
		}
		args := []string{"exec", compiler, "-noconfig", "-nologo", "-target:library", "-out:" + plugin, kit.StandInPath("Plugin.cs")}
		libraries := filepath.Join(packs[i], "ref", fmt.Sprintf("net%d.0", major))
		args = append(args, `-lib:"`+libraries+`"`, `-lib:"`+sdk+`"`)
		for _, name := range pluginLibraries {
			args = append(args, "-reference:"+name+".dll")
		}
		return args, nil
	}
	return nil, fmt.Errorf("%s has no SDK of version %d or later", root, oldestSDK)
}

var pluginLibraries = []string{
	"Microsoft.Build.Framework", "Microsoft.Build.Utilities.Core", "System.Collections", "System.Console", "System.Linq", "System.Memory",
	"System.Runtime", "System.Runtime.Loader", "System.Security.Cryptography", "System.Text.RegularExpressions",
}

func filesIn(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // one that is missing has none
	for _, e := range entries {
		paths = append(paths, filepath.Join(dir, e.Name()))
	}
	return paths
}

// majorOf reads the name of a folder such as sdk/10.0.100. It is 0 for any other.
func majorOf(dir string) int {
	first, _, _ := strings.Cut(filepath.Base(dir), ".")
	major, _ := strconv.Atoi(first)
	return major
}

// solutionFolder is the innermost folder that has a solution and holds all the targets, or "".
func (c *check) solutionFolder() (found string) {
	for _, file := range c.state.Files() {
		dir := path.Dir(file)
		isOutside := func(p *project) bool { return !verdict.Within(dir, p.dir) }
		if hasExtension(file, "sln", "slnx") && len(dir) >= len(found) && !slices.ContainsFunc(c.targets, isOutside) {
			found = dir
		}
	}
	return found
}

// special matches what MSBuild or XML would not take for a part of a name.
var special = lazy.Regexp(`[%*?@$();'"<>&\x00-\x1f]`)

// asItems writes projects.props. A view may have the workspace at another path, so the list starts from a variable.
func (all projects) asItems() string {
	var items strings.Builder
	for _, p := range all {
		escaped := special.ReplaceAllStringFunc(p.file, func(char string) string { return fmt.Sprintf("%%%02X", char) })
		items.WriteString(`<Checked Include="$(LspfleetOutput)/../` + escaped + "\" />\n")
	}
	return "<Project><ItemGroup>\n" + items.String() + "</ItemGroup></Project>\n"
}
