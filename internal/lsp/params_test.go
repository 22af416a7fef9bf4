package lsp

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func TestParamsHaveTheirRequiredMembers(t *testing.T) {
	for want, params := range map[string]Params{
		"{'textDocument':{'uri':'u','languageId':'c','version':1,'text':''}}":                                     DocumentParams{TextDocument: Document{"u", "c", 1, new("")}},
		"{'textDocument':{'uri':'u','version':2},'contentChanges':[{'text':''}]}":                                 DocumentParams{TextDocument: Document{URI: "u", Version: 2}, ContentChanges: []ContentChange{{}}},
		"{'textDocument':{'uri':'u'},'position':{'line':0,'character':0},'context':{'includeDeclaration':false}}": DocumentParams{TextDocument: Document{URI: "u"}, Position: new(Position), Context: new(ReferenceContext)},
		"{'changes':[{'uri':'u','type':3}]}":                                                                      WatchedFilesParams{[]FileEvent{{"u", Deleted}}},
		"{'query':''}":                                                                                            SearchParams{},
		"{}":                                                                                                      Empty{},
	} {
		if got, err := json.Marshal(params); err != nil || string(got) != string(raw(want)) {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestInitializeOffersOnlyWhatIsUsed(t *testing.T) {
	for _, dynamic := range []bool{false, true} {
		for _, pull := range []bool{false, true} {
			data, err := json.Marshal(Initialize("/a b", nil, dynamic, pull))
			for part, want := range map[string]bool{
				`"processId":null`: true, `"rootUri":"file:///a%20b"`: true, "initializationOptions": false, "applyEdit": false,
				`"relatedInformation":true`:  true,
				`"dynamicRegistration":true`: dynamic, `"diagnostic":`: pull,
			} {
				if err != nil || strings.Contains(string(data), part) != want {
					t.Errorf("dynamic %t, pull %t: want %s to be there: %t; got %s, %v", dynamic, pull, part, want, data, err)
				}
			}
		}
	}
}

func TestRegistrationOptionsMayBeOfAnyType(t *testing.T) {
	var got Registrations
	err := json.Unmarshal(raw(`{'unregisterations':[{'id':'0','method':'m'}],'registrations':[
		{'id':'1','method':'m','registerOptions':['x']},
		{'id':'2','method':'m','registerOptions':{'identifier':'i'}}]}`), &got)
	want := Registrations{
		Added:   []Registration{{ID: "1", Method: "m"}, {"2", "m", Provider{Offered: true, Identifier: "i"}}},
		Removed: []Registration{{ID: "0", Method: "m"}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestRetrigger(t *testing.T) {
	for data, want := range map[string]bool{"": true, "null": true, "{'retriggerRequest':true}": true, "{'retriggerRequest':false}": false} {
		if Retrigger(raw(data)) != want {
			t.Errorf("%q: want %t", data, want)
		}
	}
}

func TestPathsSurviveTheirURIs(t *testing.T) {
	for _, path := range []string{"/a/b.go", "/a b/é😀.go", "/a/%41#?&+@.go", "/a/new\nline", `/a/back\slash`, "/a/[id]/(x).ts", "/c:/a", "/a/C:b"} {
		if got, ok := Path(URI(path)); !ok || got != path {
			t.Errorf("%q came back as %q through %s", path, got, URI(path))
		}
	}
	for uri, want := range map[string]string{
		"file:/a": "/a", "FILE:///a": "/a", "file://localhost/a": "/a", "file:///%c3%A9 x": "/é x",
		"file://host/a": "", "untitled:a": "", "jdt://contents/a": "", "/a": "", "": "",
	} {
		if got, ok := Path(uri); got != want || ok != (want != "") {
			t.Errorf("%q is %q, %t; want %q", uri, got, ok, want)
		}
	}
}
