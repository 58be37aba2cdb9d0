// App sorts a support ticket with a prompt that is built into the program.
//
//	go run . "I was charged twice"
//
// It needs an Ollama with smollm2:360m, at $OLLAMA_HOST or the default address.
package main

import (
	"context"
	"embed"
	"fmt"
	"log"
	"os"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/ollama"
	"github.com/prompttune/prompttune/prompt"
)

//go:embed prompts.db
var embedded embed.FS

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: app TICKET")
	}
	label, err := sortTicket(context.Background(), os.Getenv("OLLAMA_HOST"), os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(label)
}

func sortTicket(ctx context.Context, host, ticket string) (string, error) {
	cat, err := catalog.OpenFS(ctx, embedded, "prompts.db")
	if err != nil {
		return "", err
	}
	defer cat.Close()
	v, err := cat.Get(ctx, "tickets@production", "smollm2:360m")
	if err != nil {
		return "", err
	}
	model, err := ollama.New(v.Model, llm.Server{Host: host})
	if err != nil {
		return "", err
	}
	answer, err := v.Prompt.Run(ctx, model, prompt.Values{"content": ticket})
	return answer.Label, err
}
