package link

import "encoding/binary"

// This file is the form of one NATS message on a link: a fixed header, and a body.

// Protocol changes with anything that a client and a worker say to each other. The
// subjects, a frame's header, and the protocol and name in an offer keep their form,
// so that peers of two versions can tell so.
const Protocol = 3

// A Kind is what a frame says.
type Kind uint8

// The kinds. All but Ping and Bye are numbered.
const (
	// Hello opens a link. Its Call is the heartbeat in milliseconds.
	Hello Kind = iota + 1
	// Bye ends one, and its body says why.
	Bye
	// Ping has the number of the last frame, so that a loss of that shows too.
	Ping
	// Message is a call or its answer. A long one begins in frames of kind Part.
	Message
	Part
	// Cancel ends a call, and Expire does so for its deadline.
	Cancel
	Expire
	// Leaving says that the worker finishes the calls that it has, and wants no more.
	Leaving
)

// A Header begins each frame.
type Header struct {
	Protocol uint8
	Kind     Kind
	// Link and Call are numbers of the client's choice. Sequence counts the sender's
	// frames, and Received the other side's that it has had.
	Link, Call, Sequence, Received uint64
}

// A Frame is one NATS message.
type Frame struct {
	Header
	Body []byte
}

const headerBytes = 2 + 4*8

// Encode gives the frame this version of the protocol.
func (f Frame) Encode() []byte {
	f.Protocol = Protocol
	data, _ := binary.Append(make([]byte, 0, headerBytes+len(f.Body)), binary.BigEndian, f.Header) // its size is fixed
	return append(data, f.Body...)
}

// Decode reads a frame, whose body shares data.
func Decode(data []byte) (f Frame, err error) {
	n, err := binary.Decode(data, binary.BigEndian, &f.Header)
	f.Body = data[n:]
	return f, err
}
