package config

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestMerge(t *testing.T) {
	for _, c := range []struct{ base, over, want string }{
		{`{"a":{"b":1,"c":2}}`, `{"a":{"c":3},"d":4}`, `{"a":{"b":1,"c":3},"d":4}`},
		{`{"a":[1,2]}`, `{"a":[3]}`, `{"a":[3]}`},
		{`{"a":{"b":1}}`, `{"a":null}`, `{"a":null}`},
		{`{"a":1}`, `{"a":{"b":9007199254740993}}`, `{"a":{"b":9007199254740993}}`},
		{``, `{"a":1}`, `{"a":1}`},
	} {
		if got := Merge([]byte(c.base), []byte(c.over)); string(got) != c.want {
			t.Errorf("%s over %s is %s, want %s", c.over, c.base, got, c.want)
		}
	}
}

// Laying leaves over each other one by one keeps the last value of each.
func TestMergeKeepsEveryLeaf(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		var merged json.RawMessage
		want := map[string]map[string]int{}
		for value := range 1 + r.IntN(12) {
			outer, inner := fmt.Sprint(r.IntN(3)), fmt.Sprint(r.IntN(3))
			if want[outer] == nil {
				want[outer] = map[string]int{}
			}
			want[outer][inner] = value
			merged = Merge(Merge(merged, fmt.Appendf(nil, `{%q:{%q:%d}}`, outer, inner, value)), nil)
		}
		if text, _ := json.Marshal(want); string(text) != string(merged) {
			t.Fatalf("seed %d: got %s, want %s", seed, merged, text)
		}
	}
}
