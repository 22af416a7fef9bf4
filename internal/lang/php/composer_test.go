package php_test

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/lang/common/langtest"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/lang/php"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestMissingPackageIsToBlameForOtherPeoplesClasses(t *testing.T) {
	d := langtest.NewDisk(t, `
-- shop/composer.json --
{
  "require": {"php": ">=8.2", "monolog/monolog": "^3", "laravel/framework": "^11", "psr/log-implementation": "*"},
  "require-dev": {"mockery/mockery": "^1"},
  "autoload": {"psr-4": {"App\\": "src/"}}
}
-- shop/vendor/composer/installed.json --
{"packages": [{"name": "monolog/monolog", "provide": {"psr/log-implementation": "3"}, "autoload": {"psr-4": {"Monolog\\": "src"}}}]}
`)
	kit := &toolchain.Kit{View: d.View}
	if err := php.Language.Toolchains[0].Equip(t.Context(), kit); err != nil {
		t.Fatal(err)
	}
	composer := kit.Found.Environment
	const cure = "run `composer install` in shop"
	d.Cures(composer, "shop/src/Cart.php", map[string]string{
		`Illuminate\Support\Str`: cure, "Mockery": cure, `App\Missing`: "", `Monolog\Missing`: "", "Missing": "",
	})
	d.Cures(composer, "script.php", map[string]string{`Illuminate\Support\Str`: ""})
	d.Says("the first that is missing", composer.Projects()[0].Missing[0].Names[0], "laravel/framework")

	d.Notices(composer, `
-- shop/vendor/composer/installed.json --
{"packages": [{"name": "monolog/monolog", "provide": {"psr/log-implementation": "3"}},
  {"name": "laravel/framework"}, {"name": "mockery/mockery"}]}
`)
	d.Cures(composer, "shop/src/Cart.php", map[string]string{`Illuminate\Support\Str`: ""})
}
