package probe

// A sample uses one name of its language's standard library, on its last line.
type sample struct{ language, path, symbol, text string }

var samples = []sample{
	{"Go", "sample.go", "RuneLen", "package sample\n\nimport \"unicode/utf8\"\n\nvar Size = utf8.RuneLen('a')\n"},
	{"Python", "sample.py", "dumps", "import json\n\ntext = json.dumps(1)\n"},
	{"TypeScript", "sample.ts", "parseInt", "export const size = parseInt(\"1\");\n"},
	{"C", "sample.c", "puts", "#include <stdio.h>\n\nint main(void) { return puts(\"\"); }\n"},
	{"Rust", "src/lib.rs", "size_of", "pub const SIZE: usize = std::mem::size_of::<u8>();\n"},
}

// manifests make projects of the samples.
var manifests = map[string]string{
	"go.mod":        "module sample\n\ngo 1.18\n",
	"tsconfig.json": "{}\n",
	"Cargo.toml":    "[package]\nname = \"sample\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[workspace]\n",
	"Cargo.lock":    "version = 3\n\n[[package]]\nname = \"sample\"\nversion = \"0.1.0\"\n",
}
