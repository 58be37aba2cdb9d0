package catalog_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/prompt"
)

// Store two versions, release each in turn, and take the second release back.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	cat, err := catalog.Open(ctx, filepath.Join(dir, "prompts.db"))
	if err != nil {
		log.Fatal(err)
	}
	defer cat.Close()

	for _, text := range []string{"Sum up the ticket.", "Sum up the ticket in rhyme."} {
		v, _, err := cat.Add(ctx, catalog.Version{Name: "summary", Model: "llama3.2", Prompt: prompt.Prompt{Text: text}})
		if err != nil {
			log.Fatal(err)
		}
		if _, err := cat.Tag(ctx, v.ID().Ref(), v.Model, "production"); err != nil {
			log.Fatal(err)
		}
	}
	if _, err := cat.Rollback(ctx, "summary", "llama3.2", "production"); err != nil {
		log.Fatal(err)
	}

	v, err := cat.Get(ctx, "summary@production", "llama3.2")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(v.ID().Ref(), v.Model, v.Prompt.Text)
	// Output: summary@1 llama3.2:latest Sum up the ticket.
}
