package tree

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// ignoreFile is that of a project in Go, Python and JavaScript.
var ignoreFile = strings.Join(strings.Fields(`*.exe *.exe~ *.dll *.so *.dylib *.test *.out coverage.* *.coverprofile go.work
	__pycache__/ *.py[cod] *$py.class .Python build/ develop-eggs/ dist/ downloads/ eggs/ .eggs/ lib64/ parts/ sdist/ var/
	wheels/ share/python-wheels/ *.egg-info/ *.egg MANIFEST *.manifest *.spec pip-log.txt htmlcov/ .tox/ .nox/ .coverage
	.coverage.* .cache *.cover .hypothesis/ .pytest_cache/ *.mo *.pot docs/_build/ target/ .ipynb_checkpoints .venv venv/
	.mypy_cache/ .ruff_cache/ logs *.log npm-debug.log* yarn-error.log* report.[0-9]*.[0-9]*.json pids *.pid *.seed
	*.lcov .nyc_output node_modules/ *.tsbuildinfo .npm .eslintcache *.tgz .env .env.* !.env.example .next .nuxt
	.yarn/* !.yarn/patches .pnp.* .DS_Store .idea/ .vscode/* !.vscode/settings.json *.swp *~ /bin/ **/testdata/tmp/`), "\n")

// project makes files that are not ignored, ten to a folder, three folders deep.
// Every hundredth folder has an ignore file of its own.
func project(b *testing.B, files int) string {
	root := filepath.Join(b.TempDir(), "root")
	write(b, root, ".gitignore="+ignoreFile)
	for i := range files {
		write(b, root, fmt.Sprintf("module%d/package%d/part%d/source_file%d.go", i/1000, i/100%10, i/10%10, i%10))
		if i%1000 == 0 {
			write(b, root, fmt.Sprintf("module%d/.gitignore=/generated/\n*.tmp", i/1000))
		}
	}
	settle(b, root)
	return root
}

// BenchmarkWatcher times each walk and its baseline in turn, and reports the
// medians of the rounds' ratios.
func BenchmarkWatcher(b *testing.B) {
	for _, files := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			root := project(b, files)
			walk := func(stat bool) error {
				return filepath.WalkDir(root, func(_ string, e fs.DirEntry, err error) error {
					if stat && err == nil {
						_, err = e.Info()
					}
					return err
				})
			}
			var tree *Watcher
			rescan := func() error {
				return tree.Rescan(b.Context(), plenty, func(changes []Change) {
					if len(changes) > 0 {
						b.Fatalf("%d changes in a quiet tree", len(changes))
					}
				})
			}
			timed := func(f func() error) float64 {
				began := time.Now()
				must(b, f())
				return float64(time.Since(began))
			}
			samples := map[string][]float64{}
			for b.Loop() {
				bare := timed(func() error { return walk(false) })
				scan := timed(func() (err error) { tree, _, err = scan(b.Context(), root, plenty); return err })
				first := timed(rescan)
				bareStat := timed(func() error { return walk(true) })
				again := timed(rescan)
				for unit, value := range map[string]float64{
					"scan/walk": scan / bare, "first-rescan/stat-walk": first / bareStat, "rescan/stat-walk": again / bareStat,
					"rescan-ns/file": again / float64(files), "stat-walk-ns/file": bareStat / float64(files),
				} {
					samples[unit] = append(samples[unit], value)
				}
			}
			for unit, values := range samples {
				slices.Sort(values)
				b.ReportMetric(values[len(values)/2], unit)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
