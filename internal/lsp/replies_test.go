package lsp

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

// In the cases, @1 and @2 stand for two ranges, and a single quote for a double.
var (
	spell  = strings.NewReplacer("'", `"`, "@1", `{"start":{"line":1,"character":2},"end":{"line":3,"character":4}}`, "@2", `{"start":{"line":5,"character":6},"end":{"line":7,"character":8}}`)
	r1, r2 = Range{Position{1, 2}, Position{3, 4}}, Range{Position{5, 6}, Position{7, 8}}
)

func raw(s string) json.RawMessage { return json.RawMessage(spell.Replace(s)) }

// forms are the replies that one decoder must accept and refuse.
type forms[T any] struct {
	decode func(json.RawMessage) (T, error)
	good   map[string]T
	bad    []string
}

func (f forms[T]) check(t *testing.T) {
	for in, want := range f.good {
		if got, err := f.decode(raw(in)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", in, got, err, want)
		}
	}
	for _, in := range append(f.bad, "", "7", "true", "'x'", "{") {
		if got, err := f.decode(raw(in)); err == nil {
			t.Errorf("%s passed for %+v", in, got)
		}
	}
}

func (f forms[T]) seed(fuzz *testing.F) {
	for in := range f.good {
		fuzz.Add([]byte(raw(in)))
	}
	for _, in := range f.bad {
		fuzz.Add([]byte(raw(in)))
	}
}

