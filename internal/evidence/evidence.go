// Package evidence runs the sources that answer with no chat call, and joins their
// opinions with a model's. The tuner fits them. Stored prompts depend on how each
// kind makes its features, so that never changes: a better way is a new kind.
package evidence

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/words"
)

// A Row is what a source sees of an input.
type Row struct {
	Text string
	// Embedding is set for a kind that [Kind.Embeds].
	Embedding []float32
	// Memo, if set, lets the taggers of several fields share their work on this row.
	Memo *Memo
}

// A Memo holds a row's words and their features. The zero value is ready.
type Memo struct {
	words    []words.Word
	features map[string][][Roles][]uint32 // by kind
}

// tagged returns a row's words, and their features for a kind of tagger.
func (r Row) tagged(kind string, featuresOf func(string, []words.Word) [][Roles][]uint32) ([]words.Word, [][Roles][]uint32) {
	m := cmp.Or(r.Memo, new(Memo))
	if m.features == nil {
		m.words, m.features = words.Find(r.Text), map[string][][Roles][]uint32{}
	}
	if m.features[kind] == nil {
		m.features[kind] = featuresOf(r.Text, m.words)
	}
	return m.words, m.features[kind]
}

// A Vector holds the values of some features.
type Vector struct {
	Features []uint32
	Values   []float32
}

// A Kind is one sort of source.
type Kind struct {
	// Title names a source of this kind in a sentence.
	Title string
	// Embeds reports that it reads a row's embedding.
	Embeds bool
	// Vector gives the features, of unit length, from which a regression chooses a
	// label. It is nil for a tagger, which finds a field's value or its items instead.
	Vector func(Row) Vector
}

// The names of the kinds. Reply is no kind: it names the model's own opinion.
const (
	Words      = "words"
	Embedding  = "embedding"
	Tagger     = "tagger"
	ItemTagger = "items"
	Reply      = "reply"
)

// Kinds holds every kind by name.
var Kinds = map[string]Kind{
	Words:      {Title: "words", Vector: wordVector},
	Embedding:  {Title: "embeddings", Embeds: true, Vector: denseVector},
	Tagger:     {Title: "tagger"},
	ItemTagger: {Title: "tagger"},
}

// A Source is a fitted source of some kind.
type Source func(Row) Opinion

// Open returns the source that packed weights stand for. A regression's weights are for the labels in order.
func Open(kind string, weights []byte, labels []string) (Source, error) {
	switch k, ok := Kinds[kind]; {
	case !ok:
		return nil, errors.New("no source is of that kind")
	case kind == ItemTagger:
		return openItemTagger(weights)
	case k.Vector == nil:
		return openTagger(weights)
	}
	return openRegression(kind, weights, labels)
}

// wordVector holds a text's words and marks, each pair of neighbours, and every
// four characters of a word. In a script without spaces, a character is a word.
func wordVector(row Row) Vector {
	var features []uint32
	last := ""
	add := func(token string) {
		features, last = append(features, hash("w", token), hash("p", last, token)), token
	}
	found := words.Find(row.Text)
	for i := 0; i <= len(found); i++ {
		for _, mark := range gap(row.Text, found, i) {
			add(string(mark))
		}
		if i == len(found) {
			break
		}
		add(found[i].Lower)
		padded := []rune(" " + found[i].Lower + " ")
		for j := 0; j+4 <= len(padded); j++ {
			features = append(features, hash("c", string(padded[j:j+4])))
		}
	}
	slices.Sort(features)
	features = slices.Clone(slices.Compact(features))
	return Vector{features, slices.Repeat([]float32{float32(1 / math.Sqrt(float64(len(features))))}, len(features))}
}

// gap returns the marks between the i-th word of a text and the one before it.
func gap(text string, found []words.Word, i int) string {
	from, to := 0, len(text)
	if i > 0 {
		from = found[i-1].End
	}
	if i < len(found) {
		to = found[i].Start
	}
	marks := strings.TrimSpace(text[from:to])
	if len(marks) <= 1 {
		return marks
	}
	return strings.Join(strings.Fields(marks), "")
}

func denseVector(row Row) Vector {
	v := Vector{make([]uint32, len(row.Embedding)), row.Embedding}
	for i := range v.Features {
		v.Features[i] = uint32(i)
	}
	return v
}

// hash numbers a feature by FNV-1a, so that no word of a user's rows is stored.
func hash(parts ...string) uint32 {
	const basis, prime = 2166136261, 16777619 // hash/fnv would take several times as long for such short parts
	h := uint32(basis)
	for _, part := range parts {
		for i := range len(part) {
			h = (h ^ uint32(part[i])) * prime
		}
		h *= prime // a zero byte ends each part
	}
	return h
}
