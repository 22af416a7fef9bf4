//go:build linux

package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/lspfleet/lspfleet/cluster"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// ownServer starts a NATS server that is no hub of ours, and returns its URL.
func ownServer(t *testing.T, config string) []string {
	options := &server.Options{NoSigs: true}
	kit.Check(t, options.ProcessConfigString(config+"listen: \"127.0.0.1:-1\"\nmax_payload: 4096\n"))
	own, err := server.NewServer(options)
	kit.Check(t, err)
	own.Start()
	t.Cleanup(func() { own.Shutdown(); own.WaitForShutdown() })
	return []string{own.ClientURL()}
}

func TestManualsOwnNATSServer(t *testing.T) {
	page, err := os.ReadFile("../docs/cluster.md")
	kit.Check(t, err)
	_, text, _ := strings.Cut(string(page), "```text\n")
	text, _, _ = strings.Cut(text, "```")
	t.Setenv("WORKER_PASSWORD", "one")
	t.Setenv("HOST1_PASSWORD", "two")

	s := newSite(t)
	s.join.URLs = ownServer(t, text)
	s.join.Worker, s.join.Client = cluster.Credentials{User: "worker", Password: "one"}, cluster.Credentials{User: "host1", Password: "two"}
	s.worker("only")
	kit.Equal(t, "the answer", s.session().Do("repeat 3000 é"), strings.Repeat("é", 3000))
}

func TestCredentialsFiles(t *testing.T) {
	key := func(prefix nkeys.PrefixByte) (nkeys.KeyPair, string) {
		pair, err := nkeys.CreatePair(prefix)
		kit.Check(t, err)
		public, err := pair.PublicKey()
		kit.Check(t, err)
		return pair, public
	}
	signed := func(claims jwt.Claims, by nkeys.KeyPair) string {
		token, err := claims.Encode(by)
		kit.Check(t, err)
		return token
	}
	user := func(name string, account nkeys.KeyPair) cluster.Credentials {
		pair, public := key(nkeys.PrefixByteUser)
		seed, err := pair.Seed()
		kit.Check(t, err)
		text, err := jwt.FormatUserConfig(signed(jwt.NewUserClaims(public), account), seed)
		kit.Check(t, err)
		dir := t.TempDir()
		kit.Write(t, dir, "creds", string(text))
		return cluster.Credentials{User: name, CredsFile: filepath.Join(dir, "creds")}
	}
	operator, operatorKey := key(nkeys.PrefixByteOperator)
	account, accountKey := key(nkeys.PrefixByteAccount)
	stranger, _ := key(nkeys.PrefixByteAccount)

	s := newSite(t)
	s.join.URLs = ownServer(t, fmt.Sprintf("operator: %s\nresolver: MEMORY\nresolver_preload: {%s: %s}\n",
		signed(jwt.NewOperatorClaims(operatorKey), operator), accountKey, signed(jwt.NewAccountClaims(accountKey), operator)))
	s.join.Worker, s.join.Client = user("worker", account), user("host1", account)
	s.worker("only")
	kit.Equal(t, "the answer", s.session().Do("repeat 2 é"), "éé")

	s.join.Client = user("host2", stranger)
	_, err := cluster.Connect(s.join)
	fails(t, err, messages.CodeDenied, "refused the client's credentials")

	s.join.Client.CredsFile += ".gone"
	_, err = cluster.Connect(s.join)
	fails(t, err, messages.CodeInvalidArgument, "correct creds_file")
}
