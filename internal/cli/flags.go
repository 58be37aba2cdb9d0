package cli

import (
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/spec/scorerspec"
	"github.com/prompttune/prompttune/scorer"
	"github.com/prompttune/prompttune/tuner"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The flags that several commands share.

func completeFlags(cmd *cobra.Command, complete cobra.CompletionFunc, flags ...string) {
	for _, flag := range flags {
		_ = cmd.RegisterFlagCompletionFunc(flag, complete) // fails only for a flag that is not there
	}
}

func oneOf(values ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
}

// bindCatalogModel adds the --model that picks one of a name's models.
func bindCatalogModel(cmd *cobra.Command, c *console, model *string) {
	cmd.Flags().StringVar(model, "model", "", "the prompt's `model`; needed where a name has several")
	completeFlags(cmd, c.completeModel, "model")
}

// bindData adds the flags of a command that reads labelled data.
func bindData(cmd *cobra.Command, o *dataset.Options) {
	inGroup(cmd, groupData, func(flags *pflag.FlagSet) {
		bindLayout(cmd, o)
		flags.StringVar(&o.Task, "task", "", "classification, multiclass, graded, multilabel, extraction, tools or judged (default: from the data)")
		flags.StringVar(&o.LabelColumn, "label-column", "", "`column` of labels or JSON answers, by name or number, or a column of marks for each label with commas between")
		flags.StringVar(&o.ReferenceColumn, "reference-column", "", "`column` of reference texts, for a judged task")
		flags.StringVar(&o.CommentColumn, "comment-column", "", "`column` in which people say why they gave a label or grade; only the mutator sees it")
		flags.StringSliceVar(&o.Classes, "classes", nil, "the `labels`, with commas between (grades from the lowest); rows with others are left out")
		flags.StringSliceVar(&o.Fields, "fields", nil, "the `names` to extract, with commas between: columns, or members of the JSON answers")
		flags.StringVar(&o.Positive, "positive", "", "the `label` of two that precision and recall are about")
		completeFlags(cmd, oneOf(dataset.Classification, dataset.Multiclass, dataset.Graded, dataset.Multilabel, dataset.Extraction, dataset.Tools, dataset.Judged), "task")
	})
}

// bindLayout adds the flags of a command that reads texts without answers.
func bindLayout(cmd *cobra.Command, o *dataset.Options) {
	inGroup(cmd, groupData, func(flags *pflag.FlagSet) {
		flags.StringArrayVar(&o.ContentColumns, "content-column", nil, "input `column`, by name or number; repeat it for several")
		flags.StringVar(&o.Sheet, "sheet", "", "`name` of the workbook's sheet")
		flags.StringVar(&o.Separator, "separator", "", "`character` between cells, tab, or none (default: from the data)")
		flags.StringVar(&o.Encoding, "encoding", "", "`name` of the file's encoding, such as windows-1251 (default: from the data)")
		flags.StringVar(&o.Quotes, "quotes", "", "`csv`, or plain if quotes are ordinary text (default: from the data)")
		flags.IntVar(&o.HeaderLine, "header-line", 0, "`line` of the header (default: from the data)")
		flags.BoolVar(&o.NoHeader, "no-header", false, "read the first line as a row")
		flags.StringVar(&o.ExtraCells, "extra-cells", "", "`join` the cells beyond the header to the text, or ignore them (default: from the data)")
		cmd.MarkFlagsMutuallyExclusive("header-line", "no-header")
	})
}

// bindModel adds the flags of bindServer, and those that size a request.
func bindModel(cmd *cobra.Command, m *spec.Models) {
	bindServer(cmd, m)
	inGroup(cmd, groupModels, func(flags *pflag.FlagSet) {
		flags.IntVar(&m.ContextSize, "context-size", 0, "room for a request and its reply, in `tokens` (default: the prompt's, or 4096)")
		flags.IntVar(&m.ReplyTokens, "reply-tokens", 0, "longest reply, in `tokens` (default: the prompt's, or enough for its answer)")
	})
}

// bindServer adds only the flags that change no reply.
func bindServer(cmd *cobra.Command, m *spec.Models) {
	inGroup(cmd, groupModels, func(flags *pflag.FlagSet) {
		defaults := spec.DefaultModels
		flags.StringVar(&m.Task.Host, "host", "", "model server's `address` (default $OLLAMA_HOST, or $OPENAI_BASE_URL with --api openai)")
		flags.StringVar(&m.Task.API, "api", defaults.Task.API, "`kind` of server: ollama, or openai for llama.cpp, vLLM and LM Studio")
		flags.IntVar(&m.Concurrency, "concurrency", defaults.Concurrency, "`number` of requests in flight")
		flags.DurationVar(&m.Timeout, "timeout", defaults.Timeout, "`time` after which a request is sent again")
		flags.DurationVar(&m.RetryTime, "retry-time", defaults.RetryTime, "`time` for which a failing server is tried again; 0 for no retries")
	})
	completeFlags(cmd, oneOf(spec.APIOllama, spec.APIOpenAI), "api")
}

// bindRole adds the flags that name a role's model and its server.
func bindRole(cmd *cobra.Command, role *spec.Role, m *spec.Models) {
	inGroup(cmd, groupModels, func(flags *pflag.FlagSet) { flags.StringVar(&role.In(m).Name, role.Field("model"), "", role.Help) })
	bindRoleServer(cmd, role, m)
}

// bindRoleServer adds the flags that put a role's model on a server of its own.
func bindRoleServer(cmd *cobra.Command, role *spec.Role, m *spec.Models) {
	inGroup(cmd, groupModels, func(flags *pflag.FlagSet) {
		flags.StringVar(&role.In(m).Host, role.Field("host"), "", "`address` of the "+role.Title+"'s server (default --host)")
		flags.StringVar(&role.In(m).API, role.Field("api"), "", "`kind` of the "+role.Title+"'s server (default --api)")
	})
	completeFlags(cmd, oneOf(spec.APIOllama, spec.APIOpenAI), role.Field("api"))
}

// bindVersionModels adds the flags that say where all the models of a stored version are.
func bindVersionModels(cmd *cobra.Command, m *spec.Models) {
	bindModel(cmd, m)
	for _, role := range spec.Roles {
		if role.Stored {
			bindRoleServer(cmd, role, m)
		}
	}
}

// bindScoring adds the flags that say how free text is rated.
func bindScoring(cmd *cobra.Command, s *spec.Scoring, m *spec.Models, judgeFile *string) {
	inGroup(cmd, groupScoring, func(flags *pflag.FlagSet) {
		flags.StringArrayVar(&s.Scorers, "scorer", nil, "rate free text by `NAME[=WEIGHT][:ARG]` (repeatable): "+strings.Join(scorerspec.Names(), ", "))
		flags.Float64Var(&s.PassThreshold, "pass-threshold", spec.DefaultScoring.PassThreshold, "`score` from which an answer passes")
		flags.DurationVar(&s.Timeout, "scorer-timeout", spec.DefaultScoring.Timeout, "longest `time` that a command scorer may take for one answer")
		flags.StringVar(&s.Criteria, "criteria", "", "`text` that tells the judge what a good answer is")
		flags.StringVar(&s.Judge, "judge", "", "stored `version` that rates the answers, tuned on people's grades or on pass and fail")
		flags.StringVar(&s.JudgeBest, "judge-best", "", "the `label` of --judge that a good answer gets (default: the highest grade, or one such as pass)")
		flags.StringArrayVar(&s.JudgeInputs, "judge-input", nil, "what an input of --judge gets, as `NAME=WHAT`: output, input, reference or a column (default: by its name); repeatable")
		bindRole(cmd, spec.Judge, m)
		flags.StringVar(&s.JudgeMode, "judge-mode", "", "`mode` of rating: weighted (1 to 9, by probability) or text (1 to 10) (default: weighted where the server allows)")
		flags.StringVar(judgeFile, "judge-prompt-file", "", "`file` with the judge's request, using {criteria}, {content}, {reference_line} and {output}")
		completeFlags(cmd, oneOf(scorerspec.Names()...), "scorer")
		completeFlags(cmd, oneOf(string(scorer.ModeWeighted), string(scorer.ModeText)), "judge-mode")
	})
}

// bindLimits binds the flags that end a search, which a resume may raise.
func bindLimits(cmd *cobra.Command, s *tuner.Settings) {
	inGroup(cmd, groupSearch, func(flags *pflag.FlagSet) {
		flags.IntVar(&s.MaxIterations, "max-iterations", spec.Default().Search.MaxIterations, "largest `number` of steps; the first scores the starting prompt")
		flags.IntVar(&s.MaxCalls, "max-calls", 0, "largest `number` of requests, cached ones and the test rows' included (default: no limit)")
		flags.IntVar(&s.MaxTokens, "max-tokens", 0, "largest `number` of tokens in requests and replies (default: no limit)")
		flags.DurationVar(&s.MaxTime, "max-time", 0, "`time` to search for, such as 10m; the test rows are scored after it (default: no limit)")
	})
}

func bindForce(cmd *cobra.Command, force *bool) {
	cmd.Flags().BoolVar(force, "force", false, "replace a file that this command did not write, or that was edited since")
}
