//go:build linux

package cluster_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cluster"
	"github.com/lspfleet/lspfleet/cluster/internal/link"
	"github.com/lspfleet/lspfleet/cluster/internal/subject"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/kit"
)

// A stranger speaks NATS itself, with credentials that it was given.
type stranger struct {
	*nats.Conn
	t       *testing.T
	name    subject.Client
	refused chan error
	inbox   *nats.Subscription
	sent    uint64
}

func (s *site) stranger(t *testing.T, c cluster.Credentials) *stranger {
	x := &stranger{t: t, name: subject.ClientOf(c.User, "its secret"), refused: make(chan error, 16)}
	var err error
	x.Conn, err = nats.Connect(s.join.URLs[0], nats.UserInfo(c.User, c.Password), nats.Name("its secret"),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { x.refused <- err }))
	kit.Check(t, err)
	t.Cleanup(x.Close)
	return x
}

func (x *stranger) next() []byte {
	x.t.Helper()
	m, err := x.inbox.NextMsg(kit.Patience)
	kit.Check(x.t, err)
	return m.Data
}

// findWorker returns the subject of the only worker.
func (x *stranger) findWorker() string {
	var err error
	x.inbox, err = x.SubscribeSync(x.name.Inbox())
	kit.Check(x.t, errors.Join(err, x.Publish(x.name.Find(subject.Everyone), []byte("1"))))
	_, id, _ := strings.Cut(string(x.next()), `"id":"`)
	id, _, _ = strings.Cut(id, `"`)
	return x.name.Worker(id)
}

func (x *stranger) frame(kind link.Kind, call uint64, body string) []byte {
	x.sent++
	return link.Frame{Header: link.Header{Kind: kind, Link: 1, Call: call, Sequence: x.sent}, Body: []byte(body)}.Encode()
}

func (x *stranger) call(to, request string) string {
	if x.sent == 0 {
		kit.Check(x.t, x.Publish(to, x.frame(link.Hello, 10_000, "")))
	}
	kit.Check(x.t, x.Publish(to, x.frame(link.Message, x.sent, request)))
	for {
		if f, _ := link.Decode(x.next()); f.Kind != link.Ping {
			return string(f.Body)
		}
	}
}

func TestNobodyJoinsWithoutCredentials(t *testing.T) {
	s := newSite(t)
	for says, c := range map[string]cluster.Credentials{"has no credentials": {}, "refused the": {User: "client", Password: "guess"}} {
		_, err := cluster.Connect(cluster.Join{URLs: s.join.URLs, Client: c})
		fails(t, err, messages.CodeDenied, says)
		_, err = cluster.StartWorker(cluster.Join{URLs: s.join.URLs, Worker: c}, cluster.WorkerConfig{Roots: []string{t.TempDir()}, Engine: s.config})
		fails(t, err, messages.CodeDenied, says)
	}
	if _, err := nats.Connect(s.join.URLs[0]); !errors.Is(err, nats.ErrAuthorization) {
		t.Fatalf("the hub itself answers %v", err)
	}
}

func TestNothingLeavesLoopbackWithoutTLS(t *testing.T) {
	// Only reading the file is tried, so nothing is sent.
	dir := kit.Workspace(t, "-- join.toml --\nurls = [\"nats://hub.invalid:4222\"]\n")
	_, err := cluster.LoadJoin(filepath.Join(dir, "join.toml"))
	fails(t, err, messages.CodeDenied, "use tls://hub.invalid:4222")

	// Nor does a peer fall back when a hub has none.
	join := newSite(t).join
	join.URLs = []string{strings.Replace(join.URLs[0], "nats:", "tls:", 1)}
	_, err = cluster.Connect(join)
	fails(t, err, messages.CodeUnavailable, "secure connection not available")
}

