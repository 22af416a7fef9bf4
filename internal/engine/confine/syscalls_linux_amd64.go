package confine

const (
	sysSeccomp = 317
	sysChmod   = 90
)
