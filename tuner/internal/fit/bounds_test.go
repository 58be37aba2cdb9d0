package fit_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/tuner/internal/fit"
)

func TestEveryFitEndsAtTheFirstRoundAfterItsContext(t *testing.T) {
	texts, values, all := []string{"to Rome now", "to Oslo now"}, []string{"Rome", "Oslo"}, []int{0, 1}
	lists := []map[string]string{{"town": `["Rome"]`}, {"town": `["Oslo"]`}}
	vector := func(row int) evidence.Vector {
		return evidence.Kinds[evidence.Words].Vector(evidence.Row{Text: texts[row]})
	}
	cases := []fit.Case{{Opinions: []evidence.Opinion{evidence.Said("Rome", values)}, Right: []int{0}}}
	learn := func(newLearner func(context.Context) (fit.Learner, error)) func(context.Context) error {
		return func(ctx context.Context) error {
			learner, err := newLearner(ctx)
			if err == nil {
				_, err = learner(ctx, all)
			}
			return err
		}
	}
	for name, run := range map[string]func(context.Context) error{
		"tagger": learn(func(ctx context.Context) (fit.Learner, error) { return fit.Tagger(ctx, texts, values) }),
		"items":  learn(func(ctx context.Context) (fit.Learner, error) { return fit.ItemTagger(ctx, texts, lists, "town") }),
		"regression": learn(func(ctx context.Context) (fit.Learner, error) {
			return fit.Regression(ctx, vector, [][]int{{0}, {1}}, 2, false)
		}),
		"calibration": func(ctx context.Context) error {
			_, _, err := fit.Calibration(ctx, fit.Problem{Classes: values, Samples: samples(8, 2)})
			return err
		},
		"stack": func(ctx context.Context) error {
			_, err := fit.Stack(ctx, cases, func([]int) float64 { return 0 })
			return err
		},
		"stack of several": func(ctx context.Context) error {
			_, err := fit.StackEach(ctx, cases, 2, func([][]bool) float64 { return 0 })
			return err
		},
		"familiar": func(ctx context.Context) error { _, err := fit.Familiar(ctx, clustered(8, 4)); return err },
	} {
		for stopAt, reached := 1, true; reached; stopAt += 1 + stopAt/8 {
			ctx, stop := context.WithCancel(t.Context())
			rounds := 0
			err := run(fit.WithProgress(ctx, func(int, int) {
				if rounds++; rounds == stopAt {
					stop()
				}
			}))
			stop()
			if reached = rounds >= stopAt; rounds == 0 || reached != errors.Is(err, context.Canceled) || rounds > stopAt+1 {
				t.Fatalf("%s, stopped in round %d, took %d rounds: %v", name, stopAt, rounds, err)
			}
		}
	}
}

// clustered returns rows of two classes, whose vectors tell them apart.
func clustered(rows, size int) []fit.Known {
	known := make([]fit.Known, rows)
	for i := range known {
		known[i] = fit.Known{Vector: make([]float32, size), Classes: []int{i % 2}, Group: i}
		known[i].Vector[i%2] = 1
	}
	return known
}

func TestTheRowsThatAVersionRemembersAreBounded(t *testing.T) {
	packed, err := fit.Familiar(t.Context(), clustered(5000, 4))
	if err != nil || len(packed) < 1500*4 || len(packed) > 1500*8+100 {
		t.Errorf("%d bytes, %v", len(packed), err)
	}
}

func TestATaggerFindsValuesInLongRowsFromASampleOfTheirWords(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var texts []string
	var values []map[string]string
	var train []int
	for i := range 41 {
		words, name := make([]string, 700), fmt.Sprintf("N%x", random.Uint32())
		for j := range words {
			words[j] = fmt.Sprintf("%c%x", "Nabcdefg"[random.IntN(8)], random.IntN(200))
		}
		words[random.IntN(len(words))] = "signed by " + name
		texts, values, train = append(texts, strings.Join(words, " ")), append(values, map[string]string{"name": name}), append(train, i)
	}
	learn, err := fit.ItemTagger(t.Context(), texts, values, "name")
	if err != nil {
		t.Fatal(err)
	}
	weights, _ := learn(t.Context(), train[1:])
	source, err := evidence.Open(evidence.ItemTagger, weights, nil)
	if err != nil {
		t.Fatal(err)
	}
	d := evidence.DecideEach([]evidence.Opinion{source(evidence.Row{Text: texts[0]})}, map[string]float64{evidence.ItemTagger: 1}, nil, nil)
	if !slices.Equal(d.Answers(), []string{values[0]["name"]}) {
		t.Errorf("found %q, want %s", d.Answers(), values[0]["name"])
	}
}
