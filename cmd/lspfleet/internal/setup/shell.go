package setup

import (
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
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
	plain := regexp.MustCompile(`^[\w./=-]+$`)
	for i, word := range command {
		if !plain.MatchString(word) {
			command[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(command, " ")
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
		flag := ""
		if strings.HasPrefix(word, "--") {
			flag = word[:strings.Index(word, "=")+1]
		}
		path := word[len(flag):]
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
