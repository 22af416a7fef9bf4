package lspfleet_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
)

// goSession makes an engine with gopls, and a session in the current folder. A real
// host makes one engine, and a session for each agent.
func goSession() (session *lspfleet.Session, closeAll func()) {
	engine, err := lspfleet.New(lspfleet.Config{
		Servers: []lspfleet.ServerConfig{{Preset: "gopls"}},
		// These examples would rather wait for a cold server than be told "pending".
		Limits: lspfleet.Limits{WriteWaitSeconds: 120, TimeoutSeconds: 120},
	})
	if err != nil {
		log.Fatal(err)
	}
	if session, err = engine.NewSession("."); err != nil {
		log.Fatal(err)
	}
	return session, func() { _ = engine.Close() }
}

func ExampleNew() {
	engine, err := lspfleet.New(lspfleet.Config{
		Servers: []lspfleet.ServerConfig{{Preset: "gopls"}},
		Fleet:   lspfleet.FleetConfig{MaxServers: 8},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = engine.Close() }()
	if _, err := engine.NewSession("."); err != nil {
		log.Fatal(err)
	}
	stats := engine.Stats()
	fmt.Printf("%d session, %d of %d servers\n", stats.Sessions, stats.Live, stats.MaxServers)
	// Output: 1 session, 0 of 8 servers
}

func ExampleParseConfig() {
	_, err := lspfleet.ParseConfig([]byte(`
[[lsp_servers]]
name = "lua"
command = "lua-language-server"
extensions = [".lua"]
`))
	fmt.Println(err)
	// Output: invalid_argument: configuration: server "lua": extensions has ".lua"; write it without the leading dot, as "lua"
}

// A repository's own file can lower a limit, but cannot have its code run.
func ExampleConfig_restrict() {
	cfg := lspfleet.Config{Servers: []lspfleet.ServerConfig{{Preset: "rust-analyzer"}}}
	err := cfg.Restrict([]byte(`
limits.max_results = 10

[[lsp_servers]]
preset = "rust-analyzer"
run_workspace_code = true
`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(cfg.Limits.MaxResults, cfg.Servers[0].RunWorkspaceCode, len(cfg.Warnings))
	// Output: 10 false 1
}

func ExampleSession_Query() {
	session, closeAll := goSession()
	defer closeAll()

	result, err := session.Query(context.Background(), messages.Query{Action: messages.Hover, Path: "greet.go", Symbol: "greet"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Hover)
}

// A host gives the model the tool's Name, Description and Schema, and passes the
// arguments of its calls on as they came.
func ExampleTool_Call() {
	session, closeAll := goSession()
	defer closeAll()

	result, err := session.Tool().Call(context.Background(), []byte(`{"action":"references","path":"greet.go","symbol":"greet"}`))
	if err != nil {
		fmt.Println(err) // it is written for the model too
		return
	}
	for _, use := range result.Locations {
		fmt.Printf("%s:%d:%d\n", use.Path, use.Line, use.Column)
	}
}

// A host's write tool brackets each write. The report has what the write broke,
// in other files too.
func ExampleSession_AfterWrite() {
	session, closeAll := goSession()
	defer closeAll()
	ctx := context.Background()

	_ = session.BeforeWrite(ctx, "greet.go") // an error is no reason to hold the write back
	if err := os.WriteFile("greet.go", []byte("package main\n\nfunc greet(name string, times int) {}\n"), 0o644); err != nil {
		log.Fatal(err)
	}
	report, err := session.AfterWrite(ctx, "greet.go")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Status) // only "checked" means that the list is the server's answer
	for _, problem := range report.Diagnostics {
		fmt.Printf("%s:%d: %s\n", problem.Path, problem.Line, problem.Message)
	}
}

// A host that hears of a write only afterwards, but has the earlier text, can
// still learn which problems are new.
func ExampleSession_Remember() {
	session, closeAll := goSession()
	defer closeAll()

	const earlier = "package main\n\nvar old int = \"\"\n"
	if err := os.WriteFile("vars.go", []byte(earlier+"var added bool = 1\n"), 0o644); err != nil {
		log.Fatal(err)
	}
	if err := session.Remember("vars.go", []byte(earlier)); err != nil {
		log.Fatal(err)
	}
	report, err := session.AfterWrite(context.Background(), "vars.go")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s, %d new\n", report.Status, len(report.Diagnostics))
}

// A subagent's session has servers of its own, and ends with its parent's.
func ExampleSession_Child() {
	session, closeAll := goSession()
	defer closeAll()

	child, err := session.Child(lspfleet.WithProtectedPaths("deploy"))
	if err != nil {
		log.Fatal(err)
	}
	_ = session.Close()
	_, err = child.Query(context.Background(), messages.Query{Action: messages.Status})
	fmt.Println(err.(*messages.Error).Code)
	// Output: closed
}
