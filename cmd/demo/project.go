package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// This file is the small project that every scene works on.

const cart = `package cart

// An Item is one line of an order.
type Item struct {
	Name  string
	Cents int
}

// Total sums the prices of items.
func Total(items []Item) int {
	sum := 0
	for _, item := range items {
		sum += item.Cents
	}
	return sum
}
`

var cartWithTax = strings.NewReplacer("[]Item)", "[]Item, tax int)", "return sum", "return sum + tax").Replace(cart)

var payingTax = strings.NewReplacer("Total(items)", "Total(items, 70)")

const receipt = `package receipt

import (
	"strconv"

	"example.com/shop/cart"
)

func Footer(items []cart.Item) string {
	return "total " + strconv.Itoa(cart.Total(items))
}
`

const program = `package main

import (
	"example.com/shop/cart"
	"example.com/shop/receipt"
)

func main() {
	items := []cart.Item{{Name: "tea", Cents: 350}}
	println(receipt.Footer(items))
	println(cart.Total(items))
}
`

func writeProject(dir string) error {
	return errors.Join(
		writeFile(dir, "go.mod", "module example.com/shop\n\ngo 1.24\n"),
		writeFile(dir, "cart/cart.go", cart),
		writeFile(dir, "receipt/receipt.go", receipt),
		writeFile(dir, "main.go", program))
}

func writeFile(dir, name, text string) error {
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}
