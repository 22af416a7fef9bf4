package wire_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/wire"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// notUTF8 is a name that plain JSON would change.
const notUTF8 = "caf\xe9.txt"

// carried is a value as another process gets it.
func carried[T any](t *testing.T, sent T) (received T) {
	t.Helper()
	data, err := json.Marshal(sent)
	kit.Check(t, err)
	kit.Check(t, json.Unmarshal(data, &received))
	return received
}

func TestRequestsArriveAsTheyWereSent(t *testing.T) {
	for _, sent := range []wire.Request{
		wire.QueryOf(messages.Query{Action: messages.Hover, Path: notUTF8, Line: 1, Column: 2, Symbol: notUTF8, Offset: 3}),
		wire.Files{Dir: notUTF8},
		wire.BeforeWrite{Paths: wire.Names{notUTF8, ""}},
		wire.Remember{Path: "absent"},
		wire.Remember{Path: "empty", Earlier: []byte{}},
		wire.AfterWrite{},
		wire.AfterWrite{Writes: wire.Writes{messages.Wrote(notUTF8, nil), {Path: "gone", Deleted: true}}},
		wire.Review{},
	} {
		received, err := carried(t, wire.Encode(sent)).Decode()
		kit.Check(t, err)
		if !reflect.DeepEqual(received, sent) {
			t.Errorf("sent %#v, received %#v", sent, received)
		}
	}
	kit.Equal(t, "a name in a reply", carried(t, wire.Reply{Names: wire.Names{notUTF8}}).Names[0], notUTF8)
}

// A request that is not in the list would work on one machine, and nowhere else.
func TestEveryRequestIsListedUnderANameOfItsOwn(t *testing.T) {
	source, err := os.ReadFile("requests.go")
	kit.Check(t, err)
	seen := map[wire.Op]bool{}
	for _, match := range regexp.MustCompile(`Op: +"(\w+)"`).FindAllSubmatch(source, -1) {
		op := wire.Op(match[1])
		_, err := wire.Message{Op: op}.Decode()
		kit.Check(t, err)
		seen[op] = true
	}
	kit.Equal(t, "different names", len(seen), strings.Count(string(source), ") Traits() Traits"))
}

func TestABadMessageIsRefused(t *testing.T) {
	_, err := wire.Message{Op: "from_the_future"}.Decode()
	kit.Equal(t, "an unknown request", kit.Code(err), messages.CodeUnsupported)
	kit.Contains(t, err.Error(), "from_the_future", "upgrade")
	_, err = wire.Message{Op: "files", Arguments: []byte(`{"dir":7}`)}.Decode()
	kit.Equal(t, "wrong arguments", kit.Code(err), messages.CodeInvalidArgument)
}

func TestAnErrorKeepsItsCodeWordsAndCause(t *testing.T) {
	kit.Check(t, carried(t, wire.FailureOf(nil)).Err())
	for _, cause := range []error{context.Canceled, context.DeadlineExceeded} {
		sent := errors.Join(fail.New(messages.CodeTimeout, "first (%w)", cause), errors.New("second"))
		received := carried(t, wire.FailureOf(sent)).Err()
		kit.Equal(t, "code", kit.Code(received), messages.CodeTimeout)
		kit.Equal(t, "words", fmt.Sprint(received), sent.Error())
		kit.Equal(t, "cause", errors.Is(received, cause), true)
	}
}
