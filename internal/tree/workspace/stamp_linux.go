package workspace

import "syscall"

func stampOf(s *syscall.Stat_t) Stamp { return Stamp{s.Ino, s.Size, s.Mtim.Nano(), s.Ctim.Nano()} }
