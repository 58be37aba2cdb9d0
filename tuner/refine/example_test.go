package refine_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/scorer"
	"github.com/prompttune/prompttune/tuner/refine"
)

func Example() {
	// In a program, the model comes from llm/ollama or llm/openai.
	model := says(calls("price", `{"item": "flask"}`), "A fine flask of brushed steel, yours for $19.", "Steel flask, $19.")

	price := refine.Tool{
		Tool: llm.Tool{
			Name:        "price",
			Description: "Look up an item's price.",
			Parameters:  json.RawMessage(`{"type": "object", "properties": {"item": {"type": "string"}}}`),
		},
		Call: func(context.Context, json.RawMessage) (string, error) { return "$19", nil },
	}
	result, err := refine.Run(context.Background(), model, "Write a shelf label for our flask.", refine.Settings{
		Critic: refine.ScorerCritic{Scorer: scorer.MaxWords(5), Threshold: 1},
		Tools:  []refine.Tool{price},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Draft, result.StopReason, result.Iterations)
	// Output: Steel flask, $19. accepted 2
}
