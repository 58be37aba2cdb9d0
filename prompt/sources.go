package prompt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/llm"
)

// A Source is fitted evidence about the label, or about one field, that costs no
// chat call. It holds numbers, and none of the texts that it was fitted on.
type Source struct {
	// Kind is "words" or "embedding", a logistic regression from those to the
	// label; "tagger", which finds a field's value among the input's words; or "items", which finds a list's.
	Kind  string `json:"kind"`
	Field string `json:"field,omitempty"`
	// Model and Digest name the embedding model, and Prefix is put before each text that it is given.
	Model  string `json:"model,omitempty"`
	Digest string `json:"digest,omitempty"`
	Prefix string `json:"prefix,omitempty"`
	// ServerID is set if the embedding model's server gave no digest of its weights: see [llm.Server.ID].
	ServerID string `json:"server_id,omitempty"`
	// Weights are in a packed form that only this module reads.
	Weights []byte `json:"weights"`
	// Familiar, if set, holds the rounded embeddings of some of the rows, packed likewise. A text that is far from all of them is unsure.
	Familiar []byte `json:"familiar,omitempty"`
	// LongestCut is the most characters that a text may have and still be sure, if the embedding model reads only its start.
	LongestCut int `json:"longest_cut,omitempty"`
}

// scopePart is what a source knows of the texts and the server that it was fitted on. It goes wherever the source goes.
var scopePart = part{
	in: func(p Prompt) bool {
		knows := func(s Source) bool { return len(s.Familiar) > 0 || s.LongestCut > 0 || s.ServerID != "" }
		return slices.ContainsFunc(p.Sources, knows) || poolVectorsPart.in(p) && knows(*p.Retrieval.Embedding)
	},
	format: 3,
	media:  everyMedium,
}

func (s Source) describe() Part {
	line := Part{Name: evidence.Kinds[s.Kind].Title, Value: "a logistic regression"}
	if s.Kind == evidence.ItemTagger {
		line.Value = "a conditional random field"
	}
	if s.Field != "" {
		line.Name += " of " + s.Field
	}
	if s.Model != "" {
		line.Value += " on the vectors of " + s.Model
	}
	if len(s.Familiar) > 0 {
		line.Value += ", with your rows' vectors to tell which texts are out of scope"
	}
	line.Value += fingerprint(s)
	return line
}

// A source is a [Source] that is ready to run.
type source struct {
	Source
	opinion evidence.Source
}

func (p Prompt) openSources() ([]source, error) {
	sources := make([]source, len(p.Sources))
	for i, s := range p.Sources {
		opinion, err := evidence.Open(s.Kind, s.Weights, p.LabelNames())
		if err == nil {
			opinion, err = opinion.Within(s.Familiar)
		}
		switch {
		case err != nil:
			return nil, fmt.Errorf("its source %q: %w", s.Kind, err)
		case (s.Field == "") != (evidence.Kinds[s.Kind].Vector != nil) || !slices.Contains(p.questionNames(), s.Field),
			(s.Kind == evidence.ItemTagger) != p.field(s.Field).isList():
			return nil, fmt.Errorf("its source %q is for an answer that it does not give", s.Kind)
		}
		sources[i] = source{s, opinion}
	}
	return sources, nil
}

// consult returns the sources' opinions of an input by field, the label's under "".
func (c *Compiled) consult(ctx context.Context, model llm.Model, in *input) (map[string][]evidence.Opinion, error) {
	opinions, memo := map[string][]evidence.Opinion{}, new(evidence.Memo)
	for _, s := range c.sources {
		if evidence.Kinds[s.Kind].Embeds {
			if err := in.embed(ctx, model, s.Source); err != nil {
				return nil, err
			}
		}
		opinions[s.Field] = append(opinions[s.Field], s.opinion(evidence.Row{Text: in.text, Embedding: in.embedding.Vector, Memo: memo}))
	}
	for field, own := range opinions {
		opinions[field] = evidence.Typed(c.prompt.field(field).valueType(), own)
	}
	return opinions, nil
}

// embed gets the input's embedding from a source's model, unless it has one.
func (in *input) embed(ctx context.Context, model llm.Model, s Source) (err error) {
	if in.embedding.Vector != nil {
		return nil
	}
	if in.embedding, err = s.embed(ctx, model, in.text); err != nil {
		return fmt.Errorf("this prompt needs the embedding model %s: %w", s.Model, err)
	}
	in.overlong = in.embedding.Truncated && utf8.RuneCountInString(in.text) > s.LongestCut
	return nil
}

var errNoProvider = errors.New("it can be reached only through Run, with a model that is an llm.Provider")

func (s Source) embed(ctx context.Context, model llm.Model, text string) (llm.Embedding, error) {
	provider, ok := model.(llm.Provider)
	if !ok {
		return llm.Embedding{}, errNoProvider
	}
	embedder, info, err := provider.Embedder(ctx, s.Model)
	if err == nil {
		err = cmp.Or(sameWeights(s.Digest, info), s.sameServer(info))
	}
	if err != nil {
		return llm.Embedding{}, err
	}
	embeddings, err := embedder.Embed(ctx, []string{s.Prefix + text})
	if err != nil {
		return llm.Embedding{}, err
	}
	return embeddings[0], nil
}

// sameServer checks that an embedding model which is known only by its name is still on the same server.
func (s Source) sameServer(now llm.Info) error {
	if s.ServerID != "" && now.ServerID != "" && s.ServerID != now.ServerID {
		return fmt.Errorf("%w: it was tuned with the model of that name on another server, and nothing shows that the one at %s is the same; "+
			"use that server, or tune it again with --from, or if the same model has only moved, set PROMPTTUNE_EMBED_SERVER_ID=%s (in Go, llm.Server.ID)",
			ErrOtherModel, now.Address, s.ServerID)
	}
	return nil
}

// sameWeights checks that a model is still the one that something was fitted on.
func sameWeights(digest string, now llm.Info) error {
	if digest != "" && now.Digest != "" && digest != now.Digest {
		return fmt.Errorf("%w: it was fitted on the digest %.12s, and the server has %.12s; tune it again", ErrOtherModel, digest, now.Digest)
	}
	return nil
}
