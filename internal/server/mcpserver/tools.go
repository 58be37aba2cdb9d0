package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/versions"
	"github.com/prompttune/prompttune/internal/server/service"
	"github.com/prompttune/prompttune/internal/text/chatmessage"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

type tools struct {
	svc     *service.Service
	offered *prompts
}

func (t tools) addTo(server *mcp.Server) {
	reads := &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}
	addTool(server, "list_prompts", "List the catalog's prompts: each name and model, with its newest and best versions and its tags.", reads, t.list)
	addTool(server, "get_prompt", "Get one version of a prompt: its text, inputs, labels or fields, examples and scores.", reads, t.get)
	addTool(server, "run_prompt", "Answer one input with a version of a prompt, on its own model. Gives text, and a label or several labels with a confidence, fields, or tool_calls, which it does not run.", reads, t.run)
	if !t.svc.ReadOnly {
		adds := &mcp.ToolAnnotations{DestructiveHint: new(false), IdempotentHint: true, OpenWorldHint: new(false)}
		addTool(server, "store_prompt_version", "Store a text as the newest version of a prompt. No earlier version changes, and no tag moves.", adds, t.store)
	}
}

// addTool adds a tool whose errors go back to the model that called it, which may then correct the call.
func addTool[In any](server *mcp.Server, name, description string, hints *mcp.ToolAnnotations, call func(context.Context, In) (any, error)) {
	tool := &mcp.Tool{Name: name, Description: description, Annotations: hints}
	mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		out, err := call(ctx, in)
		if errors.Is(err, catalog.ErrAmbiguous) {
			err = fmt.Errorf(`%w with "model"`, err)
		}
		return nil, out, err
	})
}

type listArguments struct {
	Search string `json:"search,omitempty" jsonschema:"text to find in names, texts and messages"`
}

func (t tools) list(ctx context.Context, in listArguments) (any, error) {
	entries, err := t.svc.List(ctx, in.Search)
	return map[string]any{"prompts": entries}, err
}

type versionArguments struct {
	Ref   string `json:"ref" jsonschema:"NAME for the newest version, NAME@NUMBER or NAME@TAG"`
	Model string `json:"model,omitempty" jsonschema:"needed only if the name has versions for several models"`
}

type getArguments struct {
	versionArguments
	Full bool `json:"full,omitempty" jsonschema:"also give the fitted weights and the examples for retrieval, which can be very large"`
}

// get leaves out, unless asked, the parts that would fill the context of the model that reads them.
func (t tools) get(ctx context.Context, in getArguments) (any, error) {
	v, err := t.svc.Get(ctx, in.Ref, in.Model)
	brief, lost := v.Prompt.Portable(prompt.AsSummary)
	if err != nil || in.Full || len(lost) == 0 {
		return v, err
	}
	var object map[string]any
	if err := json.Unmarshal([]byte(value.JSON(v)), &object); err != nil {
		return nil, err
	}
	object["prompt"], object["left_out"] = brief, `the prompt's stages, calibration and retrieval, which "full": true gives`
	return object, nil
}

type runArguments struct {
	versionArguments
	Input    prompt.Values    `json:"input,omitempty" jsonschema:"a text for each of the prompt's inputs; most prompts have one, named content"`
	Messages []map[string]any `json:"messages,omitempty" jsonschema:"a conversation, each message with a role and content, in place of the one input that is not given"`
}

func (t tools) run(ctx context.Context, in runArguments) (any, error) {
	v, err := t.svc.Load(ctx, in.Ref, in.Model)
	if err == nil && in.Messages != nil {
		var messages []llm.Message
		if messages, err = chatmessage.Parse([]byte(value.JSON(in.Messages))); err == nil {
			in.Input, err = v.Prompt.Conversation(messages, in.Input)
		}
	}
	if err != nil {
		return nil, err
	}
	answer, err := t.svc.Run(ctx, v, in.Input)
	if errors.Is(err, prompt.ErrUnusable) {
		err = fmt.Errorf("%w; the reply was %q", err, answer.Text)
	}
	return v.JSON(answer), err
}

type storeArguments struct {
	Name    string   `json:"name" jsonschema:"the prompt's name, new or not"`
	Text    string   `json:"text" jsonschema:"the prompt, or chat messages in JSON; placeholders such as {content} name its inputs, and a text with none is the system message"`
	Model   string   `json:"model,omitempty" jsonschema:"the model that the prompt is for; needed unless the name has exactly one"`
	Message string   `json:"message,omitempty" jsonschema:"what changed, and why"`
	From    string   `json:"from,omitempty" jsonschema:"a ref whose labels, fields, examples and options are kept; without it the version is the text alone"`
	Inputs  []string `json:"inputs,omitempty" jsonschema:"the names of the inputs, each a {placeholder}; by default those that the text has"`
}

func (t tools) store(ctx context.Context, in storeArguments) (any, error) {
	edit := versions.Edit{Name: in.Name, Model: in.Model, Text: in.Text, Message: in.Message, From: in.From, Inputs: in.Inputs, Spelling: "%q"}
	v, warnings, err := edit.Version(ctx, t.svc.Get)
	if err != nil {
		return nil, err
	}
	stored, added, err := t.svc.Add(ctx, v)
	if err != nil {
		return nil, err
	}
	_ = t.offered.refresh(ctx) // the version is stored; the next list tries again
	return struct {
		catalog.ID
		Added    bool     `json:"added"`
		Warnings []string `json:"warnings,omitempty"`
	}{stored.ID(), added, warnings}, nil
}
