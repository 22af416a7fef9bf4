package toolspec

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/messages"
)

const limit = 256

var accepted = map[string]messages.Query{
	``: {}, `null`: {}, `{}`: {},
	`{"action":"hover","path":"./a.go","line":12,"symbol":"Run"}`:              {Action: "hover", Path: "./a.go", Line: 12, Symbol: "Run"},
	`{"action":"status","path":null,"line":null,"symbol":null,"column": null}`: {Action: "status"},
	`{"action":"status","path":"","line":"","symbol":"","column":0}`:           {Action: "status"},
	`{"action":"status","query":null,"reason":""}`:                             {Action: "status"},
	`{"line":"12","column":" 3 "}`:                                             {Line: 12, Column: 3},
	`{"line":12.0,"column":"010"}`:                                             {Line: 12, Column: 10},
	`{"Action":" Hover ","PATH":" a.go","path":"","symbol":" Run\n"}`:          {Action: "hover", Path: " a.go", Symbol: "Run"},
}

var refused = map[string]string{
	`[]`: "JSON object", `"{}"`: "JSON object", `{"action":"hover"`: "JSON object",
	`{"line":1.5}`: "line is 1.5", `{"line":-1}`: "line is -1", `{"line":"1-3"}`: "line is", `{"line":"NaN"}`: "line is",
	`{"column":1e30}`: "column is", `{"column":true}`: "column is", `{"column":[1]}`: "column is",
	`{"path":["a.go"]}`: "path is", `{"symbol":3}`: "symbol is 3", `{"action":{}}`: "action is",
	`{"file":"a.go"}`: `no argument "file"`, `{"path":"a","Path":"b"}`: "path is given twice",
}

func TestDecode(t *testing.T) {
	for in, want := range accepted {
		if got, err := Decode([]byte(in), limit); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", in, got, err)
		}
	}
	for in, says := range refused {
		_, err := Decode([]byte(in), limit)
		if e, ok := errors.AsType[*messages.Error](err); !ok || e.Code != messages.CodeInvalidArgument || !strings.Contains(e.Message, says) {
			t.Errorf("%s: got %v, want %q", in, err, says)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for in := range accepted {
		f.Add([]byte(in))
	}
	for in := range refused {
		f.Add([]byte(in))
	}
	f.Add([]byte("{}" + strings.Repeat(" ", limit-2)))
	f.Add([]byte("{}" + strings.Repeat(" ", limit-1)))
	f.Fuzz(func(t *testing.T, data []byte) {
		q, err := Decode(data, limit)
		e, coded := errors.AsType[*messages.Error](err)
		if (len(data) > limit) != (coded && e.Code == messages.CodeLimitExceeded) {
			t.Fatalf("%d bytes: %v", len(data), err)
		}
		if err != nil {
			if !coded || len(e.Message) > 600 || plain.Text(e.Message) != e.Message || !strings.Contains(e.Message, "; ") {
				t.Fatalf("%q is not a short, plain error with advice", err)
			}
			return
		}
		if !json.Valid(data) && len(bytes.TrimSpace(data)) > 0 || q.Line < 0 || q.Column < 0 {
			t.Fatalf("accepted as %+v", q)
		}
		canonical, _ := json.Marshal(q)
		if again, err := Decode(canonical, len(canonical)); err != nil || again != q {
			t.Fatalf("%s decodes as %+v, %v", canonical, again, err)
		}
		// Where a strict decoder finds one path, it must be the same one.
		var strict messages.Query
		if json.Unmarshal(data, &strict) == nil && strict.Path != "" && strict.Path != q.Path {
			t.Fatalf("the path %q is read as %q", strict.Path, q.Path)
		}
	})
}
