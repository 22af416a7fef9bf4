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
	for _, name := range requiresOf(text, []string{"lua/shop/cart.lua", "tax/init.lua"}) {
		found = append(found, text[name.Start:name.End])
	}
	if got := strings.Join(found, " "); got != "shop.cart tax" {
		t.Fatalf("got %q", got)
	}
}
