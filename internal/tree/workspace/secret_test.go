package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func TestIsSecret(t *testing.T) {
	for want, paths := range map[bool]string{
		true: ".env a/.ENV.local .env/a.py a/.ssh/known_hosts id_rsa a/b.PEM .git/config a/.git/modules/b/config " +
			".cargo/credentials.toml .npmrc " + ScratchPrefix + "1/a.go",
		false: ". a.go env a.env.go id_rsa.pub config a.git/config .git/HEAD credentials .cargo/config.toml key.go",
	} {
		for path := range strings.FieldsSeq(paths) {
			if IsSecret(path) != want {
				t.Errorf("%s: want %t", path, want)
			}
		}
	}
}

func TestIsHarmless(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct {
		name, text string
		want       bool
	}{
		{"config", "[remote]\nurl = https://example.com/a\nurl = ssh://git@example.com/a\nurl = git@example.com:a", true},
		{"config", "url = https://word@example.com/a", false},
		{"config", "url = ssh://me:word@example.com/a", false},
		{"config", "[http]\n\textraHeader = word", false},
		{"config", "helper = \"!echo word\"", false},
		{".npmrc", "save-exact=true", true},
		{".npmrc", "//example.com/:_authToken=word", false},
		{".npmrc", strings.Repeat("\n", smallFileBytes+1), false},
		{"NuGet.Config", `<add key="a" value="https://example.com/index.json" />`, true},
		{"NuGet.Config", `<add key="a" value="https://me:word@example.com/index.json" />`, false},
		{"NuGet.Config", `<add key="ClearTextPassword" value="word" />`, false},
		{"NuGet.Config", `<add key="a" value="https://example.com/index.json?sig=word" />`, false},
		{"NuGet.Config", `<add key="a" value="https://example.com/F/a/auth/word/index.json" />`, false},
		{"NuGet.Config", `<add key="http_proxy" value="me:word@example.com" />`, false},
		{"NuGet.Config", "\xff\xfe<\x00", false},
		{"a.pem", "-----BEGIN CERTIFICATE-----", true},
		{"a.pem", "-----BEGIN EC PRIVATE KEY-----", false},
		{"a.pem", "\x30\x82", false},
		{".env", "", true},
		{".env", "A=b", false},
		{".env.example", "A=b", true},
		{".env.example", "A=PRIVATE KEY", false},
	} {
		path := filepath.Join(dir, c.name)
		if write(t, path, c.text); IsHarmless(path) != c.want {
			t.Errorf("%s holding %.60q: want %t", c.name, c.text, c.want)
		}
	}
	if IsHarmless(dir) || IsHarmless(filepath.Join(dir, "missing")) {
		t.Error("what cannot be read is taken for harmless")
	}
}
