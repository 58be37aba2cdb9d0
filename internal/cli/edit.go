package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/mattn/go-shellwords"
	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/app/versions/source"
	"github.com/prompttune/prompttune/internal/text/textfile"
	"github.com/prompttune/prompttune/tuner"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

type editOptions struct {
	tune.Edit
	model, file, tag, metric, judgeFile string
	read                                dataset.Options
	scoring                             spec.Scoring
	resumeOptions
}

func newEditCmd(c *console) *cobra.Command {
	var o editOptions
	cmd := &cobra.Command{
		Use:   "edit REF [DATA]",
		Short: "Change a version's text by hand, and see whether that made it better",
		Long: `Edit stores your new text as a child of REF. Whatever REF has learned from rows, such as a
calibration, is learned again for the new text, on the same rows. The two are then compared
on rows that neither has used: the test rows of the run that made REF, or those of DATA.

The text comes from --prompt or --prompt-file, or else opens in $EDITOR. Servers and scorers
stay as they were in that run unless a flag changes them.`,
		Example:           "  prompttune edit tickets\n  prompttune edit tickets@3 new.csv --prompt-file prompt.txt --message \"refunds are billing\"",
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: c.completeRef,
		RunE:              func(cmd *cobra.Command, args []string) error { return runEdit(cmd, c, o, append(args, "")) },
	}
	inGroup(cmd, groupJob, func(flags *pflag.FlagSet) {
		flags.StringVar(&o.Text, "prompt", "", "the new `text`")
		flags.StringVar(&o.file, "prompt-file", "", "`file` with the new text or messages, or - for standard input")
		flags.StringVarP(&o.Message, "message", "m", "", "`text` that says what changed")
		flags.StringVar(&o.tag, "tag", "", "`tag` to move to the new version, if it is better, and no worse than the version that has the tag")
		flags.StringVar(&o.metric, "metric", "", "`metric` to compare by (default: the one that it was tuned for)")
		flags.StringArrayVar(&o.Allow, "allow", nil, "`command` that may be run as a scorer, if the run is not your own; repeatable")
		bindCatalogModel(cmd, c, &o.model)
	})
	bindData(cmd, &o.read)
	bindServer(cmd, &o.server)
	for _, role := range spec.Roles {
		if role.Stored {
			bindRoleServer(cmd, role, &o.Servers)
		}
	}
	bindScoring(cmd, &o.scoring, &o.Servers, &o.judgeFile)
	cmd.MarkFlagsMutuallyExclusive("prompt", "prompt-file")
	shortHelp(cmd, "prompt", "prompt-file", "message", "tag", "model", "metric", "host", "api")
	return withTaskFile(c, cmd)
}

func runEdit(cmd *cobra.Command, c *console, o editOptions, args []string) (err error) {
	ctx := cmd.Context()
	origin, err := tune.FindOrigin(ctx, c.app(), args[0], o.model)
	if err == nil {
		err = cmp.Or(readOwnPrompt(ctx, c, "--prompt-file", o.file, &o.Files), readPromptFile(ctx, c, "--judge-prompt-file", o.judgeFile, &o.scoring.JudgeTemplate))
	}
	if err != nil {
		return err
	}
	req, otherScorers := o.request(cmd, ""), o.scoring.Given(o.Servers)
	if err := origin.Admit(c.app(), req, otherScorers); err != nil {
		return err
	}
	job := &origin.Spec
	job.Data, job.Read, job.Tag, job.Search.Metric = c.source(args[1]), o.read, o.tag, cmp.Or(o.metric, job.Search.Metric)
	if job.Models = req.Models(job.Models); otherScorers {
		job.Scoring, job.Models.Judge = o.scoring, o.Servers.Judge
	}
	if err := origin.CheckRows(); err != nil { // before any typing is wasted
		return err
	}
	if o.file != "" || cmd.Flags().Changed("prompt") {
		_, err := testEdit(ctx, c, origin, o.Edit)
		return err
	}
	draft, err := openEditor(ctx, c, origin.Version, &o.Edit)
	if err != nil {
		return err
	} else if draft == "" {
		return presentUntested(c, origin.Version, "Nothing was changed.")
	}
	kept, err := testEdit(ctx, c, origin, o.Edit)
	if !kept {
		return fmt.Errorf("%w\nYour text is kept in %s: give it with --prompt-file", err, draft)
	}
	return errors.Join(err, os.RemoveAll(filepath.Dir(draft)))
}

// testEdit stores an edit, and reports its verdict. Beside an error, kept says whether a run has the text.
func testEdit(ctx context.Context, c *console, origin tune.Origin, e tune.Edit) (kept bool, _ error) {
	if origin.HasRows() {
		result, err := tune.RunEdit(ctx, c.app(), origin, e)
		return result != nil, reportTune(ctx, c, result, err)
	}
	child, err := tune.StoreEdit(ctx, c.app(), origin, e)
	if err != nil {
		return false, err
	}
	ref := child.ID().Ref()
	return true, presentUntested(c, child, fmt.Sprintf("Saved as %s, untested, since no run has rows for it. To compare the two: %s", ref,
		c.commandLine("eval", ref, "rows.csv", "--against", origin.Version.ID().Ref())))
}

func presentUntested(c *console, v catalog.Version, sentence string) error {
	return c.present(struct {
		catalog.ID
		Verdict tuner.Verdict `json:"verdict"`
	}{v.ID(), tuner.Unmeasured}, sentencef("%s", sentence))
}

// openEditor has the user edit a version's prompt file, or its text if it has none. It returns the path of the draft, or "" if nothing changed.
func openEditor(ctx context.Context, c *console, v catalog.Version, e *tune.Edit) (draft string, err error) {

	editor, err := shellwords.Parse(filepath.ToSlash(cmp.Or(c.getenv("VISUAL"), c.getenv("EDITOR"))))
	if err != nil || len(editor) == 0 {
		return "", usagef("give the new text with --prompt or --prompt-file, or set EDITOR to a program such as nano")
	}
	files, err := c.app().Files(ctx, v.ID())
	if err != nil {
		return "", err
	}
	file := append(source.FromStored(files).OfKind(source.KindPrompt), source.File{Data: []byte(v.Prompt.Text + "\n")})[0]
	folder, err := os.MkdirTemp("", "prompttune-edit-")
	if err != nil {
		return "", err
	}
	draft = filepath.Join(folder, path.Base(cmp.Or(file.Name, "prompt.txt")))
	command := exec.CommandContext(ctx, editor[0], append(editor[1:], draft)...)
	command.Stdin, command.Stdout, command.Stderr = c.stdin, c.stderr, c.stderr
	if err = os.WriteFile(draft, file.Data, 0o600); err == nil {
		err = command.Run()
	}
	data, readErr := os.ReadFile(draft)
	if err = cmp.Or(err, readErr); err != nil {
		return "", errors.Join(usagef("the editor %s failed, so nothing was stored: %w", editor[0], err), os.RemoveAll(folder))
	} else if bytes.Equal(bytes.TrimSpace(data), bytes.TrimSpace(file.Data)) {
		return "", os.RemoveAll(folder)
	}
	if file.Data = data; file.Name != "" {
		e.Files = source.Files{file}
		return draft, nil
	}
	text, err := textfile.Decode(data)
	e.Text = strings.TrimSpace(text)
	return draft, err
}
