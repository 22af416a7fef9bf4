package lang

import (
	"fmt"
	"strings"
	"testing"
)

func TestASessionKeepsOnlyHarmlessVariables(t *testing.T) {
	for entries, want := range map[string]string{
		"TOKEN=secret|PATH=/bin|CC=./cc|GOMODCACHE=/|LD_PRELOAD=a.so":                       "",
		"VIRTUAL_ENV=/a|PYTHONPATH=|VIRTUAL_ENV=/b|MYPYPATH=a\x00b":                         "PYTHONPATH=|VIRTUAL_ENV=/b",
		`GOFLAGS=-toolexec=./x "-tags=a,b" -ldflags=-X=k=secret --mod=vendor -overlay=o`:    "GOFLAGS=-tags=a,b --mod=vendor",
		"RUSTFLAGS=-C linker=./x --cfg unstable -Dwarnings -Clink-arg=-Dsecret --cfg @file": "RUSTFLAGS=--cfg unstable -Dwarnings",
	} {
		if got := strings.Join(SessionEnvironment(strings.Split(entries, "|")), "|"); got != want {
			t.Errorf("%q keeps %q, want %q", entries, got, want)
		}
	}
}

func TestTheHostsValueStandsWhereASessionHasTheSame(t *testing.T) {
	t.Setenv("GOFLAGS", "-tags=a -gcflags=-N")
	t.Setenv("VIRTUAL_ENV", "/a")
	t.Setenv("PYTHONPATH", "")
	got := fmt.Sprint(SessionVariables([]string{"GOFLAGS=-tags=a", "VIRTUAL_ENV=", "PYTHONPATH=src"}))
	if want := "map[PYTHONPATH:src VIRTUAL_ENV:]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
