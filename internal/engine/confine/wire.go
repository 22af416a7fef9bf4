//go:build linux && (amd64 || arm64)

package confine

import "syscall"

// This file encodes plans and reports. A message is its length, and then its fields in order. A number
// takes eight bytes, the lowest first. A text or a list starts with its length.

// A Reader is an io.Reader.
type Reader interface {
	Read(p []byte) (int, error)
}

const (
	wordBytes       = 8
	maxMessageBytes = 1 << 28
)

// Encode returns p as one message.
func (p *Plan) Encode() []byte { return encode(p.code) }

// ReadReport reads one message and nothing beyond it.
func ReadReport(from Reader) (Report, error) {
	var r Report
	err := decode(from, r.code)
	return r, err
}

func (p *Plan) code(c *codec) {
	c.text(&p.Program)
	list(c, &p.Args, c.text)
	list(c, &p.Env, c.text)
	c.text(&p.Dir)
	c.text(&p.Scratch)
	number(c, &p.FileLimitBytes)
	c.text(&p.Filter)
	number(c, &p.Cgroups)
	c.flag(&p.HasOutOfMemory)
	number(c, &p.Nice)
	number(c, &p.UID)
	number(c, &p.GID)
	number(c, &p.ProcessLimit)
	list(c, &p.Nodes, func(n *Node) {
		number(c, &n.Kind)
		c.text(&n.Path)
		c.text(&n.Target)
	})
	list(c, &p.Mounts, func(m *Mount) {
		number(c, &m.Kind)
		c.text(&m.Path)
		c.text(&m.Cover)
		list(c, &m.Lower, c.text)
		c.text(&m.Upper)
		c.text(&m.Work)
	})
}

func (r *Report) code(c *codec) {
	number(c, &r.Step)
	c.text(&r.Detail)
	number(c, &r.Errno)
	number(c, &r.Status)
}

// A codec walks a value in either direction, so that one list of fields serves both.
type codec struct {
	data             []byte
	decoding, broken bool
}

func encode(walk func(*codec)) []byte {
	c := codec{data: make([]byte, wordBytes, 8<<10)}
	walk(&c)
	// The length goes into the room that was left for it at the start.
	size := len(c.data) - wordBytes
	header := codec{data: c.data[:0]}
	number(&header, &size)
	return c.data
}

func decode(from Reader, walk func(*codec)) error {
	header, err := readExactly(from, wordBytes)
	if err != nil {
		return err
	}
	var size uint64
	number(&codec{data: header, decoding: true}, &size)
	if size > maxMessageBytes {
		return syscall.EPROTO
	}
	body, err := readExactly(from, int(size))
	if err != nil {
		return err
	}
	c := codec{data: body, decoding: true}
	walk(&c)
	if c.broken || len(c.data) > 0 {
		return syscall.EPROTO
	}
	return nil
}

func readExactly(from Reader, size int) ([]byte, error) {
	data := make([]byte, size)
	for rest := data; len(rest) > 0; {
		n, err := from.Read(rest)
		if err != nil {
			return nil, err
		}
		rest = rest[n:]
	}
	return data, nil
}

func (c *codec) take(n int) []byte {
	if n < 0 || n > len(c.data) {
		c.broken = true
		return nil
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

func number[T ~int | ~int64 | ~uint8 | ~uint32 | ~uint64 | ~uintptr](c *codec, v *T) {
	if !c.decoding {
		for i := range wordBytes {
			c.data = append(c.data, byte(uint64(*v)>>(8*i)))
		}
		return
	}
	var word uint64
	for i, b := range c.take(wordBytes) {
		word |= uint64(b) << (8 * i)
	}
	*v = T(word)
}

func (c *codec) flag(v *bool) {
	var n int
	if *v {
		n = 1
	}
	number(c, &n)
	*v = n != 0
}

func (c *codec) text(v *string) {
	size := len(*v)
	number(c, &size)
	if c.decoding {
		*v = string(c.take(size))
	} else {
		c.data = append(c.data, *v...)
	}
}

func list[T any](c *codec, items *[]T, item func(*T)) {
	count := len(*items)
	number(c, &count)
	if c.decoding {
		if count < 0 || count > len(c.data)/wordBytes {
			c.broken = true
			return
		}
		*items = make([]T, count)
	}
	for i := range *items {
		item(&(*items)[i])
	}
}