func TestClientCannotNameAProgram(t *testing.T) {
	s := newSite(t)
	s.worker("only")
	_, err := fake.Client(t, s.join).NewSession(t.TempDir(), lspfleet.WithCatalog(s.config))
	fails(t, err, messages.CodeDenied, "configure the servers on the worker")

	x := s.stranger(t, s.join.Client)
	root := base64.StdEncoding.EncodeToString([]byte(t.TempDir()))
	const catalog = `"Catalog":{"Servers":[{"Name":"mine","Command":"/bin/sh","Extensions":["mine"]}]}`
	opened := x.call(x.findWorker(), `{"op":"open",`+catalog+`,"open":{"root":"`+root+`",`+catalog+`}}`)
	if kit.Contains(t, opened, `"opened"`, ".fk"); strings.Contains(opened, "mine") {
		t.Fatalf("the worker took the client's server: %s", opened)
	}
}

func TestClientCannotOpenARootOutside(t *testing.T) {
	s := newSite(t)
	base := kit.Workspace(t, "-- served/a.fk --\n-- served2/a.fk --\n")
	kit.Check(t, os.Symlink(base+"/served2", base+"/served/link"))
	s.worker("only", base+"/served")
	client := fake.Client(t, s.join)
	parent := s.open(client, base+"/served")
	x := s.stranger(t, s.join.Client)
	to := x.findWorker()
	for _, root := range []string{base, base + "/served2", base + "/absent", base + "/served/../served2", base + "/served/link", base + "/served/link/.."} {
		kit.Contains(t, x.call(to, `{"op":"open","open":{"root":"`+base64.StdEncoding.EncodeToString([]byte(root))+`"}}`), `"code":"denied"`)
		if !strings.HasSuffix(root, "..") {
			_, err := parent.Child(lspfleet.WithRoot(root))
			fails(t, err, messages.CodeDenied, "outside what the worker only serves")
		}
	}
	_, err := client.NewSession(base + "/served2")
	fails(t, err, messages.CodeUnavailable, "no worker serves", "--serve-root")
	_, err = client.NewSessionOn("only", base+"/served2")
	fails(t, err, messages.CodeDenied, "outside")
}

func TestClientCannotReachAnothersSessions(t *testing.T) {
	s := newSite(t)
	s.worker("only")
	r := s.session()
	id := r.Do("id")
	x := s.stranger(t, s.join.Client)
	to := x.findWorker()
	for _, op := range []string{"review", "invalidate", "open"} {
		kit.Contains(t, x.call(to, fmt.Sprintf(`{"op":%q,"session":%q}`, op, r.ID())), `"code":"closed"`)
	}
	x.call(to, fmt.Sprintf(`{"op":"close","session":%q}`, r.ID()))
	x.call(to, `{"op":"close_all"}`)

	// It can neither listen to another, nor speak as one.
	other := subject.ClientOf(s.join.Client.User, "another secret")
	for _, name := range []string{">", "lspfleet.>", subject.AnyClient.Inbox(), other.Inbox()} {
		_, err := x.SubscribeSync(name)
		kit.Check(t, err)
		kit.Contains(t, (<-x.refused).Error(), "Permissions Violation for Subscription")
	}
	kit.Check(t, x.Publish(other.Worker(strings.Split(to, ".")[2]), nil))
	kit.Contains(t, (<-x.refused).Error(), "Permissions Violation for Publish")
	kit.Equal(t, "the other's server", r.Do("id"), id)
}

func TestClientCannotPoseAsAWorker(t *testing.T) {
	s := newSite(t)
	join := s.join
	join.Worker = join.Client
	_, err := cluster.StartWorker(join, cluster.WorkerConfig{Roots: []string{t.TempDir()}, Engine: s.config})
	fails(t, err, messages.CodeDenied, "not a worker's")

	x := s.stranger(t, s.join.Client)
	kit.Check(t, x.Publish(subject.ClientOf(s.join.Client.User, "another secret").Reply(subject.Search, 1), []byte("{}")))
	kit.Contains(t, (<-x.refused).Error(), "Permissions Violation for Publish")
}

