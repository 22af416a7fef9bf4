package hub

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/lspfleet/lspfleet/cluster"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file keeps a hub's credentials and certificate on disk, so that its peers can find it
// again after a restart.

// keys are what a hub keeps between its runs.
type keys struct {
	join cluster.Join
	// private is the PEM of the key of join.CA, if there is one.
	private []byte
}

// serverName is in the certificate, so that it suits whatever address is dialled.
const serverName = "lspfleet-hub"

// load refuses to go on where a file that it would write is something else.
func load(cfg Config) (k keys, err error) {
	if cfg.ClientFile != "" && filepath.Clean(cfg.ClientFile) == filepath.Clean(cfg.JoinFile) {
		return k, fail.New(messages.CodeInvalidArgument, "%s is both the join file and the clients' file; give two paths", cfg.JoinFile)
	}
	for _, path := range []string{cfg.ClientFile, cfg.JoinFile} {
		k.join, err = cluster.LoadJoin(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return k, err
		}
	}
	if k.join.CA == "" {
		return k, nil
	}
	k.private, err = os.ReadFile(cfg.JoinFile + ".key")
	if err != nil {
		return k, fail.New(messages.CodeInvalidArgument,
			"the hub's key cannot be read (%w); restore it, or remove %s and give every peer the new one", err, cfg.JoinFile)
	}
	return k, nil
}

// certificate makes one the first time. It is its own authority, and the only one
// that peers trust.
func (k *keys) certificate() (tls.Certificate, error) {
	if k.private == nil {
		public, private, _ := ed25519.GenerateKey(nil) // the system's randomness does not fail
		template := &x509.Certificate{
			Subject:     pkix.Name{CommonName: serverName},
			DNSNames:    []string{serverName},
			ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
			NotBefore:   time.Now().AddDate(0, 0, -1),
			NotAfter:    time.Now().AddDate(100, 0, 0),
		}
		// If either fails, so does the pair below.
		certificate, _ := x509.CreateCertificate(rand.Reader, template, template, public, private)
		key, _ := x509.MarshalPKCS8PrivateKey(private)
		k.join.CA = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
		k.join.ServerName = serverName
		k.private = pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
	}
	pair, err := tls.X509KeyPair([]byte(k.join.CA), k.private)
	if err != nil {
		return pair, fail.New(messages.CodeInvalidArgument,
			"the hub's key is not that of the join file's certificate (%w); restore it, or remove both", err)
	}
	return pair, nil
}

func (k *keys) save(cfg Config) (err error) {
	if cfg.JoinFile != "" && k.private != nil {
		err = replace(cfg.JoinFile+".key", k.private)
	}
	// Whoever waits for the join file finds the other there too.
	forClients := k.join
	forClients.Worker = cluster.Credentials{}
	if err == nil {
		err = saveJoin(cfg.ClientFile, forClients)
	}
	if err == nil {
		err = saveJoin(cfg.JoinFile, k.join)
	}
	if err != nil {
		return fail.New(messages.CodeInvalidArgument,
			"the hub's credentials cannot be saved (%w); give a path in a folder that you can write to", err)
	}
	return nil
}

func saveJoin(path string, join cluster.Join) error {
	data, err := toml.Marshal(join)
	if path == "" || err != nil {
		return err
	}
	return replace(path, data)
}

// replace writes a whole file or none, with mode 600.
func replace(path string, data []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".lspfleet-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(data)
	err = errors.Join(err, file.Sync(), file.Close())
	if err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
