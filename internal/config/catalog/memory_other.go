//go:build !linux

package catalog

// machineMemoryMB assumes a laptop.
func machineMemoryMB() int { return 16 << 10 }
