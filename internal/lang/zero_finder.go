package lang

import "github.com/lspfleet/lspfleet/internal/lang/common/toolchain"

// This file serves the callers that do not use [NewFinder].

func init() { toolchain.ForZeroFinder = func() *toolchain.Languages { return NewFinder().Languages } }
