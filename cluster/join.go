package cluster

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/nats-io/nats.go"

	"github.com/lspfleet/lspfleet/cluster/internal/link"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file reads a join file, and connects to the servers that it names.

// A Join says where a cluster's NATS servers are, and how to be let in.
type Join struct {
	// URLs are tls://HOST:PORT or, on loopback, nats://HOST:PORT.
	URLs []string `toml:"urls"`
	// CA has the certificates to trust, as PEM, in place of the system's. ServerName
	// is the name that a server's must have, in place of its URL's.
	CA         string `toml:"ca,omitempty"`
	ServerName string `toml:"server_name,omitempty"`
	// HeartbeatMillis is 1,000 by default. A peer is lost after five silent beats.
	HeartbeatMillis int `toml:"heartbeat_ms,omitzero"`
	// Client is for [Connect], and Worker for [StartWorker]. Give an agent's host
	// only the first.
	Client Credentials `toml:"client,omitempty"`
	Worker Credentials `toml:"worker,omitempty"`
}

// Credentials are a NATS user's: a password, or a file with a JWT and its key.
type Credentials struct {
	User      string `toml:"user"`
	Password  string `toml:"password,omitempty"`
	CredsFile string `toml:"creds_file,omitempty"`
}

const (
	minHeartbeatMillis = 10
	maxHeartbeatMillis = 10_000
	dialTimeout        = 5 * time.Second
)

// LoadJoin reads and checks a join file.
func LoadJoin(path string) (j Join, err error) {
	meta, err := toml.DecodeFile(path, &j)
	if parse, ok := errors.AsType[toml.ParseError](err); ok {
		// Its message may quote a password.
		err = fmt.Errorf("line %d is not valid TOML", parse.Position.Line)
	} else if unknown := meta.Undecoded(); err == nil && len(unknown) > 0 {
		err = fmt.Errorf("it has the unknown key %.64q", unknown[0].String())
	}
	if err != nil {
		return Join{}, fail.New(messages.CodeInvalidArgument,
			"the join file %s cannot be used (%w); give one that lspfleet hub has written", path, err)
	}
	for _, c := range []*Credentials{&j.Client, &j.Worker} {
		if c.CredsFile != "" && !filepath.IsAbs(c.CredsFile) {
			c.CredsFile = filepath.Join(filepath.Dir(path), c.CredsFile)
		}
	}
	_, err = j.transport()
	return j, err
}

func (j Join) heartbeat() time.Duration {
	return time.Duration(cmp.Or(j.HeartbeatMillis, 1000)) * time.Millisecond
}

// transport checks the addresses, and returns the option that keeps all that is
// sent either encrypted or on this machine.
func (j Join) transport() (nats.Option, error) {
	invalid := func(format string, operands ...any) (nats.Option, error) {
		return nil, fail.New(messages.CodeInvalidArgument, "the join file "+format, operands...)
	}
	if ms := j.HeartbeatMillis; ms != 0 && (ms < minHeartbeatMillis || ms > maxHeartbeatMillis) {
		return invalid("has heartbeat_ms = %d; give %d to %d, or leave it out", ms, minHeartbeatMillis, maxHeartbeatMillis)
	}
	if len(j.URLs) == 0 {
		return invalid(`has no address; add urls = ["tls://HOST:PORT"]`)
	}
	secure := false
	for i, text := range j.URLs {
		u, err := url.Parse(text)
		switch {
		case err != nil || !isPlainURL(u) || strings.Contains(text, ","):
			return invalid("has a URL, number %d, of another form than tls://HOST:PORT; fix it", i+1)
		case u.Scheme == "tls":
			secure = true
		case !isLoopback(u.Hostname()):
			return nil, fail.New(messages.CodeDenied, "%s is not on loopback, and nothing leaves loopback without TLS; use tls://%s", text, u.Host)
		}
	}
	if !secure {
		// A server may name others, which need not be on loopback.
		return nats.IgnoreDiscoveredServers(), nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: j.ServerName}
	if j.CA != "" {
		config.RootCAs = x509.NewCertPool()
		hasCertificate := config.RootCAs.AppendCertsFromPEM([]byte(j.CA))
		if !hasCertificate {
			return invalid("has no certificate in ca; put its PEM text there")
		}
	}
	return nats.Secure(config), nil
}

// isPlainURL accepts a NATS address with a host, and with no credentials in it.
func isPlainURL(u *url.URL) bool {
	isNATS := u.Scheme == "tls" || u.Scheme == "nats"
	return isNATS && u.Hostname() != "" && u.User == nil
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// plainName is what can stand as one token of a subject.
var plainName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// dial connects in the role of t, which hears of later failures. name goes to the NATS server alone.
func (j Join) dial(t *trouble, c Credentials, name string) (*nats.Conn, error) {
	role := t.role
	transport, err := j.transport()
	if err != nil {
		return nil, err
	}
	identity := nats.UserInfo(c.User, c.Password)
	switch {
	case c.User == "" || c.Password == "" && c.CredsFile == "":
		return nil, fail.New(messages.CodeDenied,
			"the join file has no credentials for a %s; use one whose [%[1]s] table has a user and a password", role)
	case !plainName.MatchString(c.User):
		return nil, fail.New(messages.CodeInvalidArgument, "the join file has the user %.80q; use only letters, digits, - and _", c.User)
	case c.CredsFile != "":
		identity = nats.UserCredentials(c.CredsFile)
	}
	beat := j.heartbeat()
	options := append(t.options(), transport, identity,
		nats.Name(name),
		nats.Timeout(dialTimeout),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(beat/4),
		nats.ReconnectJitter(beat/4, beat/4),
		nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(2*beat),
		nats.MaxPingsOutstanding(link.MissedBeats),
		nats.FlusherTimeout(link.MissedBeats*beat),
		nats.ReconnectOnFlusherError(),
		// With no buffer, a call that cannot go now does not go later.
		nats.ReconnectBufSize(-1),
		// The default prints. What such an error means for a call, the call says.
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	conn, err := nats.Connect(strings.Join(j.URLs, ","), options...)
	switch {
	case errors.Is(err, nats.ErrAuthorization):
		return nil, fail.New(messages.CodeDenied, "%s refused the %s's credentials; get the hub's present join file", j.URLs[0], role)
	case errors.As(err, new(*fs.PathError)):
		return nil, fail.New(messages.CodeInvalidArgument,
			"the %s's credentials cannot be read (%w); correct creds_file in the join file", role, err)
	case err != nil:
		return nil, fail.New(messages.CodeUnavailable, "the hub at %s cannot be joined (%w); start it, or check the join file", j.URLs[0], err)
	}
	return conn, nil
}

// subscribed waits until the server has taken a connection's subscriptions. err is
// that of making them.
func subscribed(conn *nats.Conn, role string, err error) error {
	err = cmp.Or(err, conn.FlushTimeout(dialTimeout), conn.LastError())
	if errors.Is(err, nats.ErrPermissionViolation) {
		return fail.New(messages.CodeDenied, "these credentials are not a %s's (%w); use the hub's own join file", role, err)
	}
	if err != nil {
		return fail.New(messages.CodeUnavailable, "the hub does not answer (%w); check that it runs", err)
	}
	return nil
}
