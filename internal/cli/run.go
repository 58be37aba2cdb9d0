package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/answer"
	"github.com/prompttune/prompttune/internal/app/answer/bulk"
	"github.com/prompttune/prompttune/internal/cli/screen"
	"github.com/prompttune/prompttune/internal/cli/term"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/chatmessage"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/internal/text/textfile"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
	"github.com/spf13/cobra"
)

type runOptions struct {
	answer.FileRequest
	model, file, messages string
	inputs                []string
}

func newRunCmd(c *console) *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run REF [TEXT]",
		Short: "Answer a text, or label a whole file, with a stored prompt",
		Long: `Run answers TEXT, or standard input if there is none. With --data and --out it
answers every row of a file, and writes the file again with the answer, its
confidence and any problem. A version with stages adds the columns stage and
unsure. If that is interrupted, the same command goes on where it stopped.`,
		Example: `  prompttune run tickets "I was charged twice"
  prompttune run mail --input subject=Refund --input body="Where is it?"
  prompttune run assistant --messages chat.json
  prompttune run tickets@production --data new.csv --out labelled.csv`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: c.completeRef,
		RunE:              func(cmd *cobra.Command, args []string) error { return runRun(cmd.Context(), c, args[0], args[1:], o) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.model, "model", "", "`model` that the prompt is stored for, if it has several")
	flags.StringArrayVar(&o.inputs, "input", nil, "one of several inputs, as `name=value`; repeat it for each")
	flags.StringVar(&o.messages, "messages", "", "`file` with a conversation to answer, as chat messages in JSON, or - for standard input")
	flags.StringVar(&o.file, "data", "", "`file` of texts to answer, or - for standard input")
	flags.StringVar(&o.Out, "out", "", "`file` to write for --data: .csv, .tsv, .jsonl, .json or .xlsx")
	bindForce(cmd, &o.Force)
	bindLayout(cmd, &o.Options)
	bindVersionModels(cmd, &o.Models)
	completeFlags(cmd, c.completeModel, "model")
	return withTaskFile(c, cmd)
}

func runRun(ctx context.Context, c *console, ref string, text []string, o runOptions) error {
	switch {
	case (o.file == "") != (o.Out == ""):
		return usagef("--data and --out go together, as in: --data new.csv --out labelled.csv")
	case o.file != "" && len(text)+len(o.inputs) > 0:
		return usagef("give either a text or --data, not both")
	case o.messages != "" && (o.file != "" || len(text) > 0):
		return usagef("--messages holds the text to answer, so give no other, and no --data")
	}
	v, err := c.app().Version(ctx, ref, o.model)
	if err != nil {
		return err
	}
	if o.file != "" {
		o.Version, o.Data = v, c.source(o.file)
		return labelFile(ctx, c, o.FileRequest)
	}
	values, err := runValues(ctx, c, v.Prompt, text, o)
	if err != nil {
		return err
	}
	got, err := answer.One(ctx, c.app(), v, o.Models, values)
	switch {
	case err == nil:
		return c.report(answer.JSON(v, got), func(*screen.Printer) { printAnswer(c, v.Prompt, got) })
	case !errors.Is(err, prompt.ErrUnusable):
		return err
	case got.Text != "":
		err = fmt.Errorf("%w: %q", err, term.Line(got.Text, 200))
	}
	return errors.Join(err, c.present(answer.JSON(v, got), ""))
}

// runValues gathers a prompt's inputs. The messages, the text, or else standard input, is the one that --input leaves open.
func runValues(ctx context.Context, c *console, p prompt.Prompt, text []string, o runOptions) (prompt.Values, error) {
	names, values := p.InputNames(), prompt.Values{}
	for _, input := range o.inputs {
		name, v, ok := strings.Cut(input, "=")
		if _, repeated := values[name]; !ok || repeated || !slices.Contains(names, name) {
			return nil, usagef("--input takes name=value, once for each of the prompt's inputs (%s), not %q", strings.Join(names, ", "), term.Line(input, 40))
		}
		values[name] = v
	}
	open := slices.DeleteFunc(slices.Clone(names), func(name string) bool { _, ok := values[name]; return ok })
	switch {
	case o.messages != "":
		return readMessages(ctx, c, p, o.messages, values)
	case len(open) == 0 && len(text) > 0:
		return nil, usagef("--input gives every input, so leave out the text")
	case len(open) == 0:
		return values, nil
	case len(open) > 1:
		return nil, usagef("the prompt has several inputs: add --input %s=...", strings.Join(open, "=... --input "))
	case len(text) == 0 || text[0] == "-":
		typed, err := readRunText(ctx, c, open[0])
		if err != nil {
			return nil, err
		}
		text = []string{typed}
	}
	if values[open[0]] = text[0]; strings.TrimSpace(text[0]) == "" {
		return nil, usagef("there is no text for {%s}: give it after the prompt's name, with --input, or on standard input", open[0])
	}
	return values, nil
}

