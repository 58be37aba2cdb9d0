package fit

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/internal/text/words"
)

// A Text is a row's text with its words.
type Text struct {
	text  string
	words []words.Word
}

// NewText finds the words of a text.
func NewText(text string) Text { return Text{text, words.Find(text)} }

// SpansOf returns the spans of the text that equal a value.
func (t Text) SpansOf(want string) (spans []evidence.Span) {
	wanted, key := words.Find(want), value.Key(want)
	_, err := strconv.ParseFloat(key, 64)
	isNumber := err == nil
	for i, n := 0, len(wanted); n > 0 && i+n <= len(t.words); i++ {
		first := t.words[i].Lower // a cheap test first: only numbers have other spellings
		alike := isNumber && first[0] <= '9' || first == wanted[0].Lower && t.words[i+n-1].Lower == wanted[n-1].Lower
		if alike && value.Key(t.text[t.words[i].Start:t.words[i+n-1].End]) == key {
			spans = append(spans, evidence.Span{From: i, To: i + n})
		}
	}
	return spans
}

// A division holds the spans of a text that are values, by class.
type division [evidence.SpanClasses][]evidence.Span

// A piece is a run of a row's words that a tagger learns from. A short row is one piece. Most words
// of long rows are far from any value, and a sample of those teaches as much as all of them.
type piece struct {
	from, to int
	// weight is how many pieces it stands for.
	weight float64
	// right holds its values, counted from its first word.
	right division
	// features holds the places of its words' features, and ends where each word's end in each role.
	features []uint32
	ends     []int32
}

func (p piece) words() int { return p.to - p.from }

func (p piece) hasValue() bool { return len(p.right[evidence.OwnField]) > 0 }

// featuresOf returns the places of a word's features in a role.
func (p piece) featuresOf(word, role int) []uint32 {
	at := word*evidence.Roles + role
	return p.features[p.ends[at]:p.ends[at+1]]
}

// A wordTable holds the pieces of rows, and the features that they have.
type wordTable struct {
	features []uint32
	rows     [][]piece
}

// A tagger is what differs between the taggers' tables.
type tagger struct {
	divide   func(row int, text Text) division
	features func(string, []words.Word) [][evidence.Roles][]uint32
	// samplesValues allows pieces that hold a value to be left out too.
	samplesValues bool
}

func (t tagger) table(ctx context.Context, texts []string) (wordTable, error) {
	const mostFeatures, leastWords, wordsPerRow = 50_000, 24_000, 24
	table, all := wordTable{rows: make([][]piece, len(texts))}, 0
	for row := 0; row < len(texts) && goesOn(ctx, row, 2*len(texts)); row++ {
		text := NewText(texts[row])
		table.rows[row], all = []piece{{to: len(text.words), weight: 1, right: t.divide(row, text)}}, all+len(text.words)
	}
	if budget := max(leastWords, wordsPerRow*len(texts)); all > budget && ctx.Err() == nil {
		t.sample(table.rows, budget)
	}
	holders := map[uint32]int32{}
	for row := 0; row < len(texts) && goesOn(ctx, len(texts)+row, 2*len(texts)); row++ {
		if len(table.rows[row]) > 0 {
			count(holders, table.rows[row], t.features(texts[row], words.Find(texts[row])))
		}
	}
	var index map[uint32]int32
	table.features, index = vocabulary(holders, mostFeatures)
	for row := 0; row < len(texts) && ctx.Err() == nil; row++ {
		for i := range table.rows[row] {
			table.rows[row][i].number(index)
		}
	}
	return table, context.Cause(ctx)
}

// count gives a row's pieces their words' features, and counts those.
func count(holders map[uint32]int32, pieces []piece, features [][evidence.Roles][]uint32) {
	for i := range pieces {
		p := &pieces[i]
		p.ends = []int32{0}
		for _, roles := range features[p.from:p.to] {
			for _, own := range roles {
				p.features = append(p.features, own...)
				p.ends = append(p.ends, int32(len(p.features)))
			}
		}
		for _, feature := range p.features {
			holders[feature]++
		}
	}
}

