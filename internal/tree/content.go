package tree

import (
	"context"

	"github.com/lspfleet/lspfleet/internal/tree/git"
)

// This file has what a file held, and how a text that was not kept is fetched from Git.

// Content is what a file held at one moment. The zero value is a file that does not exist.
// Of one that has neither a text nor an ID, only the size and the time are known.
type Content struct {
	Exists bool `json:"exists,omitempty"`
	IsLink bool `json:"is_link,omitempty"`
	// ID is its name in Git, which may have the text.
	ID git.ID `json:"id,omitempty"`
	// Size is that of the working file, or -1 for a content that was only seen in a commit.
	Size int64 `json:"size,omitempty"`
	// Modified is in nanoseconds, and 0 if it is not known.
	Modified int64   `json:"modified,omitempty"`
	Text     *string `json:"-"`
	// IsShared says that the file has other names, of which one may be a secret's.
	IsShared bool `json:"-"`
}

// Holding is a file with some text.
func Holding(text string) Content { return Content{Exists: true, Size: int64(len(text)), Text: &text} }

// Stored is the content that Git calls id. With no id, it is no file.
func Stored(id git.ID) Content {
	if id == "" {
		return Content{}
	}
	return Content{Exists: true, ID: id, Size: -1}
}

// Unknown is a file of which nothing is known.
func Unknown() Content { return Content{Exists: true, Size: -1} }

// IsKnown reports whether its text is at hand, or it is known that there is no file.
func (c Content) IsKnown() bool { return !c.Exists || c.Text != nil }

// Same reports whether two contents are known to be equal.
func (c Content) Same(other Content) bool {
	switch {
	case !c.Exists || !other.Exists:
		return c.Exists == other.Exists
	case c.Text != nil && other.Text != nil:
		return *c.Text == *other.Text
	case c.ID != "" && other.ID != "":
		return c.ID == other.ID
	case c.Text != nil && other.ID != "":
		return other.ID.Names(*c.Text)
	case other.Text != nil && c.ID != "":
		return c.ID.Names(*other.Text)
	}
	return c.Modified != 0 && c.Modified == other.Modified && c.Size == other.Size
}

// Bytes is the memory that its text takes.
func (c Content) Bytes() int {
	if c.Text == nil {
		return 0
	}
	return len(*c.Text)
}

// WithoutText keeps the name of the text, by which it can still be compared, and found if
// Git comes to have it.
func (c Content) WithoutText() Content {
	if c.ID == "" && c.Text != nil {
		c.ID = git.NameOf(*c.Text)
	}
	c.Text = nil
	return c
}

// An Edit is two contents of one file. Like every path in this package, its own is relative
// to the root, and has forward slashes.
type Edit struct {
	Path   string  `json:"path"`
	Before Content `json:"before"`
	After  Content `json:"after"`
}

// Load gives each content the text that Git has for it, unless that is larger than maxBytes.
// repo may be nil.
func Load(ctx context.Context, repo *git.Repository, maxBytes int, contents ...*Content) error {
	var ids []git.ID
	for _, c := range contents {
		if c.Text == nil && c.ID != "" {
			ids = append(ids, c.ID)
		}
	}
	if repo == nil || ids == nil {
		return nil
	}
	texts, err := repo.Read(ctx, ids, maxBytes)
	for _, c := range contents {
		text, isFound := texts[c.ID]
		if isFound && c.Size >= 0 {
			text, isFound = git.CheckedOut(text, c.Size)
		}
		if isFound && c.Text == nil {
			c.Text = &text
		}
	}
	return err
}
