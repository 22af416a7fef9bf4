package questions

// This file has the method. The questions are where a name is declared, a file's outline, a function's body, its callers,
// an interface's implementations, and a library function's signature. They and their right answers are model-labelled,
// and were also used to tune the tool's text.
//
// Grep is given a pattern that works at the first try, and then reads exactly the body's lines, numbered as an agent's
// file tool numbers them. Its callers include namesakes and comments. The bytes vary a little with where the libraries
// are installed.
//
// Check out gin-gonic/gin dcaa429, honojs/hono 28a9c12 and encode/httpx ae1b9f6 into one folder, install their
// dependencies, and run:
//
//	LSPFLEET_CHECKOUTS=/that/folder go test ./test/questions -run '^$' -bench . -benchtime 1x
