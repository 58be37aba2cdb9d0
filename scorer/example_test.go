package scorer_test

import (
	"context"
	"fmt"
	"log"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/scorer"
)

func Example() {
	s := scorer.Weighted(
		scorer.Part{Scorer: scorer.TokenF1(), Weight: 3},
		scorer.Part{Scorer: scorer.MaxWords(10)},
	)
	result, err := s.Score(context.Background(), scorer.Case{
		Output:    "Who, no, when was it built?",
		Reference: "When was it built?",
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f %s\n", result.Score, result.Feedback)
	// Output: 0.85 Words that do not belong: who, no.
}

func ExampleNewJudge() {
	// In a program, the model comes from llm/ollama or llm/openai.
	model := llm.Func(func(context.Context, llm.Request) (llm.Reply, error) { return llm.Reply{Text: "8"}, nil })
	judge, err := scorer.NewJudge(model, scorer.JudgeOptions{Criteria: "The reply is polite and offers a next step."})
	if err != nil {
		log.Fatal(err)
	}
	result, err := judge.Score(context.Background(), scorer.Case{Input: "My parcel is late.", Output: "Sorry! Send us the order number."})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Score, judge.Mode())
	// Output: 0.8 text
}
