package workspace

import (
	"path/filepath"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// This file says which names are those of secrets.

// ScratchPrefix starts the name of every engine's scratch folder. One that lies
// in a workspace is kept from its servers like a secret.
const ScratchPrefix = "lspfleet-scratch-"

// feedSettings is the file that names NuGet's feeds, and may have their passwords.
const feedSettings = "nuget.config"

// IsSecret reports whether a path, relative to a root, is a secret or lies in
// a secret folder.
func IsSecret(path string) bool {
	for end := 0; end < len(path); end++ {
		start := end
		for end < len(path) && path[end] != '/' {
			end++
		}
		if IsSecretEntry(path[:start], path[start:end]) {
			return true
		}
	}
	return false
}

// IsSecretEntry reports whether name is that of a secret file or folder. dir
// is the folder that holds it: empty for the root, else with a final slash.
func IsSecretEntry(dir, name string) bool {
	name = strings.ToLower(name)
	switch name {
	case ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".htpasswd", ".dockercfg",
		".ssh", ".aws", ".gnupg", ".kube", ".docker", feedSettings,
		"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk":
		return true
	case "config", "config.worktree":
		return strings.Contains("/"+strings.ToLower(dir), "/.git/")
	case "credentials", "credentials.toml":
		return strings.HasSuffix("/"+strings.ToLower(dir), "/.cargo/")
	}
	switch filepath.Ext(name) {
	case ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".tfstate":
		return true
	}
	return strings.HasPrefix(name, ".env") || strings.HasPrefix(name, ScratchPrefix)
}

// credential matches the ways in which Git's and npm's settings hold one: in a
// URL other than an SSH user's, in a header, or under a telling key.
var credential = lazy.Regexp(`(?im)https?://[^/\s]+@|://[^/\s]*:[^/\s]*@` +
	`|^[^=\n]*(extraheader|pass(word)?|token|secret|_auth|cookie\w*|\bkey)\s*=` +
	`|proxy\s*=.*@|helper\s*=\s*"?!`)

// feedCredential matches the ways in which feedSettings holds one. It cannot read UTF-16, and so matches all of that.
var feedCredential = lazy.Regexp(`(?i)credentials|apikey|password|clientcertificates|token|secret|\x00` +
	`|://[^/\s"]*@|://[^\s"']*(?:\?|/auth/)|proxy.*@`)

// IsShown reports whether a program may read a file of a secret kind after all. That is so for
// harmless feedSettings, since NuGet gives up on an empty one.
func IsShown(abs string) bool {
	return strings.EqualFold(filepath.Base(abs), feedSettings) && IsHarmless(abs)
}

// IsHarmless reports whether a file of a secret kind holds no credential.
func IsHarmless(abs string) bool {
	data, ok := ReadSmall(abs)
	name := strings.ToLower(filepath.Base(abs))
	extension := filepath.Ext(name)
	switch {
	case !ok || strings.Contains(string(data), "PRIVATE KEY"):
		return false
	case name == "config" || name == "config.worktree" || name == ".npmrc":
		return !credential.Match(data)
	case name == feedSettings:
		return !feedCredential.Match(data)
	case extension == ".pem":
		// A binary one may be a key, and has no label to say so.
		return len(data) == 0 || strings.Contains(string(data), "-----BEGIN ")
	default:
		return len(data) == 0 || extension == ".example" || extension == ".sample" || extension == ".template"
	}
}
