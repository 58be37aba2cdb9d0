package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/app/eval"
	"github.com/prompttune/prompttune/internal/app/versions/source"
	"github.com/prompttune/prompttune/internal/cli/screen"
	"github.com/spf13/cobra"
)

type evalOptions struct {
	eval.Request
	judgeFile                 string
	promptFiles, againstFiles []string
	format                    formatFlags
}

func newEvalCmd(c *console) *cobra.Command {
	var o evalOptions
	var maxDrop float64
	cmd := &cobra.Command{
		Use:   "eval [REF] DATA",
		Short: "Score a version or a prompt file on labelled data, on other models, or against another",
		Long: `Eval scores a version on every labelled row of DATA, and changes nothing in the catalog.
A version that is a bare text takes its task from DATA, and is given a list of the labels
and a schema, unless --as-is is set. Any other is scored exactly as it runs.

With --prompt-file in place of REF, it scores that file exactly as it is, and needs no catalog.

It exits with 3 if a gate fails: --min, --gate, --max-drop, or a score that is worse
than that of --against or --against-file by more than chance.`,
		Example: `  prompttune eval tickets new.csv --out answers.csv
  prompttune eval tickets new.csv --on smollm2:360m --on llama3.2
  prompttune eval tickets new.csv --against tickets@production --min 0.8
  prompttune eval new.csv --model llama3.2 --prompt-file new.prompty --against-file old.prompty
  prompttune eval tickets new.csv --gate 'macro_f1>=0.8' --gate 'accuracy>=0.9' --junit gates.xml`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch own := givesOwnPrompt(cmd); {
			case own != "" && len(args) == 2:
				return fmt.Errorf("--%s takes the place of the version %s: give one or the other", own, args[0])
			case own != "":
				return cobra.ExactArgs(1)(cmd, args)
			}
			return cobra.ExactArgs(2)(cmd, args)
		},
		ValidArgsFunction: c.completeRef,
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.Data = c.source(args[len(args)-1]); len(args) == 2 {
				o.Ref = args[0]
			}
			if cmd.Flags().Changed("max-drop") {
				o.Gates.MaxDrop = &maxDrop
			}
			return runEval(cmd.Context(), c, o)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.Model, "model", "", "`model` that the version is stored for, if its name has several, or that --prompt-file runs on")
	flags.StringArrayVar(&o.promptFiles, "prompt-file", nil, "`file` with a prompt to score as it is, in place of REF")
	flags.BoolVar(&o.Unseen, "unseen", false, "score only the rows that were not learned or validated on in tuning")
	flags.StringArrayVar(&o.On, "on", nil, "`model` to run it on; repeat it to compare (default: the version's own)")
	flags.StringVar(&o.Metric, "metric", "", "`metric` to report and gate on (default: the one that it was tuned for)")
	flags.Var(repeatable[float64]{&o.Gates.Min, "float64", parseNumber}, "min", "fail if the `score` is under this; repeatable")
	flags.Var(repeatable[eval.Gate]{&o.Gates.Metrics, "stringArray", eval.ParseGate}, "gate", "fail unless this `'METRIC>=N'` holds, or with >, <= or <; repeatable")
	flags.StringVar(&o.Against, "against", "", "fail if it is worse than this `version` on the same rows")
	flags.StringArrayVar(&o.againstFiles, "against-file", nil, "fail if it is worse than the prompt in this `file`, as that is")
	flags.StringVar(&o.AgainstModel, "against-model", "", "`model` that --against is stored for and runs on (default: REF's, if that has it)")
	flags.Float64Var(&maxDrop, "max-drop", 0, "fail if the score is more than this `amount` under that of --against, be it chance or not")
	flags.StringVar(&o.JUnit, "junit", "", "write the gates' results to this .xml `file`, as JUnit tests")
	flags.StringVar(&o.Out, "out", "", "write each row with its answer to this .csv, .jsonl or .xlsx `file`")
	bindForce(cmd, &o.Force)
	flags.BoolVar(&o.AsIs, "as-is", false, "add nothing to a bare text, so that it is scored as run sends it")
	flags.BoolVar(&o.NoCache, "no-cache", false, "ask the server for every reply, and store none")
	o.format.bind(cmd)
	cmd.MarkFlagsMutuallyExclusive("against", "against-file")
	bindProgram(cmd, &o.Program)
	bindData(cmd, &o.Options)
	bindScoring(cmd, &o.Scoring, &o.Models, &o.judgeFile)
	bindVersionModels(cmd, &o.Models)
	completeFlags(cmd, c.completeAnyRef, "against")
	completeFlags(cmd, c.completeModel, "model", "against-model")
	shortHelp(cmd, "model", "prompt-file", "program", "unseen", "on", "metric", "min", "gate", "against", "against-file", "max-drop", "junit", "out", "force", "content-column", "label-column", "criteria", "host", "api")
	return withTaskFile(c, cmd)
}

