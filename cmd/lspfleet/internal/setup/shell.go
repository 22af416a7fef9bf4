package setup

import (
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/shell"
)

// This file writes a command so that whichever shell an agent uses will run it.

const onWindows = runtime.GOOS == "windows"

// bareWord matches a word that needs no quotes in any of Windows's shells.
var bareWord = regexp.MustCompile(`^[\w./=:~-]+$`)

// shellLine is a command as a shell takes it. On Windows an agent may use Git's bash,
// PowerShell or cmd, which agree only on words without quotes, and on forward slashes.
func shellLine(command []string) string {
	if onWindows {
		return filepath.ToSlash(strings.Join(command, " "))
	}
	words := make([]string, len(command))
	for i, word := range command {
		flag, value := cutFlag(word)
		words[i] = flag + shell.Quote(value)
	}
	return strings.Join(words, " ")
}

// cutFlag takes a flag with its equals sign off the front of a word, if it has one.
func cutFlag(word string) (flag, value string) {
	if strings.HasPrefix(word, "--") {
		flag = word[:strings.Index(word, "=")+1]
	}
	return flag, word[len(flag):]
}

// neverFails follows a command whose failure the agent must not see.
func neverFails() string {
	if onWindows {
		return "; exit 0"
	}
	return " || true"
}

// unquoted gives the paths in o names that need no quotes, where shellLine has none.
func (o Options) unquoted() (Options, error) {
	if !onWindows {
		return o, nil
	}
	words := append([]string{o.Program}, o.Flags...)
	for i, word := range words {
		flag, path := cutFlag(word)
		if !bareWord.MatchString(filepath.ToSlash(path)) {
			path = filepath.Join(shortPath(filepath.Dir(path)), filepath.Base(path))
		}
		words[i] = flag + path
		if !bareWord.MatchString(filepath.ToSlash(path)) {
			return o, fmt.Errorf(
				"agents' shells do not agree on how to quote %q; move it to a path of only letters, digits, dots and dashes", word[len(flag):])
		}
	}
	o.Program, o.Flags = words[0], words[1:]
	return o, nil
}
