package messages

// A Project is a part of a workspace, as one server sees it.
type Project struct {
	// Path is its folder, relative to the root.
	Path   string `json:"path"`
	Server string `json:"server"`
	// Environment says what it is checked with, such as its virtualenv.
	Environment string `json:"environment"`
	// Missing is what keeps parts of it from being checked.
	Missing []Missing `json:"missing,omitempty"`
	// Caveats say how its diagnostics may differ from its own checker's.
	Caveats []string `json:"caveats,omitempty"`
	// Unsuited is set if one of those is that another preset suits it better.
	Unsuited bool `json:"unsuited,omitempty"`
}

// Missing is something that a project needs, and the way to get it.
type Missing struct {
	// Names are dependencies, where those are what is missing and are known.
	Names []string `json:"names,omitempty"`
	Cure  string   `json:"cure"`
}

// WarmProgress says how far the warming of one server has come.
type WarmProgress struct {
	Server string `json:"server"`
	// Done counts the files that it has been shown, of Total. Skipped counts those
	// among them that it does not check, such as one behind a build tag.
	Done    int `json:"done"`
	Total   int `json:"total"`
	Skipped int `json:"skipped"`
}
