// Package hub is a NATS server for one cluster, with its credentials and, off
// loopback, its certificate made for it. It only passes messages on, and holds no
// session.
package hub

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/lspfleet/lspfleet/cluster"
	"github.com/lspfleet/lspfleet/cluster/internal/subject"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// Config says where a hub listens, and where it keeps its credentials.
type Config struct {
	// Listen is HOST:PORT. Port 0 takes any that is free.
	Listen string
	// Advertise is the HOST:PORT that others dial. By default it is Listen, with the
	// machine's name for a host that stands for every address.
	Advertise string
	// JoinFile, if set, gets the hub's address and credentials. Those that it has
	// already are kept, so that peers find a restarted hub. The certificate's key is
	// kept beside it, in JoinFile + ".key".
	JoinFile string
	// ClientFile, if set, gets the same without the workers' credentials.
	ClientFile string
}

// A Hub is a running server.
type Hub struct {
	server *server.Server
	join   cluster.Join
}

// Start returns once the hub listens and its files are written.
func Start(cfg Config) (*Hub, error) {
	host, port, err := splitAddress(cfg.Listen)
	if err != nil {
		return nil, err
	}
	if cfg.Advertise != "" {
		if _, _, err := splitAddress(cfg.Advertise); err != nil {
			return nil, err
		}
	}
	k, err := load(cfg)
	if err != nil {
		return nil, err
	}
	fillCredentials(&k.join.Client, "client")
	fillCredentials(&k.join.Worker, "worker")
	options := serverOptions(host, port, k.join)
	scheme := "nats://"
	advertised, _, _ := net.SplitHostPort(cmp.Or(cfg.Advertise, cfg.Listen))
	if !isLoopback(host) || !isLoopback(advertised) {
		certificate, err := k.certificate()
		if err != nil {
			return nil, err
		}
		scheme = "tls://"
		options.TLSConfig = &tls.Config{MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{certificate}}
	}
	running, err := run(options)
	if err != nil {
		return nil, fail.New(messages.CodeUnavailable, "the hub cannot listen on %s (%w); give another address", cfg.Listen, err)
	}
	k.join.URLs = []string{scheme + cmp.Or(cfg.Advertise, ownAddress(host, running.Addr()))}
	h := &Hub{server: running, join: k.join}
	if cfg.JoinFile == "" && cfg.ClientFile == "" {
		return h, nil
	}
	if err := k.save(cfg); err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

// fillCredentials makes up what an earlier run has not left.
func fillCredentials(c *cluster.Credentials, user string) {
	c.User = cmp.Or(c.User, user)
	c.Password = cmp.Or(c.Password, rand.Text())
}

func serverOptions(host string, port int, join cluster.Join) *server.Options {
	return &server.Options{
		Host:                       cmp.Or(host, "0.0.0.0"),
		Port:                       cmp.Or(port, server.RANDOM_PORT),
		NoSigs:                     true,
		NoSystemAccount:            true,
		CustomClientAuthentication: gate(join),
		// A machine that has gone is no longer asked for offers after some 15 seconds.
		PingInterval: 5 * time.Second,
		MaxPingsOut:  2,
	}
}

// ownAddress is the HOST:PORT at which others reach a hub that listens on a host.
func ownAddress(host string, bound net.Addr) string {
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host, _ = os.Hostname()
	}
	_, port, _ := net.SplitHostPort(bound.String())
	return net.JoinHostPort(host, port)
}

// Join has the hub's address, and the credentials of both clients and workers.
func (h *Hub) Join() cluster.Join { return h.join }

// Addr is where it listens.
func (h *Hub) Addr() net.Addr { return h.server.Addr() }

// Close stops the hub, and returns when it has.
func (h *Hub) Close() {
	h.server.Shutdown()
	h.server.WaitForShutdown()
}

func splitAddress(address string) (host string, port int, err error) {
	host, digits, err := net.SplitHostPort(address)
	n, bad := strconv.ParseUint(digits, 10, 16)
	if err != nil || bad != nil {
		return "", 0, fail.New(messages.CodeInvalidArgument, "%.200q is not an address; give HOST:PORT, such as 127.0.0.1:4222", address)
	}
	return host, int(n), nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func run(options *server.Options) (*server.Server, error) {
	s, err := server.NewServer(options)
	if err != nil {
		return nil, err
	}
	log := &fatalLog{make(chan error, 1)}
	s.SetLogger(log, false, false)
	// Start returns once the server listens, or has failed to.
	s.Start()
	if s.Addr() != nil {
		return s, nil
	}
	s.Shutdown()
	select {
	case err = <-log.fatal:
		return nil, err
	default:
		return nil, errors.New("the server gave no reason")
	}
}

// A fatalLog keeps the server's first fatal error, and drops the rest.
type fatalLog struct{ fatal chan error }

func (*fatalLog) Noticef(string, ...any) {}
func (*fatalLog) Warnf(string, ...any)   {}
func (*fatalLog) Errorf(string, ...any)  {}
func (*fatalLog) Debugf(string, ...any)  {}
func (*fatalLog) Tracef(string, ...any)  {}

func (l *fatalLog) Fatalf(format string, operands ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, operands...):
	default:
	}
}

// A gate admits connections, each with the permissions of its role. Clients share
// a password, but each may use only the subjects that are named after its own secret.
type gate cluster.Join

func (g gate) Check(c server.ClientAuthentication) bool {
	given := c.GetOpts()
	is := func(role cluster.Credentials) bool {
		return given.Username == role.User && subtle.ConstantTimeCompare([]byte(given.Password), []byte(role.Password)) == 1
	}
	var publish, subscribe []string
	client := subject.ClientOf(given.Username, given.Name)
	switch {
	case c.Kind() != server.CLIENT:
		return false
	case is(g.Client):
		publish = client.Asks()
		subscribe = []string{client.Inbox()}
	case is(g.Worker):
		publish = []string{subject.AnyClient.Inbox()}
		subscribe = subject.AnyClient.Asks()
	default:
		return false
	}
	c.RegisterUser(&server.User{Username: given.Username, Permissions: &server.Permissions{
		Publish: &server.SubjectPermission{Allow: publish}, Subscribe: &server.SubjectPermission{Allow: subscribe},
	}})
	return true
}
