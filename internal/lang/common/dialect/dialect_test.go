package dialect

import "testing"

func TestOnlyAnInputIsBrokenOnPurpose(t *testing.T) {
	for path, want := range map[string]bool{
		"tests/test_error_handling.sh":              false,
		"testdata/cache_invalidation.yaml":          false,
		"spec/errors.yaml":                          false,
		".github/workflows/test-failure-report.yml": false,
		"tests/corruption.yaml":                     false,
		"tests/malformed.json":                      true,
		"tests/fixtures/invalidName.json":           true,
		"parser/testfiles-negative/env/Dockerfile":  true,
	} {
		f := File{Path: path}
		if got := f.isBrokenOnPurpose(); got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}
