package questions_test

import "github.com/lspfleet/lspfleet/messages"

// A question is something that an agent wants to know, and two ways to find out.
type question struct {
	name  string
	query messages.Query
	// want must all be in the tool's text, and total, if set, is the size of the right answer.
	want  []string
	total int
	// grep is a shell command, which runs in the checkout.
	grep string
	// read marks a question that grep's one hit does not answer. The agent then
	// reads the lines that the tool's answer spans.
	read bool
}

// A project is a checkout, at the commit for which its answers are right.
type project struct {
	name, commit, preset, program string
	questions                     []question
}

func byName(action messages.Action, symbol string) messages.Query {
	return messages.Query{Action: action, Symbol: symbol}
}

func outline(path string) messages.Query { return messages.Query{Action: messages.Symbols, Path: path} }

var gin = project{"gin", "dcaa429", "gopls", "gopls", []question{
	{"declaration", byName(messages.Definition, "RouterGroup"), []string{"routergroup.go:55:"}, 1, `git grep -n 'type RouterGroup ' '*.go'`, false},
	{"outline", outline("context.go"), []string{"61-97 type Context struct", " 1523-1539 Value(key any) any"}, 195, `grep -nE '^(func|type|const|var) ' context.go`, false},
	{"body", byName(messages.Read, "Engine.handleHTTPRequest"), []string{"func (engine *Engine) handleHTTPRequest(", "serveError(c, http.StatusNotFound, default404Body)\n}"}, 71, `git grep -n 'func.* handleHTTPRequest(' '*.go'`, true},
	{"callers", byName(messages.Callers, "Context.ShouldBindWith"), []string{"834: [MustBindWith]", "927: [ShouldBindHeader]"}, 9, `git grep -n '\.ShouldBindWith(' '*.go'`, false},
	{"implementations", byName(messages.Implementation, "render.Render"), []string{"type TestRender struct", "type PureJSON struct", "type Event struct"}, 20, `git grep -n 'func (.*) Render(.*http.ResponseWriter) ' '*.go'`, false},
	{"library signature", byName(messages.Definition, "http.SetCookie"), []string{"func SetCookie(w ResponseWriter, cookie *Cookie)"}, 1, `grep -rn '^func SetCookie(' "$(go env GOROOT)/src/net/http"`, false},
}}

var hono = project{"hono", "28a9c12", "typescript", "tsc", []question{
	{"declaration", byName(messages.Definition, "HTTPException"), []string{"src/http-exception.ts:46:"}, 1, `git grep -n 'class HTTPException\b' '*.ts'`, false},
	{"outline", outline("src/context.ts"), []string{"293-797 export class Context", " 793-796 notFound"}, 93, `grep -nE '^(export |interface |type |const |class |function )|^  ((get|set) )?#?[a-zA-Z]+\??( =|:|\(|<)' src/context.ts`, false},
	{"body", byName(messages.Read, "compose"), []string{"export const compose =", "return context\n    }\n  }\n}"}, 70, `git grep -nE '(const|function) compose\b' '*.ts'`, true},
	{"callers", byName(messages.Callers, "url.mergePath"), []string{"252: [basePath]", "512: [request]", "231: expect("}, 26, `git grep -n '\bmergePath(' '*.ts' '*.tsx'`, false},
	{"implementations", byName(messages.Implementation, "Router"), []string{"class LinearRouter", "class PatternRouter", "class PreparedRegExpRouter", "class RegExpRouter", "class SmartRouter", "class TrieRouter"}, 10, `git grep -n 'implements Router\b' '*.ts'`, false},
	{"library signature", byName(messages.Definition, "encodeURIComponent"), []string{"encodeURIComponent(uriComponent: string | number | boolean): string"}, 1, `grep -rn --include='lib.*.d.ts' 'function encodeURIComponent(' node_modules`, false},
}}

var httpx = project{"httpx", "ae1b9f6", "pyright", "pyright-langserver", []question{
	{"declaration", byName(messages.Definition, "DigestAuth"), []string{"httpx/_auth.py:175:"}, 1, `git grep -n 'class DigestAuth\b' '*.py'`, false},
	{"outline", outline("httpx/_client.py"), []string{"594-1304 class Client(BaseClient)", " 2008-2019 async __aexit__("}, 99, `grep -nE '^ *(class|def|async def) ' httpx/_client.py`, false},
	{"body", byName(messages.Read, "Client.send"), []string{"httpx/_client.py:879-928\n    def send(", "raise exc"}, 50, `git grep -n 'def send(' '*.py'`, true},
	{"callers", byName(messages.Callers, "Client.send"), []string{"825: [request]", "868: [stream]", "143: [test_next_request]"}, 6, `git grep -n '\.send(' '*.py'`, false},
	{"implementations", byName(messages.Implementation, "BaseTransport"), []string{"class HTTPTransport", "class MockTransport", "class WSGITransport", "class ConsumeBodyTransport"}, 7, `git grep -nE 'class .*[(. ](Base|HTTP|Mock|WSGI)Transport[,)]' '*.py'`, false},
	{"library signature", byName(messages.Definition, "parse_qs"), []string{"def parse_qs(qs, keep_blank_values=False"}, 2, `grep -Hn -A1 '^def parse_qs(' "$(python3 -c 'import urllib.parse as p; print(p.__file__)')"`, false},
}}

// cobra is in the module cache, so its questions need no checkout.
var cobra = project{"cobra", "", "gopls", "gopls", []question{
	{"declaration", byName(messages.Definition, "CompletionOptions"), []string{"type CompletionOptions struct"}, 1, `grep -n 'type CompletionOptions ' *.go`, false},
	{"outline", outline("command.go"), []string{"type Command struct", " ExecuteC() (cmd *Command, err error)"}, 0, `grep -nE '^(func|type|const|var) ' command.go`, false},
	{"body", byName(messages.Read, "Command.Find"), []string{"// Find the target command", "return commandFound, a, nil\n}"}, 0, `grep -n 'func.* Find(' *.go`, true},
	{"callers", byName(messages.Callers, "Command.Traverse"), []string{"[ExecuteC]", "[getCompletions]"}, 0, `grep -n '\.Traverse(' *.go`, false},
	{"implementations", byName(messages.Implementation, "SliceValue"), []string{"type customMultiString"}, 0, `grep -n 'func (.*) GetSlice() ' *.go`, false},
	{"library signature", byName(messages.Definition, "strings.HasPrefix"), []string{"func HasPrefix(s, prefix string) bool"}, 1, `grep -rn '^func HasPrefix(' "$(go env GOROOT)/src/strings"`, false},
}}
