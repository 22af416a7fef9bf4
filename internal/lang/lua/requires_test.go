package lua

import (
	"strings"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestRequiresOfDeletedFiles(t *testing.T) {
	const text = `local a, b = require("shop.cart"), require 'tax'
local c = require("other.cart"), require("art")
-- require("tax")
--[[
require("tax")
]]
print("require('tax')", pcall(require, "tax"))
`
	var found []string
	for _, name := range requiresOf("main.lua", text, []string{"lua/shop/cart.lua", "tax/init.lua"}) {
		found = append(found, text[name.Start:name.End])
	}
	if got := strings.Join(found, " "); got != "shop.cart tax" {
		t.Fatalf("got %q", got)
	}
}

func TestANameStartsOnlyAtASearchedFolder(t *testing.T) {
	for _, c := range []struct {
		from, deleted string
		want          int
	}{
		{"init.lua", "lua/plugins/cart.lua", 0},
		{"lua/plugins/shop.lua", "lua/plugins/cart.lua", 0},
		{"main.lua", "vendor/cart.lua", 0},
		{"game/main.lua", "game/cart.lua", 1},
		{"spec/shop.lua", "src/cart/init.lua", 1},
		{"nvim/init.lua", "nvim/lua/cart.lua", 1},
	} {
		if got := requiresOf(c.from, `require("cart")`, []string{c.deleted}); len(got) != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
