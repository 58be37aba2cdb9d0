package tuner_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/ollama"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

func ExampleTune() {
	ctx := context.Background()
	set, err := dataset.Load("tickets.csv", dataset.Options{})
	if err != nil {
		log.Fatal(err)
	}
	split, _, err := set.Split(dataset.SplitOptions{})
	if err != nil {
		log.Fatal(err)
	}
	model, err := ollama.New("smollm2:360m", llm.Server{})
	if err != nil {
		log.Fatal(err)
	}
	info, err := model.Info(ctx)
	if err != nil {
		log.Fatal(err)
	}
	result, err := tuner.Tune(ctx, tuner.Multiclass(set.Labels), model, prompt.Prompt{}, split, tuner.Settings{Model: info})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %.2f to %.2f, %s\n", result.Metric, result.Baseline.Score, result.Best.Score, result.Verdict)
}

// shouting is a task of one's own: the answer must be the input in capitals.
type shouting struct{}

func (shouting) Apply(ctx context.Context, r *tuner.Runner, p prompt.Prompt, rows []dataset.Row) ([]tuner.Outcome, error) {
	outcomes, err := r.Answer(ctx, p, rows)
	for i, o := range outcomes {
		if o.Answer.Text == strings.ToUpper(o.Row.Input["content"]) {
			outcomes[i].Score = 1
		} else {
			outcomes[i].Mistake = "not in capitals"
		}
	}
	return outcomes, err
}

func (shouting) Evaluate(outcomes []tuner.Outcome) tuner.Metrics {
	var sum float64
	for _, o := range outcomes {
		sum += o.Score
	}
	return tuner.Metrics{"score": sum / float64(len(outcomes))}
}

func (shouting) Mutate(*tuner.State) []tuner.Move { return []tuner.Move{tuner.Rewrite()} }

func ExampleTask() {
	// A scripted model stands in for a real one, such as llm/ollama gives.
	model := llm.Func(func(_ context.Context, req llm.Request) (llm.Reply, error) {
		switch first := req.Messages[0].Content; {
		case len(req.Messages) == 1: // the request for a rewrite
			return llm.Reply{Text: "<prompt>Repeat the text in capitals.</prompt>"}, nil
		case strings.Contains(first, "capitals"):
			return llm.Reply{Text: strings.ToUpper(req.Messages[1].Content)}, nil
		}
		return llm.Reply{Text: req.Messages[1].Content}, nil
	})
	var rows []dataset.Row
	for i := range 30 {
		rows = append(rows, dataset.Row{Input: prompt.Values{"content": fmt.Sprint("call ", i)}})
	}
	split := dataset.Split{Learn: rows[:10], Validation: rows[10:20], Test: rows[20:]}

	result, err := tuner.Tune(context.Background(), shouting{}, model, prompt.Prompt{Text: "Repeat the text."}, split, tuner.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Prompt.Text, result.Baseline.Score, result.Best.Score, result.Verdict)
	// Output: Repeat the text in capitals. 0 1 better
}
