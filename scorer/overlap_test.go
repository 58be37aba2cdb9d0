package scorer_test

import (
	"encoding/json"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/scorer"
)

func near(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

func readJSON(t *testing.T, path string, v any) {
	t.Helper()
	if err := json.Unmarshal(must(os.ReadFile(path)), v); err != nil {
		t.Fatal(err)
	}
}

func TestOverlapAgreesWithPython(t *testing.T) {
	var pairs []struct {
		scorer.Case
		Scores map[string]float64
	}
	hasFraction := regexp.MustCompile(`\d[.,]\d`) // those libraries do not compare numbers by value, and they take C++ for C
	readJSON(t, "testdata/overlap.json", &pairs)
	for name, s := range map[string]scorer.Scorer{"token_f1": scorer.TokenF1(), "rouge_l": scorer.RougeL(), "chrf": scorer.ChrF()} {
		checked := 0
		for _, pair := range pairs {
			want, ok := pair.Scores[name]
			if !ok || name == "token_f1" && strings.Contains(pair.Output, "+") || name == "rouge_l" && strings.Contains(pair.Output, "C++") || hasFraction.MatchString(pair.Output+" "+pair.Reference) {
				continue
			}
			checked++
			if got := must(s.Score(t.Context(), pair.Case)); !near(got.Score, want) {
				t.Errorf("%s of %q against %q = %v, want %v", name, pair.Output, pair.Reference, got.Score, want)
			}
		}
		if checked < 30 {
			t.Errorf("%s was checked on only %d pairs", name, checked)
		}
	}
}

func TestScorersWithoutAModel(t *testing.T) {
	checklist := scorer.Checklist(
		scorer.Quality{Name: "polite", Keywords: []string{"please", "thank you"}},
		scorer.Quality{Name: "price", Keywords: []string{"$", "价格"}},
		scorer.Quality{Name: "cat"},
	)
	question := scorer.Pattern(regexp.MustCompile(`\?$`))
	for _, tt := range []struct {
		name              string
		scorer            scorer.Scorer
		output, reference string
		score             float64
		feedback          string
	}{
		{"exact but for case and spacing", scorer.ExactMatch(), " ПРИВЕТ  мир\n", "привет мир", 1, ""},
		{"exact keeps punctuation", scorer.ExactMatch(), "C", "C++", 0, "Missing words: C++. Words that do not belong: C."},
		{"accents in two forms", scorer.ExactMatch(), "cafe\u0301", "caf\u00e9", 1, ""},
		{"f1 in Chinese", scorer.TokenF1(), "我要退款。", "我想退款", 0.75, "Missing words: 想. Words that do not belong: 要."},
		{"f1 in Russian", scorer.TokenF1(), "«Поезд» уходит", "поезд приходит", 0.5, "Missing words: приходит. Words that do not belong: уходит."},
		{"f1 in mixed scripts", scorer.TokenF1(), "用Go写", "用 go 写", 1, ""},
		{"rouge keeps vowel signs in their words", scorer.RougeL(), "ट्रेन जाती", "ट्रेन आती", 0.5, "Missing words: आती. Words that do not belong: जाती."},
		{"rouge minds the order", scorer.RougeL(), "退款", "款退", 0.5, "The words are right, but in the wrong order."},
		{"pattern", question, "Why?\n", "", 1, ""},
		{"pattern missed", question, "Because.", "", 0, `The answer must match the pattern \?$.`},
		{"words at the limit", scorer.MaxWords(3), "well-made - and cheap", "", 1, ""},
		{"words in Japanese", scorer.MaxWords(3), "明日は雨。", "", 0, "The answer has 4 words; shorten it to at most 3."},
		{"silence is not brevity", scorer.MaxWords(3), " ", "", 0, "The answer is empty."},
		{"characters are not bytes", scorer.MaxChars(4), "café", "", 1, ""},
		{"too many characters", scorer.MaxChars(3), "café", "", 0, "The answer has 4 characters; shorten it to at most 3."},
		{"json", scorer.ValidJSON(), ` {"a": [1]} `, "", 1, ""},
		{"json with more after it", scorer.ValidJSON(), "{} ok", "", 0, "The answer must be JSON alone, with no code fence or other text (invalid character 'o' after top-level value)."},
		{"checklist", checklist, "THANK\nyou: locate cats for US$5", "", 1, ""},
		{"checklist inside a word", checklist, "Locate 这个价格", "", 1.0 / 3, `Missing: polite (say "please" or "thank you"); cat.`},
		{"checklist on the prompt", scorer.OnPrompt(checklist), "cat", "", 2.0 / 3, "In the prompt itself: Missing: cat."},
		{"weights", scorer.Weighted(scorer.Part{Scorer: question, Weight: 3}, scorer.Part{Scorer: scorer.MaxWords(1)}), "Why not?", "", 0.75, "The answer has 2 words; shorten it to at most 1."},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got := must(tt.scorer.Score(t.Context(), scorer.Case{Prompt: "Give it in $, please.", Output: tt.output, Reference: tt.reference}))
			if !near(got.Score, tt.score) || got.Feedback != tt.feedback || got.Unscored {
				t.Errorf("got %+v, want %v and %q", got, tt.score, tt.feedback)
			}
		})
	}
}

func TestNoReferenceIsUnscored(t *testing.T) {
	mixed := scorer.Weighted(scorer.Part{Scorer: scorer.MaxWords(5)}, scorer.Part{Scorer: scorer.TokenF1()})
	for i, s := range []scorer.Scorer{scorer.ExactMatch(), scorer.TokenF1(), scorer.RougeL(), scorer.ChrF(), mixed} {
		if got := must(s.Score(t.Context(), scorer.Case{Output: "hello"})); !got.Unscored {
			t.Errorf("scorer %d gave %+v", i, got)
		}
	}
}

func TestWeightedRefusesBadWeights(t *testing.T) {
	for _, weight := range []float64{-1, math.NaN(), math.Inf(1)} {
		if _, err := scorer.Weighted(scorer.Part{Scorer: scorer.ValidJSON(), Weight: weight}).Score(t.Context(), scorer.Case{}); err == nil {
			t.Errorf("the weight %v was taken", weight)
		}
	}
}

func FuzzOverlap(f *testing.F) {
	f.Add("The café, 明日", "a cafe\u0301 \xff")
	f.Fuzz(func(t *testing.T, output, reference string) {
		for i, s := range []scorer.Scorer{scorer.TokenF1(), scorer.RougeL(), scorer.ChrF(), scorer.Checklist(scorer.Quality{Name: reference})} {
			if got := must(s.Score(t.Context(), scorer.Case{Output: output, Reference: reference})); !(got.Score >= 0 && got.Score <= 1) {
				t.Errorf("scorer %d gave %v", i, got.Score)
			}
		}
	})
}
