// Package subject names the NATS subjects of a cluster, and who may use each.
//
// Every subject on which a client sends or receives has the client's name in it, and
// NATS lets no other client use that name. So a worker knows who is calling from the
// subject alone, and it answers nowhere else.
package subject

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
)

// A Client is two tokens: a NATS user, and one connection of that user's.
type Client string

// AnyClient stands for all, in a subscription or a permission.
const AnyClient Client = "*.*"

// ClientOf names a connection after a secret that it tells only to the hub.
func ClientOf(user, secret string) Client { return Client(user + "." + token(secret)) }

func token(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

// A Group is the workers that answer one search.
type Group string

// Everyone is all workers.
const Everyone Group = "all"

// Named is the worker with a name.
func Named(name string) Group { return Group(token("name " + name)) }

// Serving is the workers that serve a folder and all below it.
func Serving(dir string) Group { return Group(token("serving " + dir)) }

// WarmFor is the workers that are at work in a root.
func WarmFor(root string) Group { return Group(token("warm " + root)) }

// Find is where a client asks a group for offers.
func (c Client) Find(g Group) string { return "lspfleet.find." + string(g) + "." + string(c) }

// Worker is where a client sends frames to one worker.
func (c Client) Worker(id string) string { return "lspfleet.worker." + id + "." + string(c) }

// Inbox is all that a client receives.
func (c Client) Inbox() string { return "lspfleet.client." + string(c) + ".>" }

// A Kind says what a message to a client belongs to.
type Kind string

// The kinds.
const (
	Search Kind = "search"
	Link   Kind = "link"
)

// Reply is where a client receives for one search or link.
func (c Client) Reply(kind Kind, n uint64) string {
	return "lspfleet.client." + string(c) + "." + string(kind) + "." + strconv.FormatUint(n, 10)
}

// ParseReply reads a subject that [Client.Reply] made. Any other has no kind.
func ParseReply(subject string) (Kind, uint64) {
	if tokens := strings.Split(subject, "."); len(tokens) == 6 {
		n, _ := strconv.ParseUint(tokens[5], 10, 64) // nothing has the number 0
		return Kind(tokens[4]), n
	}
	return "", 0
}

// Parse reads a subject of [Client.Find] or [Client.Worker], which must have matched
// a subscription for [AnyClient].
func Parse(subject string) (Group, Client) {
	tokens := strings.SplitN(subject, ".", 4)
	return Group(tokens[2]), Client(tokens[3])
}

// Asks are the subjects on which a client may publish, and workers subscribe.
func (c Client) Asks() []string { return []string{c.Find("*"), c.Worker("*")} }
