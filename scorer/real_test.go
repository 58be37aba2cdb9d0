package scorer_test

import (
	"context"
	"encoding/csv"
	"flag"
	"os"
	"testing"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/ollama"
	"github.com/prompttune/prompttune/scorer"
)

var (
	judgeModel    = flag.String("judge-model", "", "Ollama model for TestRealJudge, which is skipped without one")
	judgeMode     = flag.String("judge-mode", "", "weighted or text")
	judgeRows     = flag.Int("judge-rows", 10, "rows to test on")
	judgeCriteria = flag.String("judge-criteria", "The answer asks the same question as the reference, fluently, with no slips or corrections left in.", "criteria to judge by")
)

// TestRealJudge measures how often a real model passes a judge's test, on the
// last rows of Disfl-QA. It fails only if the model gives no ratings.
func TestRealJudge(t *testing.T) {
	if *judgeModel == "" {
		t.Skip("needs a running Ollama and -judge-model")
	}
	data, err := os.Open("../../shared/data/disfl-qa/train.csv")
	if err != nil {
		t.Skipf("needs the benchmark data beside the repository: %v", err)
	}
	defer data.Close()
	var cases []scorer.Case
	records := must(csv.NewReader(data).ReadAll())[1:]
	for _, record := range records[max(0, len(records)-*judgeRows):] {
		cases = append(cases, scorer.Case{Input: record[0], Reference: record[1]})
	}
	model := must(ollama.New(*judgeModel, llm.Server{Host: os.Getenv("OLLAMA_HOST")}))
	judge := must(scorer.NewJudge(model, scorer.JudgeOptions{Criteria: *judgeCriteria, Mode: scorer.Mode(*judgeMode)}))
	rated := 0
	logged := scorer.Func(func(ctx context.Context, c scorer.Case) (scorer.Result, error) {
		result, err := judge.Score(ctx, c)
		if err == nil && !result.Unscored {
			rated++
		}
		t.Logf("%.3f %q", result.Score, c.Output)
		return result, err
	})
	for _, trial := range must(scorer.Pretest(t.Context(), logged, cases)) {
		t.Logf("%s, %s mode: the reference beat %s on %d of %d rows, by %+.2f", *judgeModel, judge.Mode(), trial.Rival, trial.Wins, trial.Rows, trial.Margin)
	}
	if rated == 0 {
		t.Error("the model gave no usable rating")
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
