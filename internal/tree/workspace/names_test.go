package workspace

import (
	"os"
	"path/filepath"
	"testing"
)

// trueCase only reads folders, so it works on a disk that tells cases apart too.
func TestAPathIsSpelledAsItsFoldersDo(t *testing.T) {
	dir := t.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, "Shop", "Café", "Cart.go"), 0o755); err != nil {
		t.Fatal(err)
	}
	for asked, want := range map[string]string{
		"Shop/Café/Cart.go": "Shop/Café/Cart.go",
		"shop/CAFÉ/cart.GO": "Shop/Café/Cart.go",
		"SHOP/Gone/Cart.go": "Shop/Gone/Cart.go",
		// With the accent as a character of its own.
		"shop/cafe\u0301/cart.go": "Shop/Café/Cart.go",
	} {
		if got := trueCase(filepath.Join(dir, asked)); got != filepath.Join(dir, want) {
			t.Errorf("%s is spelled %s, want %s", asked, got, want)
		}
	}
}
