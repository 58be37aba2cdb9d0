package labelling

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/dataset"
)

var topics = [][]string{{"card", "wallet", "stolen", "blocked"}, {"refund", "charge", "invoice", "money"}, {"crash", "screen", "update", "login"}, {"parcel", "courier", "address", "late"}}

// topicRows returns rows about one topic each, mostly the first. One in ten is half about the next topic, and says "mixed".
func topicRows(n int) (rows []Row, truth map[string]string) {
	random := rand.New(rand.NewPCG(1, 2))
	truth = map[string]string{}
	for i := range n {
		topic, text := max(0, random.IntN(7)-3), ""
		for j := range 6 {
			if i%10 == 0 && j%2 == 0 {
				text += topics[(topic+1)%4][random.IntN(4)] + " "
			} else {
				text += topics[topic][random.IntN(4)] + " "
			}
		}
		input := map[string]string{"content": fmt.Sprint(text, "n", i)}
		rows = append(rows, Row{Key(input), i, input, nil})
		truth[Key(input)] = topics[topic][0]
	}
	return rows, truth
}

func play(t *testing.T, p *Pool, answers Answers, truth map[string]string, req Request) []Pick {
	t.Helper()
	picks, err := p.Next(answers, req)
	if err != nil {
		t.Fatal(err)
	}
	for _, pick := range picks {
		answers[pick.Key] = Answer{Labels: []string{truth[pick.Key]}, Pick: pick.Pick}
	}
	return picks
}

func TestFirstEveryTopicThenTheLeastSure(t *testing.T) {
	rows, truth := topicRows(300)
	p, answers := NewPool(rows, false, nil), Answers{}
	play(t, p, answers, truth, Request{Count: 8})
	if found := answers.LabelCounts(); len(found) != len(topics) {
		t.Errorf("8 typical rows show only %v", found)
	}
	play(t, p, answers, truth, Request{Count: 12})
	for _, pick := range play(t, p, answers, truth, Request{Count: 5}) {
		if pick.Pick != Unsure || pick.Line%10 != 0 || len(pick.Suggestion) != 1 || pick.Labels != nil {
			t.Errorf("%+v is not a row of two topics with a suggestion", pick)
		}
	}
}

func TestRandomPicksDoNotDependOnTheLabelsOrTheBatches(t *testing.T) {
	rows, truth := topicRows(200)
	random := func(rows []Row, truth map[string]string, count int) (keys []string) {
		p, answers := NewPool(rows, false, nil), Answers{}
		for len(answers) < 50 {
			for _, pick := range play(t, p, answers, truth, Request{Count: count, RandomShare: DefaultRandomShare}) {
				if pick.Pick == Random {
					keys = append(keys, pick.Key)
				}
			}
		}
		return keys
	}
	first, other := random(rows, truth, 25), map[string]string{}
	for _, row := range rows {
		other[row.Key] = fmt.Sprint(row.Line % 2)
	}
	slices.Reverse(rows)
	if second := random(rows, other, 2); len(first) != 10 || !slices.Equal(first, second) {
		t.Errorf("%q, and then %q", first, second)
	}
}

func TestEveryRowIsPickedOnceAndSkippedOnesLast(t *testing.T) {
	rows, truth := topicRows(40)
	p := NewPool(rows, false, nil)
	answers := Answers{rows[0].Key: {Pick: Typical}}
	picks := slices.Concat(play(t, p, answers, truth, Request{Count: 25, RandomShare: 0.5}), play(t, p, answers, truth, Request{Count: 25}))
	if labelled, _ := answers.Count(); len(picks) != 40 || labelled != 40 || picks[39].Key != rows[0].Key || picks[39].Pick != Typical {
		t.Errorf("%d picks labelled %d rows, the last %+v", len(picks), labelled, picks[len(picks)-1])
	}
}

func TestAVersionRanksAShortlistOnlyIfItCanBeUnsure(t *testing.T) {
	rows, _ := topicRows(100)
	for _, ranks := range []bool{true, false} {
		var lines []int
		picks, err := NewPool(rows, false, nil).Next(nil, Request{Count: 3, Suggest: func(rows []Row) (guesses []Guess, _ error) {
			for _, row := range rows {
				guess := Guess{Labels: []string{"said"}}
				if lines = append(lines, row.Line); ranks {
					guess.Margin = new(float64(row.Line))
				}
				guesses = append(guesses, guess)
			}
			return guesses, nil
		}})
		if err != nil || len(lines) != map[bool]int{true: 30, false: 3}[ranks] || picks[0].Suggestion[0] != "said" || ranks && picks[0].Line != slices.Min(lines) {
			t.Errorf("asked about lines %v, and picked %+v: %v", lines, picks, err)
		}
	}
}

func TestARowIsGuessedAsIfItsLabelWereUnknown(t *testing.T) {
	rows, truth := topicRows(60)
	p, answers := NewPool(rows, false, nil), Answers{}
	play(t, p, answers, truth, Request{Count: 30})
	labelled := p.labelled(answers)
	got, want := p.fit(answers, labelled).guess(labelled[0]), p.fit(answers, labelled[1:]).guess(labelled[0])
	if !slices.Equal(got.Labels, want.Labels) || math.Abs(*got.Margin-*want.Margin) > 1e-4 {
		t.Errorf("%v by %v, and without it %v by %v", got.Labels, *got.Margin, want.Labels, *want.Margin)
	}
}

func TestTheCurveIsAtChanceForLabelsThatMeanNothing(t *testing.T) {
	rows, truth := topicRows(300)
	noise, random := map[string]string{}, rand.New(rand.NewPCG(3, 4))
	for _, key := range slices.Sorted(maps.Keys(truth)) {
		noise[key] = fmt.Sprint(random.IntN(4))
	}
	p := NewPool(rows, false, nil)
	last := func(truth map[string]string) Estimate {
		answers := Answers{}
		play(t, p, answers, truth, Request{Count: 80, RandomShare: 0.5})
		curve := p.Curve(answers, nil, 4)
		return curve[len(curve)-1]
	}
	if real, chance := last(truth), last(noise); real.Labels != 80 || real.Rows != 40 || real.Score < 0.85 || chance.Score > 0.45 {
		t.Errorf("%+v, and on noise %+v", real, chance)
	}
}

func TestSeveralLabelsAreSuggestedTogether(t *testing.T) {
	rows, truth := topicRows(100)
	answers := Answers{}
	for _, row := range rows {
		answers[row.Key] = Answer{Labels: []string{truth[row.Key]}}
	}
	both := map[string]string{"content": "crash screen update parcel courier address"}
	got := NewPool(append(rows, Row{Key: Key(both), Input: both}), true, nil).Guess(answers, Key(both))
	if !slices.Equal(got, []string{"crash", "parcel"}) {
		t.Error(got)
	}
}

func TestALargeFileKeepsItsLabelledRowsInPlay(t *testing.T) {
	var b strings.Builder
	b.WriteString("text,label\n")
	for i := range mostUnlabelled + 500 {
		fmt.Fprintf(&b, "message number %d,\n", i)
	}
	f := open(t, b.String()+"the last one,late\n", dataset.Options{})
	if last := f.Rows[len(f.Rows)-1]; f.Total != mostUnlabelled+501 || len(f.Rows) != mostUnlabelled+1 || f.Answers[last.Key].Labels[0] != "late" {
		t.Errorf("%d of %d rows, the last %v", len(f.Rows), f.Total, last)
	}
}
