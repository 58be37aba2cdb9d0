package scorer_test

import (
	"testing"

	"github.com/prompttune/prompttune/scorer"
)

func TestEveryScorerComparesNumbersByValue(t *testing.T) {
	for name, s := range map[string]scorer.Scorer{"exact": scorer.ExactMatch(), "f1": scorer.TokenF1(), "rouge": scorer.RougeL(), "chrf": scorer.ChrF()} {
		score := func(pair [2]string) float64 {
			return must(s.Score(t.Context(), scorer.Case{Output: pair[0], Reference: pair[1]})).Score
		}
		for _, same := range [][2]string{
			{"3.50", "3.5"}, {"−22.5", "-22.5"}, {"1,234.50", "1234.5"}, {"1.234,5", "1234.5"}, {"1 000", "1,000"}, {"+3.", "3"}, {".5", "0.5"},
			{"**4**", "4.0"}, {"٣", "3"}, {"1e3", "1000"}, {"3,5", "3.5"}, {"It costs $1,200.50 now", "It costs $1200.5 now"}, {"3.50kg", "3.5kg"},
		} {
			if got := score(same); got != 1 {
				t.Errorf("%s of %q = %v, want 1", name, same, got)
			}
		}
		for _, wrong := range [][2]string{
			{"225", "-22.5"}, {"-3", "3"}, {"05", "-0.5"}, {"-05", "0.5"}, {"22.5", "-22.5"}, {"1,234", "1.234"}, {"7", "007"}, {"1/2", "12"},
			{"It is 22.5", "-22.5"}, {"12345678901234567891", "12345678901234567890"},
		} {
			if got := score(wrong); got == 1 || got != 0 && wrong[1] != "007" {
				t.Errorf("%s of %q = %v, want 0", name, wrong, got)
			}
		}
		for _, near := range [][2]string{{"225 degrees", "-22.5 degrees"}, {"$5", "-$5"}, {"35kg", "3.5kg"}, {"at 330", "at 3:30"}, {"温度是5度", "温度是-5度"}} {
			if got := score(near); got == 1 {
				t.Errorf("%s of %q = 1", name, near)
			}
		}
	}
}

func FuzzNumbersInText(f *testing.F) {
	f.Add("a.5 -$1,200.50 10-12 mp3 ..5 x-.5")
	f.Fuzz(func(t *testing.T, text string) {
		if got := must(scorer.TokenF1().Score(t.Context(), scorer.Case{Output: text, Reference: text})); got.Score != 1 && !got.Unscored {
			t.Errorf("%q against itself gave %+v", text, got)
		}
	})
}

func TestOrderAndSignsWithinAnAnswerCount(t *testing.T) {
	for name, s := range map[string]scorer.Scorer{"exact": scorer.ExactMatch(), "f1": scorer.TokenF1(), "rouge": scorer.RougeL()} {
		score := func(a, b string) float64 {
			return must(s.Score(t.Context(), scorer.Case{Output: a, Reference: b})).Score
		}
		for a, b := range map[string]string{
			"2025-03-04": "2025-04-03", "3/4/2025": "4/3/2025", "1/2": "2/1", "10:30": "30:10", "2025年3月4日": "2025年4月3日", "5": "5%", "(500)": "500", "($500)": "$500",
			"A+": "A-", "B-": "B", "x > 5": "x < 5", "x ≥ 5": "x ≤ 5", "x != 5": "x = 5", "C++": "C#", "$5": "€5",
		} {
			if got := max(score(a, b), score(b, a)); got >= 0.7 {
				t.Errorf("%s of %q and %q = %v, which passes", name, a, b, got)
			}
		}
		for a, b := range map[string]string{"10–12": "10-12", "3.50-4.00": "3.5-4", "5.0%": "5%", "3.50 kg": "3.5 kg", "python 3.10": "Python 3.10"} {
			if got := score(a, b); got != 1 {
				t.Errorf("%s of %q and %q = %v, want 1", name, a, b, got)
			}
		}
	}
	if got := must(scorer.ExactMatch().Score(t.Context(), scorer.Case{Output: "Python 3.1", Reference: "Python 3.10"})); got.Score != 0 {
		t.Errorf("got %+v", got)
	}
}
