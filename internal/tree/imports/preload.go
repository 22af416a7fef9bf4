package imports

import "context"

// This file builds a graph ahead of its first question.

// Preload reads a language's files now, so that the first edit need not wait for that.
func (g *Graph) Preload(ctx context.Context, language Language) error {
	_, err := g.ask(ctx, language, nil, func(*Index) {})
	return err
}
