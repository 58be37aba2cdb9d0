package fit_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/evidence/features"
	"github.com/prompttune/prompttune/tuner/internal/fit"
	"gonum.org/v1/gonum/floats"
)

func TestFoldsSpreadStrataAndKeepGroups(t *testing.T) {
	got := fit.Folds([]string{"a", "b", "a", "b", "a", "b", "a"}, []int{0, 1, 2, 3, 4, 5, 0}, 3)
	if want := []int{0, 0, 1, 1, 2, 2, 0}; !slices.Equal(got, want) {
		t.Errorf("folds = %v, want %v", got, want)
	}
}

func samples(n, classes int) []fit.Sample {
	list := make([]fit.Sample, n)
	for i := range list {
		class := i % classes
		list[i] = fit.Sample{Class: class, Group: i, Tokens: []features.Feature{{Name: "hint", Value: float64(3 * class)}, {Name: "no", Value: 2}, {Name: "yes", Value: float64(i % 3)}}}
	}
	return list
}

func TestFewRowsGetOnlyABiasAndTheLabelsOwnToken(t *testing.T) {
	for rows, wantHint := range map[int]bool{12: false, 60: true} {
		c, _, _ := fit.Calibration(t.Context(), fit.Problem{Classes: []string{"No", "Yes"}, Samples: samples(rows, 2)})
		if hint := c.Classes[1].Tokens["hint"]; (hint > 0) != wantHint {
			t.Errorf("%d rows: the other token weighs %v", rows, hint)
		}
	}
}

func TestDegenerateProblemsGiveFiniteWeights(t *testing.T) {
	for _, list := range [][]fit.Sample{nil, samples(1, 1), samples(30, 1)} {
		c, _, _ := fit.Calibration(t.Context(), fit.Problem{Classes: []string{"no", "yes"}, Samples: list, Objective: func([]int) float64 { return 0 }})
		if _, err := json.Marshal(c); err != nil || len(c.Classes) != 2 {
			t.Errorf("%d samples: %+v, %v", len(list), c, err)
		}
	}
}

func TestAQuietTokenOutweighsNoisyOwnTokens(t *testing.T) {
	// The labels' own tokens are loud noise, and a quiet third token tells the classes apart.
	random := rand.New(rand.NewPCG(1, 2))
	list := make([]fit.Sample, 80)
	for i := range list {
		tokens := []features.Feature{{Name: "hint", Value: float64(2*(i%2)) + random.Float64()}, {Name: "no", Value: 9 * random.Float64()}, {Name: "yes", Value: 9 * random.Float64()}}
		list[i] = fit.Sample{Class: i % 2, Group: i, Tokens: tokens}
	}
	c, _, _ := fit.Calibration(t.Context(), fit.Problem{Classes: []string{"No", "Yes"}, Samples: list})
	for _, s := range list {
		logit := func(class int) float64 {
			return c.Classes[class].Bias + features.Dot(s.Tokens, c.Classes[class].Tokens)
		}
		if logit(s.Class) <= logit(1-s.Class) {
			t.Fatalf("%+v is misread by %+v", s, c)
		}
	}
}

func TestARareTellingFeatureIsKeptAmongManyCommonOnes(t *testing.T) {
	const rows, classes, noise = 240, 40, 9000
	vector := func(row int) (v evidence.Vector) {
		random := rand.New(rand.NewPCG(uint64(row), 1))
		for feature := range uint32(noise) {
			if random.IntN(25) == 0 {
				v.Features = append(v.Features, feature)
			}
		}
		v.Features = append(v.Features, uint32(noise+row%classes))
		v.Values = slices.Repeat([]float32{0.05}, len(v.Features))
		return v
	}
	want, train := make([][]int, rows), make([]int, rows)
	for i := range want {
		want[i], train[i] = []int{i % classes}, i
	}
	learn, err := fit.Regression(t.Context(), vector, want, classes, false)
	if err != nil {
		t.Fatal(err)
	}
	weights, _ := learn(t.Context(), train)
	source, err := evidence.Open(evidence.Embedding, weights, make([]string, classes))
	if err != nil {
		t.Fatal(err)
	}
	none := source(evidence.Row{}).Logits
	for class := range classes {
		only := make([]float32, noise+classes)
		only[noise+class] = 1
		if lead := floats.SubTo(make([]float64, classes), source(evidence.Row{Embedding: only}).Logits, none); floats.MaxIdx(lead) != class || lead[class] < 1 {
			t.Errorf("the feature of class %d gives it %.2f", class, lead[class])
		}
	}
}
