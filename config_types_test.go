package lspfleet_test

import (
	"flag"
	"fmt"
	"go/format"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

var update = flag.Bool("update", false, "write config_types.go anew")

// The configuration's types were released as aliases, and apidiff takes any other
// form for a break. go doc does not look through an alias, so the comment of each
// quotes its struct.
func TestGoDocShowsTheFields(t *testing.T) {
	var source []byte
	for _, file := range []string{"config.go", "checker.go", "limits.go"} {
		text, err := os.ReadFile("internal/config/" + file)
		kit.Check(t, err)
		source = append(source, text...)
	}
	out := "// Code generated from internal/config by go generate. DO NOT EDIT.\n\npackage lspfleet\n\n" +
		"import \"github.com/lspfleet/lspfleet/internal/config\"\n"
	for _, name := range []string{"Config", "Server", "Checker", "Limits", "Fleet", "Sandbox"} {
		parts := regexp.MustCompile(`((?://.*\n)+)type ` + name + ` struct \{\n((?s:.*?))\n\}\n`).FindSubmatch(source)
		if parts == nil {
			t.Fatalf("internal/config has no struct %s with a comment", name)
		}
		fields := regexp.MustCompile(" +`.*`").ReplaceAllString(string(parts[2]), "")
		fields = regexp.MustCompile(`(?m)^\t\w+ +(\[\])?(Server|Checker|Fleet|Sandbox)$`).ReplaceAllString(fields, "${0}Config")
		public := name
		if name != "Config" && name != "Limits" {
			public += "Config"
		}
		out += fmt.Sprintf("\n%s//\n// Its fields are:\n//\n//%s\ntype %s = config.%s\n",
			strings.Replace(string(parts[1]), name, public, 1), strings.ReplaceAll(fields, "\n", "\n//"), public, name)
	}
	want, err := format.Source([]byte(out))
	kit.Check(t, err)
	if *update {
		kit.Check(t, os.WriteFile("config_types.go", want, 0o644))
	}
	if got, err := os.ReadFile("config_types.go"); err != nil || string(got) != string(want) {
		t.Errorf("config_types.go is outdated (%v); run go generate", err)
	}
}
