package llm_test

import (
	"context"
	"fmt"
	"log"

	"github.com/prompttune/prompttune/llm"
)

// Any function can stand in for a model.
func ExampleFunc() {
	var model llm.Model = llm.Func(func(_ context.Context, req llm.Request) (llm.Reply, error) {
		return llm.Reply{Text: "You said: " + req.Messages[0].Content}, nil
	})
	reply, err := model.Generate(context.Background(), llm.Request{Messages: []llm.Message{{Role: llm.RoleUser, Content: "hello"}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Text)
	// Output: You said: hello
}
