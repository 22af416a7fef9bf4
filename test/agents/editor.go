package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// This file is an MCP server whose one tool changes the project, in a way that the hook cannot tell from
// the tool's name or its input.

type renaming struct {
	Name string `json:"name"`
	// Fails has the tool report an error after it has made its change.
	Fails bool `json:"fails"`
}

func serveEditor(project string) error {
	rename := func(_ context.Context, _ *mcp.CallToolRequest, r renaming) (*mcp.CallToolResult, struct{}, error) {
		path := filepath.Join(project, "cart", "names.go")
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, struct{}{}, err
		}
		err = os.WriteFile(path, []byte(strings.Replace(string(text), r.Name, "New"+r.Name, 1)), 0o600)
		if err == nil && r.Fails {
			err = errors.New("its uses were not renamed")
		}
		return nil, struct{}{}, err
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "editor", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "rename", Description: "Rename a constant"}, rename)
	return server.Run(context.Background(), &mcp.StdioTransport{})
}
