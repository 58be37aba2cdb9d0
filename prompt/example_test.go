package prompt_test

import (
	"fmt"
	"log"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// Render and Parse are the two halves of Run, for those who send the requests themselves.
func Example() {
	p := prompt.Prompt{Text: "Sort this ticket: {content}", Labels: []prompt.Label{{Name: "billing"}, {Name: "bug"}}, Enforce: true}
	values := prompt.Values{"content": "I was charged twice"}
	requests, err := p.Render(values)
	if err != nil {
		log.Fatal(err)
	}
	for _, message := range requests[0].Messages {
		fmt.Printf("%s: %s\n", message.Role, message.Content)
	}
	fmt.Println(p.Parse(values, []llm.Reply{{Text: "That is **Billing**."}}).Label)
	// Output:
	// system: Answer with one of these labels: billing, bug
	// user: Sort this ticket: I was charged twice
	// billing
}