func parseNumber(text string) (float64, error) { return strconv.ParseFloat(text, 64) }

// ownPromptFlags each give eval a prompt in place of REF.
var ownPromptFlags = []string{"prompt-file", "tools"}

// givesOwnPrompt returns the first of ownPromptFlags that is set, or "".
func givesOwnPrompt(cmd *cobra.Command) string {
	for _, name := range ownPromptFlags {
		if cmd.Flags().Changed(name) {
			return name
		}
	}
	return ""
}

// readFiles reads the prompts that the flags give in place of stored versions.
func (o *evalOptions) readFiles(ctx context.Context, c *console) error {
	format, err := o.format.read(ctx, c)
	promptFile, againstFile := strings.Join(o.promptFiles, " + "), strings.Join(o.againstFiles, " + ")
	switch {
	case err != nil:
		return err
	case o.Ref != "" && againstFile == "" && format.Given():
		return usagef("--schema, --answer-field and --labels-file are for --prompt-file, and %s has its own format: leave them out", o.Ref)
	case o.Ref == "":
		o.Own = &eval.OwnPrompt{Name: c.source(cmp.Or(promptFile, o.format.tools.path)).Name, Answers: format}
		err = readPromptFiles(ctx, c, "--prompt-file", o.promptFiles, o.Program, &o.Own.Files)
		if format.Tools != nil {
			o.Own.Files = o.Own.Files.Add(source.KindTools, o.format.tools.path, o.format.tools.data)
		}
	}
	if err != nil || againstFile == "" {
		return err
	}
	o.AgainstOwn = &eval.OwnPrompt{Name: c.source(againstFile).Name, Answers: format}
	if promptFile == "" && format.Tools != nil { // the tools are what is compared
		against := toolsFile{path: againstFile}
		o.AgainstOwn.Answers.Tools, err = against.read(ctx, c)
		o.AgainstOwn.Files = o.AgainstOwn.Files.Add(source.KindTools, against.path, against.data)
		return err
	}
	if err = readPromptFiles(ctx, c, "--against-file", o.againstFiles, o.Program, &o.AgainstOwn.Files); err == nil && promptFile != "" && filepath.Ext(againstFile) == "" {
		o.AgainstOwn.Files[0].Name = o.Own.Files[0].Name // a pipe has no name that tells its format
	}
	return err
}

func runEval(ctx context.Context, c *console, o evalOptions) error {
	if err := cmp.Or(o.readFiles(ctx, c), readPromptFile(ctx, c, "--judge-prompt-file", o.judgeFile, &o.Scoring.JudgeTemplate)); err != nil {
		return err
	}
	result, err := eval.Run(ctx, c.app(), o.Request)
	if result != nil {
		err = errors.Join(err, c.report(result, func(p *screen.Printer) { p.Evaluations(result) }))
	}
	if err != nil {
		return err
	}
	if o.Out != "" {
		c.remarkf("Wrote %s.", o.Out)
	}
	if len(result.FailedGates) > 0 {
		return exitf(exitGate, "%s", strings.Join(result.FailedGates, "; "))
	}
	return nil
}
