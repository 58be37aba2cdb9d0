// Tune is the main job as a program: it tunes a prompt on a file of labelled
// texts, stores each improvement in prompts.db, and answers with the winner.
//
//	go run . tickets.csv smollm2:360m "I was charged twice"
//
// It needs an Ollama with that model, at $OLLAMA_HOST or the default address.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/ollama"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: tune DATA MODEL TEXT")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, path, modelName, text string) error {
	set, err := dataset.Load(path, dataset.Options{})
	if err != nil {
		return err
	}
	split, _, err := set.Split(dataset.SplitOptions{})
	if err != nil {
		return err
	}
	model, err := ollama.New(modelName, llm.Server{Host: os.Getenv("OLLAMA_HOST")})
	if err != nil {
		return err
	}
	info, err := model.Info(ctx)
	if err != nil {
		return err
	}
	cat, err := catalog.Open(ctx, "prompts.db")
	if err != nil {
		return err
	}
	defer cat.Close()

	var best catalog.Version
	store := func(step tuner.Step) (err error) {
		if step.Kept {
			best, _, err = cat.Add(ctx, catalog.Version{Name: "example", Model: modelName, Prompt: step.Prompt, Move: step.Move, Parent: best.ID()})
		}
		return err
	}
	settings := tuner.Settings{Model: info, MaxIterations: 2, OnStep: store}
	result, err := tuner.Tune(ctx, tuner.Multiclass(set.Labels), model, prompt.Prompt{}, split, settings)
	if err != nil {
		return err
	}
	fmt.Printf("%s: %s went from %.2f to %.2f (%s)\n", best.ID().Ref(), result.Metric, result.Baseline.Score, result.Best.Score, result.Verdict)

	answer, err := best.Prompt.Run(ctx, model, prompt.Values{prompt.Content: text})
	fmt.Println(answer.Label)
	return err
}
