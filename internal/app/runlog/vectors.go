package runlog

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"time"

	"github.com/prompttune/prompttune/llm"
)

// A storedVector shares the cache and the journal with replies. The cache tells it by vectorPattern.
type storedVector struct {
	// Vector holds little-endian float32s.
	Vector    []byte        `json:"vector"`
	Problem   string        `json:"problem,omitempty"`
	Truncated bool          `json:"truncated,omitempty"`
	Duration  time.Duration `json:"duration,omitempty"`
}

const vectorPattern = `{"vector":*`

// CachedEmbedder is as [Log.Cached], for the vectors of texts. The key is [llm.Info.CacheKey].
func (l *Log) CachedEmbedder(embedder llm.Embedder, cacheKey string) llm.Embedder {
	return cachedEmbedder{log: l, embedder: embedder, cacheKey: cacheKey}
}

// CachedEmbedder is as [Session.Cached], for the vectors of texts.
func (s *Session) CachedEmbedder(embedder llm.Embedder, cacheKey string) llm.Embedder {
	return cachedEmbedder{log: s.log, session: s, embedder: embedder, cacheKey: cacheKey}
}

type cachedEmbedder struct {
	log      *Log
	session  *Session // nil outside a run
	embedder llm.Embedder
	cacheKey string
}

// Embed asks for the texts that are not stored in one call, and stores them in one transaction.
func (c cachedEmbedder) Embed(ctx context.Context, texts []string) ([]llm.Embedding, error) {
	keys, values := make([]key, len(texts)), map[key]string{}
	var entries, missing []entry
	var missingTexts []string
	for i, text := range texts {
		k, err := keyOf("vector "+c.cacheKey, text)
		if err != nil {
			return nil, err
		}
		keys[i] = k
		if _, repeated := values[k]; repeated {
			continue
		}
		var found bool
		if values[k], found = c.session.recall(k); found {
			continue
		}
		if values[k], found, err = c.log.lookUp(k); err != nil {
			return nil, err
		} else if found {
			entries = append(entries, entry{key: k, value: values[k], session: c.session})
		} else {
			missing, missingTexts = append(missing, entry{key: k, session: c.session}), append(missingTexts, text)
		}
	}
	fresh, err := c.fetch(ctx, missingTexts)
	if err != nil {
		return nil, err
	}
	for i, e := range missing {
		if e.value, err = encodeVector(fresh[i]); err != nil {
			return nil, err
		}
		values[e.key], e.cache = e.value, fresh[i].Problem == ""
		entries = append(entries, e)
	}
	embeddings := make([]llm.Embedding, len(texts))
	for i, k := range keys {
		if embeddings[i], err = decodeVector(values[k]); err != nil {
			return nil, err
		}
	}
	return embeddings, c.log.store(ctx, entries...)
}

func (c cachedEmbedder) fetch(ctx context.Context, texts []string) ([]llm.Embedding, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	embeddings, err := c.embedder.Embed(ctx, texts)
	if err == nil && len(embeddings) != len(texts) {
		err = fmt.Errorf("the embedding model gave %d vectors for %d texts", len(embeddings), len(texts))
	}
	return embeddings, err
}

func encodeVector(e llm.Embedding) (string, error) {
	packed, err := binary.Append(nil, binary.LittleEndian, e.Vector)
	if err != nil {
		return "", err
	}
	data, err := json.Marshal(storedVector{packed, e.Problem, e.Truncated, e.Duration})
	return string(data), err
}

func decodeVector(value string) (llm.Embedding, error) {
	var stored storedVector
	if err := json.Unmarshal([]byte(value), &stored); err != nil {
		return llm.Embedding{}, err
	}
	e := llm.Embedding{Vector: make([]float32, len(stored.Vector)/4), Problem: stored.Problem, Truncated: stored.Truncated, Duration: stored.Duration}
	_, err := binary.Decode(stored.Vector, binary.LittleEndian, e.Vector)
	return e, err
}