func TestWorkerOfAnotherProtocol(t *testing.T) {
	s, root := newSite(t), kit.Workspace(t, "")
	x := s.stranger(t, s.join.Worker)
	for _, group := range []subject.Group{subject.Everyone, subject.Serving(root)} {
		_, err := x.Subscribe(subject.AnyClient.Find(group), func(m *nats.Msg) {
			_, client := subject.Parse(m.Subject)
			n, _ := strconv.ParseUint(string(m.Data), 10, 64)
			_ = x.Publish(client.Reply(subject.Search, n), []byte(`{"name":"future","protocol":99,"roots":{"of":"another form"}}`))
		})
		kit.Check(t, errors.Join(err, x.Flush()))
	}
	client := fake.Client(t, s.join)
	_, err := client.NewSession(root)
	fails(t, err, messages.CodeUnsupported, `"future" speaks protocol 99`, "one version")
	workers, err := client.Workers(t.Context())
	kit.Check(t, err)
	kit.Equal(t, "incompatible", workers[0].Incompatible, true)

	// It does not keep sessions from a worker that suits.
	s.worker("present")
	kit.Eventually(t, "a session is placed", func() bool { _, err := client.NewSession(root); return err == nil })
}

func TestClientOfAnotherProtocol(t *testing.T) {
	s := newSite(t)
	s.worker("only")
	x := s.stranger(t, s.join.Client)
	to, hello := x.findWorker(), x.frame(link.Hello, 10_000, "")
	hello[0] = 99
	kit.Check(t, x.Publish(to, hello))
	kit.Contains(t, string(x.next()), "speaks protocol 3, not 99")
}

func TestWorkerRefusesARequestThatItLacks(t *testing.T) {
	s := newSite(t)
	s.worker("only")
	x := s.stranger(t, s.join.Client)
	to := x.findWorker()
	root := base64.StdEncoding.EncodeToString([]byte(t.TempDir()))
	_, id, _ := strings.Cut(x.call(to, `{"op":"open","open":{"root":"`+root+`"}}`), `"id":"`)
	id, _, _ = strings.Cut(id, `"`)
	kit.Contains(t, x.call(to, fmt.Sprintf(`{"op":"frob","session":%q}`, id)), `"code":"unsupported"`, "frob", "upgrade it")
	kit.Contains(t, x.call(to, fmt.Sprintf(`{"op":"flush","session":%q}`, id)), `"report"`)
}

func TestJoinFile(t *testing.T) {
	load := func(text string) (cluster.Join, error) {
		dir := t.TempDir()
		kit.Write(t, dir, "join.toml", text)
		return cluster.LoadJoin(filepath.Join(dir, "join.toml"))
	}
	const urls = "urls = [\"tls://hub.invalid:4222\"]\n"
	join, err := load("\ufeff" + strings.ReplaceAll(urls+"[client]\nuser = \"u\"\ncreds_file = \"u.creds\"\n", "\n", "\r\n"))
	kit.Check(t, err)
	kit.Equal(t, "the credentials are beside it", filepath.IsAbs(join.Client.CredsFile), true)
	for text, says := range map[string]string{
		"":                                     "has no address",
		"[[lsp_servers]]\n":                    `unknown key "lsp_servers"`,
		urls + "[client]\npassword = hunter\n": "line 3 is not valid TOML",
		urls + "heartbeat_ms = 1\n":            "give 10 to 10000",
		urls + "ca = \"text\"\n":               "no certificate",
		"urls = [\"tls://u:hunter@h:1\"]\n":    "tls://HOST:PORT",
	} {
		_, err := load(text)
		if fails(t, err, messages.CodeInvalidArgument, says); strings.Contains(err.Error(), "hunter") {
			t.Errorf("a password is shown: %v", err)
		}
	}
}
