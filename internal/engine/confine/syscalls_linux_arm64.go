package confine

const (
	sysSeccomp = 277
	// This architecture has no such call.
	sysChmod = -1
)
