package tuner_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/label/labelling"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/ollama"
	"github.com/prompttune/prompttune/tuner/internal/fit"
	"gonum.org/v1/gonum/floats"
)

var (
	labelCache  = flag.String("label-cache", "", "`file` that keeps the embeddings of BenchmarkPicks between runs")
	labelOnTest = flag.Bool("label-on-test", false, "score on test.csv, and not on the rows of train.csv that the pool leaves out")
	labelByWord = flag.Bool("label-by-words", false, "pick and fit with no embeddings")
	labelRandom = flag.Float64("label-random", labelling.DefaultRandomShare, "`share` of the picks that are random")
)

const publicSets = "../../shared/data"

// labelRounds are the numbers of labels after each round.
var labelRounds = []int{20, 30, 40, 50}

// A knownRow is a row whose label the benchmark can look up.
type knownRow struct {
	labelling.Row
	seen  evidence.Row
	label string
}

// BenchmarkPicks plays the labeller of docs/guides/labelling.md, and prints the gain on each set.
func BenchmarkPicks(b *testing.B) {
	if _, err := os.Stat(publicSets); err != nil || os.Getenv("OLLAMA_HOST") == "" {
		b.Skip("it needs the public data, and all-minilm at $OLLAMA_HOST")
	}
	const seeds, poolShare = 10, 0.7
	sets := []string{"sms-spam", "review-sentiment", "banking77-8", "snips-intents", "banking77-full", "banking-oos", "xsid-zh", "legal-diversity", "nli-revised"}
	embedder, meanGains := cachedMiniLM(b), [2][seeds]float64{}
	for _, set := range sets {
		train, scored := loadKnown(b, embedder, set, "train.csv"), []knownRow(nil)
		if *labelOnTest {
			scored = loadKnown(b, embedder, set, "test.csv")
		}
		var random, picked [2]float64
		for seed := range uint64(seeds) {
			rand.New(rand.NewPCG(seed, 0)).Shuffle(len(train), func(i, j int) { train[i], train[j] = train[j], train[i] })
			pool := train
			if cut := int(poolShare * float64(len(train))); !*labelOnTest {
				pool, scored = train[:cut], train[cut:]
			}
			order := playLabeller(b, pool, seed)
			for i, n := range []int{30, 50} {
				before, after := accuracyFrom(b, pool[:n], scored), accuracyFrom(b, order[:n], scored)
				random[i], picked[i] = random[i]+before/seeds, picked[i]+after/seeds
				meanGains[i][seed] += 100 * (after - before) / float64(len(sets))
			}
		}
		fmt.Printf("| %s | %.3f | %.3f | %.3f | %.3f |\n", set, random[0], picked[0], random[1], picked[1])
	}
	for i, n := range []int{30, 50} {
		mean, se := stats.MeanSE(meanGains[i][:])
		if fmt.Printf("At %d labels: %+.1f points (standard error over the seeds %.1f)\n", n, mean, se); mean <= 0 {
			b.Errorf("at %d labels, the picks do no better than random rows", n)
		}
	}
}

func cachedMiniLM(b *testing.B) llm.Embedder {
	embedder, info, err := ollama.OpenEmbedder(b.Context(), "all-minilm", llm.Server{Host: os.Getenv("OLLAMA_HOST")})
	if err != nil {
		b.Fatal(err)
	}
	cache, err := runlog.Open(b.Context(), cmp.Or(*labelCache, filepath.Join(b.TempDir(), "cache.db")))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { cache.Close() })
	return cache.CachedEmbedder(embedder, info.Digest)
}

func loadKnown(b *testing.B, embedder llm.Embedder, set, file string) (known []knownRow) {
	data, err := dataset.Load(filepath.Join(publicSets, set, file), dataset.Options{})
	if err != nil {
		b.Fatal(err)
	}
	for rows := range slices.Chunk(data.Rows(), 64) {
		var texts []string
		for _, row := range rows {
			texts = append(texts, words.Join(row.Input))
		}
		embeddings, err := embedder.Embed(b.Context(), texts)
		if err != nil {
			b.Fatal(err)
		}
		for i, row := range rows {
			seen := evidence.Row{Text: texts[i], Embedding: embeddings[i].Vector}
			known = append(known, knownRow{labelling.Row{Key: labelling.Key(row.Input), Input: row.Input}, seen, row.Want[dataset.Answer]})
		}
	}
	return known
}

// playLabeller returns the rows that are picked, in order.
func playLabeller(b *testing.B, known []knownRow, seed uint64) (order []knownRow) {
	var rows []labelling.Row
	var embeddings [][]float32
	byKey, answers := map[string]knownRow{}, labelling.Answers{}
	for _, row := range known {
		if _, isCopy := byKey[row.Key]; isCopy {
			continue
		}
		if byKey[row.Key], rows = row, append(rows, row.Row); !*labelByWord {
			embeddings = append(embeddings, row.seen.Embedding)
		}
	}
	pool := labelling.NewPool(rows, false, embeddings).Seeded(seed)
	for _, total := range labelRounds {
		picks, err := pool.Next(answers, labelling.Request{Count: total - len(order), RandomShare: *labelRandom})
		if err != nil {
			b.Fatal(err)
		}
		for _, pick := range picks {
			order, answers[pick.Key] = append(order, byKey[pick.Key]), labelling.Answer{Labels: []string{byKey[pick.Key].label}, Pick: pick.Pick}
		}
	}
	return order
}

// accuracyFrom fits the tuner's own source on some rows, and scores it on others.
func accuracyFrom(b *testing.B, train, scored []knownRow) (accuracy float64) {
	kind := evidence.Embedding
	if *labelByWord {
		kind = evidence.Words
	}
	var labels []string
	var classes [][]int
	var all []int
	for i, row := range train {
		if !slices.Contains(labels, row.label) {
			labels = append(labels, row.label)
		}
		classes, all = append(classes, []int{slices.Index(labels, row.label)}), append(all, i)
	}
	learn, err := fit.Regression(b.Context(), func(i int) evidence.Vector { return evidence.Kinds[kind].Vector(train[i].seen) }, classes, len(labels), false)
	if err != nil {
		b.Fatal(err)
	}
	weights, _ := learn(b.Context(), all)
	source, err := evidence.Open(kind, weights, labels)
	if err != nil {
		b.Fatal(err)
	}
	for _, row := range scored {
		if labels[floats.MaxIdx(source(row.seen).Logits)] == row.label {
			accuracy += 1 / float64(len(scored))
		}
	}
	return accuracy
}
