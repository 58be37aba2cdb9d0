package mcpserver

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/server/service"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// prompts keeps a server's MCP prompts equal to a catalog that other processes change.
type prompts struct {
	svc    *service.Service
	server *mcp.Server

	mu      sync.Mutex
	current map[string]catalog.ID // by the MCP prompt's name
}

func (p *prompts) keepCurrent(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if strings.HasPrefix(method, "prompts/") {
			if err := p.refresh(ctx); err != nil {
				return nil, err
			}
		}
		return next(ctx, method, req)
	}
}

// refresh touches only the prompts that changed, since the client is told of each change.
func (p *prompts) refresh(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	entries, err := p.svc.List(ctx, "")
	if err != nil {
		return err
	}
	wanted, err := p.names(ctx, entries)
	if err != nil {
		return err
	}
	for name, id := range wanted {
		if p.current[name] == id {
			continue
		}
		v, err := p.svc.Get(ctx, id.Ref(), id.Model)
		if err != nil {
			return err
		}
		p.server.AddPrompt(listing(name, v), p.handler(id))
	}
	for name := range p.current {
		if _, ok := wanted[name]; !ok {
			p.server.RemovePrompts(name)
		}
	}
	p.current = wanted
	return nil
}

// names has NAME for the newest version and NAME@TAG for each tag, followed by
// :MODEL where the name has several models. NAME@TAG alone follows the tag's latest move.
func (p *prompts) names(ctx context.Context, entries []catalog.Entry) (map[string]catalog.ID, error) {
	models, names := map[string]int{}, map[string]catalog.ID{}
	for _, e := range entries {
		models[e.Name]++
	}
	for _, e := range entries {
		suffix := ""
		if models[e.Name] > 1 {
			suffix = ":" + e.Model
		}
		names[e.Name+suffix] = e.Newest.ID
		for tag, number := range e.Tags {
			names[e.Name+"@"+tag+suffix] = catalog.ID{Name: e.Name, Model: e.Model, Number: number}
			if _, listed := names[e.Name+"@"+tag]; !listed {
				targets, err := p.svc.TagTargets(ctx, e.Name, tag)
				if err != nil {
					return nil, err
				}
				names[e.Name+"@"+tag] = targets.Default
			}
		}
	}
	return names, nil
}

func listing(name string, v catalog.Version) *mcp.Prompt {
	listed := &mcp.Prompt{Name: name, Description: description(v)}
	for _, input := range v.Prompt.InputNames() {
		listed.Arguments = append(listed.Arguments, &mcp.PromptArgument{Name: input, Required: true})
	}
	return listed
}

func description(v catalog.Version) string {
	text := fmt.Sprintf("%s for %s.", v.ID().Ref(), v.Model)
	single, lost := v.Prompt.Portable(prompt.AsConversation)
	if _, _, calibrated := single.FittedOn(); calibrated {
		lost = append(lost, "the calibration")
	}
	if single.Enforce {
		lost = append(lost, "the schema")
	}
	if len(lost) > 0 {
		text += fmt.Sprintf(" Messages cannot carry %s. The tool run_prompt runs all of it.", strings.Join(lost, "; "))
	}
	return text
}

func (p *prompts) handler(id catalog.ID) mcp.PromptHandler {
	return func(ctx context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		v, err := p.svc.Load(ctx, id.Ref(), id.Model)
		if err != nil {
			return nil, err
		}
		single, _ := v.Prompt.Portable(prompt.AsConversation) // an MCP prompt is one conversation, whose reply is the answer
		requests, err := single.Render(req.Params.Arguments)
		if err != nil {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
		}
		result := &mcp.GetPromptResult{Description: description(v.Version)}
		for _, m := range requests[0].Messages {
			if m.Role == llm.RoleSystem { // a role that MCP prompts lack
				m.Role = llm.RoleUser
			}
			result.Messages = append(result.Messages, &mcp.PromptMessage{Role: mcp.Role(m.Role), Content: &mcp.TextContent{Text: m.Content}})
		}
		return result, nil
	}
}