// readMessages returns the values with which a prompt answers the conversation in a file.
func readMessages(ctx context.Context, c *console, p prompt.Prompt, path string, values prompt.Values) (prompt.Values, error) {
	var text string
	if err := readTextFile(ctx, c, "--messages", path, &text); err != nil {
		return nil, err
	}
	messages, err := chatmessage.Parse([]byte(text))
	if err == nil {
		values, err = p.Conversation(messages, values)
	}
	if err != nil {
		return nil, usagef("--messages %s: %w", c.source(path).Name, err)
	}
	return values, nil
}

// readRunText reads standard input in any usual encoding, without its last line end.
func readRunText(ctx context.Context, c *console, name string) (string, error) {
	if term.IsTerminal(c.stdin) {
		c.remarkf("Type the %s, then Ctrl-D on a new line (Ctrl-Z and Enter on Windows).", name)
	}
	data, err := app.Interruptible(ctx, func() ([]byte, error) {
		return io.ReadAll(io.LimitReader(c.stdin, sheet.MaxCellSize+1))
	})
	if len(data) > sheet.MaxCellSize {
		return "", usagef("standard input is larger than the limit of %d MiB for one text: to answer each row of it, pass --data - --out FILE", sheet.MaxCellSize>>20)
	} else if err != nil {
		return "", err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return "", usagef("cannot take a text from standard input: %w", err)
	}
	return strings.TrimRight(text, "\r\n"), nil
}

// printAnswer writes the bare answer to stdout, for scripts, and how far to trust it to stderr.
func printAnswer(c *console, p prompt.Prompt, answer prompt.Answer) {
	text := answer.Text
	switch {
	case p.Shape() == prompt.ToolCalls:
		if text = value.JSON(answer.ToolCalls); len(answer.ToolCalls) == 0 && answer.Text != "" {
			defer c.remarkf("no call; the model wrote: %s", term.Safe(answer.Text))
		}
	case p.Shape() == prompt.OneLabel:
		text = answer.Label
	case p.Shape() == prompt.SeveralLabels:
		text = value.List(answer.Labels)
	case p.Shape() == prompt.FieldValues:
		var members []string
		for _, field := range p.Fields {
			members = append(members, value.JSON(field.Name)+": "+value.JSON(bulk.FieldValue(field, answer.Fields[field.Name])))
		}
		text = "{" + strings.Join(members, ", ") + "}"
	}
	fmt.Fprintln(c.stdout, term.Safe(cmp.Or(answer.Reply, text)))
	if answer.Reason != "" {
		c.remarkf("reason: %s", answer.Reason)
	}
	if answer.Confidence != nil {
		c.remarkf("confidence %.2f", *answer.Confidence)
	}
	if answer.Unsure {
		c.remarkf("unsure: this is only the best guess")
	}
	if answer.Truncated {
		c.warnf("the text is too long for the embedding model, which read only its start")
	}
}

func labelFile(ctx context.Context, c *console, req answer.FileRequest) error {
	r, err := answer.File(ctx, c.app(), req)
	kept := fmt.Sprintf("%d of %s are answered, and the same command goes on from there", r.Rows, say.Count(r.Total, "row"))
	switch {
	case err != nil && r.Total > 0 && ctx.Err() != nil:
		return exitf(exitInterrupted, "interrupted: %s", kept)
	case err != nil && r.Rows > 0:
		return fmt.Errorf("%w\nNothing is lost: %s", err, kept)
	case err != nil:
		return err
	case r.Problems > 0:
		c.warnf("%s got no answer; the problem column says why", say.Count(r.Problems, "row"))
	}
	if r.Unsure > 0 {
		c.remarkf("%s got only a best guess; the unsure column says which", say.Count(r.Unsure, "row"))
	}
	if r.Truncated > 0 {
		c.warnf("the embedding model read only the start of %s", say.Count(r.Truncated, "row"))
	}
	return c.report(r, func(p *screen.Printer) { p.Labelled(r) })
}
