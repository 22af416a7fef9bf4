//go:build !(linux && (amd64 || arm64))

package sandbox

func (u usage) exactEffort() effort { return u.effort }
