package view

import "testing"

func TestOnlyWholePathsAreTranslated(t *testing.T) {
	var paths translation
	paths.add("/app", "/s/present/app")
	paths.add("", "/s/present")
	paths.add("/app/.cache", "/s/cache")
	paths.add("/app/store", "/app/store")
	for text, want := range map[string]string{
		"/app":                   "/s/present/app",
		"-I/app/include":         "-I/s/present/app/include",
		"@/app/flags":            "@/s/present/app/flags",
		"--config=/app/é.toml":   "--config=/s/present/app/é.toml",
		"PATH=/app:/bin:/app/b":  "PATH=/s/present/app:/bin:/s/present/app/b",
		"file:///app/a":          "file:///s/present/app/a",
		"/app/.cache/x":          "/s/cache/x",
		"HOME=/app/store/home":   "HOME=/app/store/home",
		"/apple src/app ./app":   "/apple src/app ./app",
		"-I/usr/app /usr/app/go": "-I/usr/app /usr/app/go",
	} {
		if got := paths.toShown(text); got != want {
			t.Errorf("%q is shown as %q, want %q", text, got, want)
		}
		if got := paths.toReal(want); got != text {
			t.Errorf("%q comes back as %q, want %q", want, got, text)
		}
	}
}
