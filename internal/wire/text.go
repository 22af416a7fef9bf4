package wire

import (
	"encoding/base64"
	"encoding/json"

	"github.com/lspfleet/lspfleet/messages"
)

// This file keeps strings exact on their way. A file's name need not be UTF-8, and JSON
// would replace the bytes that are not. So such strings travel in base64.

// Text is a string of any bytes.
type Text string

// MarshalText encodes it.
func (t Text) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, []byte(t)), nil
}

// UnmarshalText decodes it.
func (t *Text) UnmarshalText(encoded []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, encoded)
	*t = Text(data)
	return err
}

// Names are strings that each travel as [Text].
type Names []string

// MarshalJSON encodes them.
func (n Names) MarshalJSON() ([]byte, error) {
	texts := make([]Text, len(n))
	for i, name := range n {
		texts[i] = Text(name)
	}
	return json.Marshal(texts)
}

// UnmarshalJSON decodes them.
func (n *Names) UnmarshalJSON(data []byte) error {
	var texts []Text
	err := json.Unmarshal(data, &texts)
	*n = nil
	for _, text := range texts {
		*n = append(*n, string(text))
	}
	return err
}

// Writes are written files, whose paths travel as [Text].
type Writes []messages.Written

// In JSON, the outer field hides the embedded one of the same name.
type exactWrite struct {
	messages.Written
	Path Text `json:"path"`
}

// MarshalJSON encodes them.
func (w Writes) MarshalJSON() ([]byte, error) {
	exact := make([]exactWrite, len(w))
	for i, write := range w {
		exact[i] = exactWrite{Written: write, Path: Text(write.Path)}
	}
	return json.Marshal(exact)
}

// UnmarshalJSON decodes them.
func (w *Writes) UnmarshalJSON(data []byte) error {
	var exact []exactWrite
	err := json.Unmarshal(data, &exact)
	*w = nil
	for _, write := range exact {
		write.Written.Path = string(write.Path)
		*w = append(*w, write.Written)
	}
	return err
}
