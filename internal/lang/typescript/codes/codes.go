// Package codes sorts the numbers of TypeScript's errors, which its servers and its checkers share.
package codes

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// ofSettings has a line each for missing names, missing modules, lib and target, JSX, the format of modules,
// decorators, globals of unrelated scripts, implicit any, strictness, and a directive that expects one of these.
var ofSettings = strings.Fields(`
	2304 2503 2552 2580 2581 2582 2584 2591 2592 2593 2686 2688 2867 2868
	2307 2664 2732 2792 2834 2835 2882 5097 7016
	2318 2339 2468 2550 2551 2583 2585 2705 2711 2712 2737 2791 2802 1501 1503 18028
	2874 2875 6142 7026 17004
	1192 1202 1203 1208 1259 1286 1287 1295 1309 1323 1343 1375 1378 1431 1432 1470 1471 1479 1484 1543 2497 2821 2823 2856
	1206 1219 1238 1239 1240 1241 1270 1271
	2300 2393 2451
	2683 7005 7006 7008 7009 7010 7015 7017 7019 7031 7034 7053
	2531 2532 2533 2564 2571 18046 18047 18048 18049
	2578`)

// DependsOnSettings is true of an error that other settings, or other ambient types, would not give.
func DependsOnSettings(code string) bool { return slices.Contains(ofSettings, code) }

var ofParser = lazy.Regexp(`^(?:[18]\d{3}|1[78]\d{3}|2(?:427|457|657|754|809|819|880)|6(?:188|189))$`)

// MayBeSyntax is true of the errors that the parser gives. The checker gives many of them too.
func MayBeSyntax(code string) bool { return ofParser.MatchString(code) }

var ofPlugin = lazy.Regexp(`^7\d{4}$`)

// IsOfPlugin is true of the numbers that an editor's plugin, such as that of Next.js, gives. tsc runs no plugin.
func IsOfPlugin(code string) bool { return ofPlugin.MatchString(code) }
