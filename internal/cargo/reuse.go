package cargo

import (
	"maps"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/workspace"
)

// A run is a result, with the state that it is about.
type run struct {
	began time.Time
	// stamps are those of the files that were there, and overlaid says of the
	// others whether they had a text. The shadow compares the texts themselves.
	stamps   map[string]workspace.Stamp
	overlaid map[string]bool
	// checked are the folders of the manifests that it covers.
	checked map[string]bool
	result  Result
}

func (c *check) begin() *run {
	r := &run{began: time.Now(), stamps: map[string]workspace.Stamp{}, overlaid: map[string]bool{}}
	for _, file := range c.files {
		abs := c.Workspace.Abs(file)
		if text, overlaid := c.Overlays[file]; overlaid {
			r.overlaid[abs] = text != nil
		} else if stamp, err := workspace.Lstamp(abs); err == nil {
			r.stamps[abs] = stamp
		}
	}
	return r
}

// answers reports whether r holds for the state of a later run, and covers its manifests.
func (r *run) answers(later *run, manifests []string) bool {
	// A download that would mend a run which built nothing leaves no trace here.
	if !r.result.Built || !maps.Equal(r.stamps, later.stamps) || !maps.Equal(r.overlaid, later.overlaid) {
		return false
	}
	for abs := range r.result.read {
		_, stamped := r.stamps[abs]
		if _, overlaid := r.overlaid[abs]; stamped || overlaid {
			continue
		}
		// It is ignored, or outside the root.
		if stamp, err := workspace.Lstamp(abs); err != nil || stamp.ChangedSince(r.began) {
			return false
		}
	}
	return !slices.ContainsFunc(manifests, func(dir string) bool { return !r.checked[dir] })
}
