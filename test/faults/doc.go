package main

// This file has the method. A fault turns one condition round, such as == into !=, in one source file at a time and in a
// seeded order. The command asks for the affected tests, runs the whole suite, and goes on until ten faults have made a
// test fail. In Go, a failing package counts as all of its test files.
//
//	go run ./test/faults -root ../chi -sources '^(middleware/)?\w+\.go$' \
//	  -suite 'go test -vet=off -timeout 20s -skip Throttle ./...' -failed '^FAIL\s+github.com/go-chi/chi/v5/?(\S*)'
//
// The figures in docs/performance.md are from go-chi/chi 735ae2b, pmndrs/zustand f094eebe and pallets/click 2c8cd3ac. For
// speed, chi ran without its throttle tests, click without test_stream_lifecycle.py, and zustand with --no-isolate and
// Testing Library's cleanup in its setup file. Every test of click loads its __init__.py, which imports nearly all of it.
