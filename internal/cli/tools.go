package cli

import (
	"context"
	"strings"

	"github.com/prompttune/prompttune/internal/text/textfile"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/llm"
	"github.com/spf13/cobra"
)

// A toolsFile is the flag --tools, and once it is read, the file's bytes.
type toolsFile struct {
	path string
	data []byte
}

func (f *toolsFile) bind(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.path, "tools", "", "`file` of the tools that the model may call, in JSON as OpenAI, Ollama or MCP list them")
}

// read returns nil if the flag was not given.
func (f *toolsFile) read(ctx context.Context, c *console) (tools []llm.Tool, err error) {
	const limit = 4 << 20
	if f.path == "" {
		return nil, nil
	}
	if f.data, err = readFileOrStdin(ctx, c, f.path, limit); err != nil {
		return nil, err
	}
	text, err := textfile.Decode(f.data)
	if err == nil {
		tools, err = toolspec.Read(text)
	}
	if err != nil {
		return nil, usagef("--tools %s: %w", c.source(f.path).Name, err)
	}
	if unsent := toolspec.Unsent(text); unsent != nil {
		c.warnf("the tools of %s are sent without its %s, so your own app may get other calls", c.source(f.path).Name, strings.Join(unsent, ", "))
	}
	return tools, nil
}
