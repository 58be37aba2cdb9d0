package llm

import (
	"context"
	"time"
)

// An Embedder turns texts into vectors.
//
// It returns one [Embedding] for each text, in order, however many texts there
// are, and a text's vector does not depend on the others. An empty text has a
// vector too. It must be safe for concurrent use.
type Embedder interface {
	Embed(ctx context.Context, texts []string) ([]Embedding, error)
}

// An Embedding is what an [Embedder] made of one text.
type Embedding struct {
	// Vector has unit length, so the dot product of two is their cosine.
	Vector []float32
	// Problem says why the text has no usable vector, if it has none. Vector is then all zeros.
	Problem string
	// Truncated reports that the text was longer than the model reads, and that
	// the vector stands for its start.
	Truncated bool
	// Duration is the text's share of the time that its request took.
	Duration time.Duration
}

// A Provider is a [Model] that can also reach the other models of its server.
//
// Its methods fail with [ErrNoModel] for a name that the server does not have.
// Once one has succeeded for a name, it gives the same again without a call, so
// it is cheap enough to use for every row.
type Provider interface {
	Embedder(ctx context.Context, name string) (Embedder, Info, error)
	Model(ctx context.Context, name string) (Model, Info, error)
}