// number replaces each feature with its place in a vocabulary, and drops those that have none.
func (p *piece) number(index map[uint32]int32) {
	kept, from := p.features[:0], int32(0)
	for i, to := range p.ends {
		for _, feature := range p.features[from:to] {
			if at, ok := index[feature]; ok {
				kept = append(kept, uint32(at))
			}
		}
		from, p.ends[i] = to, int32(len(kept))
	}
	p.features = kept
}

// sample cuts rows into pieces, and keeps about so many words of them. Those that hold a value get up to half.
func (t tagger) sample(rows [][]piece, budget int) {
	size := map[bool]float64{} // by whether the pieces hold a value
	for row := range rows {
		rows[row] = rows[row][0].cut()
		for _, p := range rows[row] {
			size[p.hasValue()] += float64(p.words())
		}
	}
	half := float64(budget) / 2
	rate := map[bool]float64{true: 1, false: min(1, max(half, 2*half-size[true])/size[false])}
	if t.samplesValues {
		rate[true] = min(1, max(half, 2*half-size[false])/size[true])
	}
	random := rand.New(rand.NewPCG(uint64(budget), 1))
	for row := range rows {
		rows[row] = slices.DeleteFunc(rows[row], func(p piece) bool { return random.Float64() >= rate[p.hasValue()] })
		for i, p := range rows[row] {
			rows[row][i].weight = rate[true] / rate[p.hasValue()]
		}
	}
}

// cut divides a whole row into short pieces, but never within a value or right beside one.
func (p piece) cut() (pieces []piece) {
	const length = 24
	held := make([]bool, p.to+1) // by the word that a cut would come before
	for _, span := range slices.Concat(p.right[:]...) {
		for word := span.From; word <= span.To; word++ {
			held[word] = true
		}
	}
	pieceOf := make([]int, p.to)
	for word := range pieceOf {
		if word == 0 || !held[word] && pieces[len(pieces)-1].words() >= length {
			pieces = append(pieces, piece{from: word})
		}
		pieceOf[word], pieces[len(pieces)-1].to = len(pieces)-1, word+1
	}
	for class, spans := range p.right {
		for _, span := range spans {
			in := &pieces[pieceOf[span.From]]
			in.right[class] = append(in.right[class], evidence.Span{From: span.From - in.from, To: span.To - in.from})
		}
	}
	return pieces
}

// roleScores holds a number for each of a piece's words in each role.
type roleScores [][evidence.Roles]float64

// score returns each word's sum of weights in each role, in the room of s. Each feature has stride weights, and the first counts.
func (s roleScores) score(p piece, weights []float64, stride int) roleScores {
	s = slices.Grow(s[:0], p.words())[:p.words()]
	for word := range s {
		for role := range evidence.Roles {
			var sum float64
			for _, at := range p.featuresOf(word, role) {
				sum += weights[int(at)*stride]
			}
			s[word][role] = sum
		}
	}
	return s
}

// addGradient takes each span's score as the loss's derivative by it, and adds those by the weights of
// the lengths and of the features. Both are laid out as for [roleScores.score]. It overwrites s.
func (s roleScores) addGradient(p piece, spans []evidence.Span, byLength, byFeature []float64, stride int) {
	clear(s)
	for _, span := range spans {
		byLength[(span.To-span.From-1)*stride] += span.Score
		s[span.From][evidence.Start] += span.Score
		s[span.To-1][evidence.End] += span.Score
	}
	var inside float64 // the sum over the spans that have started and not ended
	for word := range s {
		s[word][evidence.Inside] = inside + s[word][evidence.Start]
		inside = s[word][evidence.Inside] - s[word][evidence.End]
		for role, derivative := range s[word] {
			if derivative == 0 {
				continue
			}
			for _, at := range p.featuresOf(word, role) {
				byFeature[int(at)*stride] += derivative
			}
		}
	}
}