var replies = map[string]interface {
	check(*testing.T)
	seed(*testing.F)
}{
	"locations": forms[[]Location]{DecodeLocations, map[string][]Location{
		"null": {}, " [ ]": {},
		"{'uri':'u','range':@1}":                                         {{URI: "u", Range: r1}},
		"[{'uri':'u','range':@1},{'uri':'v','range':@2,'x':1}]":          {{URI: "u", Range: r1}, {URI: "v", Range: r2}},
		"[{'targetUri':'u','targetRange':@1,'targetSelectionRange':@2}]": {{URI: "u", Range: r2}},
		"[{'targetUri':'u','targetRange':@1,'originSelectionRange':@2}]": {{URI: "u", Range: r1}},
	}, []string{"{}", "[null]", "[{'uri':'u'}]", "[{'range':@1}]", "{'uri':'u','range':{'start':{'line':-1}}}"}},

	"hover": forms[string]{DecodeHover, map[string]string{
		"null": "", "{'contents':[]}": "", "{'contents':''}": "", "{'contents':{'language':'c','value':''}}": "",
		"{'contents':'a','range':@1}":                        "a",
		"{'contents':{'kind':'markdown','value':'a'}}":       "a",
		"{'contents':{'language':'c','value':'a'}}":          "a",
		"{'contents':[{'language':'c','value':'a'},'','b']}": "a\n\nb",

		"{'contents':{'kind':'markdown','value':'```python\\nf(a\\\\_b) &lt;\\n```\\n---\\nuse\\\\_it  \\n&nbsp;&nbsp;x &lt; `a\\\\_b`'}}": "f(a\\_b) &lt;\n\nuse_it\n  x < `a\\_b`",
		"{'contents':{'kind':'markdown','value':'*@param* [T](file:///a.go#1,2) [u](https://u) a*b*c'}}":                                   "@param T [u](https://u) a*b*c",
		"{'contents':{'kind':'plaintext','value':'a\\\\_b&nbsp;'}}":                                                                        "a\\_b&nbsp;",
	}, []string{"{}", "[]", "{'contents':1}", "{'contents':{}}", "{'contents':[{'kind':'markdown'}]}"}},

	"symbols": forms[[]Symbol]{DecodeSymbols, map[string][]Symbol{
		"null": nil, "[]": nil,
		"[{'name':'T','kind':5,'range':@1,'selectionRange':@2,'children':[{'name':'m','kind':6,'range':@2,'children':null}]}]": {
			{Name: "T", Kind: 5, Range: r1, Selection: r2}, {Name: "m", Container: "T", Kind: 6, Range: r2, Selection: r2}},
		"[{'name':'m','kind':6,'containerName':'T','location':{'uri':'u','range':@1}}]": {{Name: "m", Container: "T", Kind: 6, URI: "u", Range: r1, Selection: r1}},
		"[{'name':'m','kind':99,'containerName':null,'location':{'uri':'u'}}]":          {{Name: "m", Kind: 99, URI: "u"}},
	}, []string{"{}", "[null]", "[{'name':'m'}]", "[{'name':'m','location':{}}]", "[{'range':@1,'children':[{}]}]"}},

	"call items": forms[[]Item]{DecodeItems, map[string][]Item{
		"null": nil, "[{'uri':'u','selectionRange':@1,'data':[1]}]": {{Location{URI: "u", Range: r1}, raw("{'uri':'u','selectionRange':@1,'data':[1]}")}},
	}, []string{"{}", "[null]", "[1]"}},

	"calls": forms[[]Location]{DecodeCalls, map[string][]Location{
		"null": nil, "[]": nil,
		"[{'from':{'name':'f','uri':'u','selectionRange':@1},'fromRanges':[@2,@1]}]": {{"u", r2, "f"}, {"u", r1, "f"}},
		"[{'from':{'name':'f','uri':'u','selectionRange':@1},'fromRanges':[]}]":      {{"u", r1, "f"}},
		"[{'to':{'name':'f','uri':'u','selectionRange':@1},'fromRanges':[@2,@2]}]":   {{"u", r1, "f"}},
	}, []string{"{}", "[{}]", "[{'to':{}}]"}},

	"published": forms[[]Diagnostic]{DecodePublished, map[string][]Diagnostic{
		"null": nil, " [ ]": {},
		"[{'range':@1,'message':'m','severity':2,'code':'c','source':'s','tags':[1],'data':{}}]": {{r1, 2, "c", "s", "m", nil, []byte("{}")}},
		"[{'range':@1,'message':{'kind':'plaintext','value':'m'},'severity':null,'code':-12}]":   {{r1, 0, "-12", "", "m", nil, nil}},
	}, []string{"{}", "[1]", "[{'message':1}]"}},

	"pulled": forms[[]Diagnostic]{DecodePulled, map[string][]Diagnostic{
		"{'kind':'full','items':[]}": {}, "{'kind':'','items':null}": nil,
		"{'kind':'full','resultId':'1','items':[{'range':@1,'message':'m'}],'relatedDocuments':{}}": {{Range: r1, Message: "m"}},
	}, []string{"null", "{}", "[]", "{'kind':'full'}", "{'kind':'unchanged','resultId':'1','items':[]}"}},

	"initialize": forms[Capabilities]{DecodeInitialize, map[string]Capabilities{
		"{'capabilities':{}}": {},
		"{'capabilities':{'textDocumentSync':0,'hoverProvider':false,'definitionProvider':null}}": {},
		"{'capabilities':{'textDocumentSync':2}}":                                                 {Sync: Sync{true, 2, Provider{Offered: true}}},
		"{'capabilities':{'textDocumentSync':{'change':1,'save':false}}}":                         {Sync: Sync{Change: 1}},
		"{'capabilities':{'textDocumentSync':{'openClose':true,'save':{'includeText':true}}}}":    {Sync: Sync{true, 0, Provider{Offered: true, IncludeText: true}}},
		"{'capabilities':{'positionEncoding':'utf-16','hoverProvider':{},'referencesProvider':true,'diagnosticProvider':{'identifier':'i'}}}": {
			PositionEncoding: "utf-16", Hover: Provider{Offered: true}, References: Provider{Offered: true}, Diagnostic: Provider{Offered: true, Identifier: "i"}},
	}, []string{"null", "{}", "{'capabilities':{'positionEncoding':'utf-8'}}"}},

	"configuration": forms[string]{func(params json.RawMessage) (string, error) {
		answer, err := Configuration(settings, params)
		return strings.ReplaceAll(string(answer), `"`, "'"), err
	}, map[string]string{
		"{'items':[]}": "[]",
		"{'items':[{'scopeUri':'u'},{'section':null}]}":                   "[{'a':{'b':1},'c.d':2},{'a':{'b':1},'c.d':2}]",
		"{'items':[{'section':'a'},{'section':'a.b'},{'section':'c.d'}]}": "[{'b':1},1,2]",
		"{'items':[{'section':'x'},{'section':'a.b.c'}]}":                 "[null,null]",
	}, []string{"[]", "{'items':[" + strings.Repeat("{},", maxConfigurationItems) + "{}]}"}},
}

var settings = raw("{'a':{'b':1},'c.d':2}")

func TestEveryFormOfAReply(t *testing.T) {
	for name, forms := range replies {
		t.Run(name, forms.check)
	}
}

func TestSymbolDepth(t *testing.T) {
	nested := func(depth int) json.RawMessage {
		return raw(strings.Repeat("[{'range':{},'children':", depth) + "[]" + strings.Repeat("}]", depth))
	}
	if symbols, err := DecodeSymbols(nested(4000)); err != nil || len(symbols) != 4000 {
		t.Errorf("%d symbols, %v", len(symbols), err)
	}
	if _, err := DecodeSymbols(nested(100_000)); err == nil {
		t.Error("a hierarchy of any depth is accepted")
	}
}

func TestSymbolKinds(t *testing.T) {
	for kind, want := range map[SymbolKind]string{-1: "unknown", 1: "file", 12: "function", 23: "struct", 26: "type_parameter", 27: "unknown"} {
		if kind.String() != want {
			t.Errorf("%d is %s, want %s", kind, kind, want)
		}
	}
}
