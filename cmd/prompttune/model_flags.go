package main

import (
	"cmp"
	"time"

	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/spf13/cobra"
)

// The values of --api.
const (
	apiOllama = "ollama"
	apiOpenAI = "openai"
)

// defaultConcurrency keeps a request waiting while the server answers another.
const defaultConcurrency = 2

// modelFlags say how to reach a model. A run stores them, so they hold no key.
type modelFlags struct {
	Host        string        `json:"host,omitempty"`
	API         string        `json:"api,omitempty"`
	Concurrency int           `json:"concurrency,omitempty"`
	Timeout     time.Duration `json:"timeout,omitempty"`
	RetryTime   time.Duration `json:"retry_time,omitempty"`
	ContextSize int           `json:"context_size,omitempty"`
	ReplyTokens int           `json:"reply_tokens,omitempty"`

	role  string      // set where the server is a role's own
	notes *modelNotes // set where the roles' notes are kept for a report
}

func (f *modelFlags) bind(cmd *cobra.Command) {
	f.bindServer(cmd)
	cmd.Flags().IntVar(&f.ContextSize, "context-size", 0, "room for a request and its reply, in `tokens` (default: the prompt's, or 4096)")
	cmd.Flags().IntVar(&f.ReplyTokens, "reply-tokens", 0, "longest reply, in `tokens` (default: the prompt's, or enough for its answer)")
}

// bindServer binds only the flags that change no reply.
func (f *modelFlags) bindServer(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Host, "host", "", "model server's `address` (default $OLLAMA_HOST, or $OPENAI_BASE_URL with --api openai)")
	flags.StringVar(&f.API, "api", apiOllama, "`kind` of server: ollama, or openai for llama.cpp, vLLM and LM Studio")
	flags.IntVar(&f.Concurrency, "concurrency", defaultConcurrency, "`number` of requests in flight")
	flags.DurationVar(&f.Timeout, "timeout", llm.DefaultTimeout, "`time` after which a request is sent again")
	flags.DurationVar(&f.RetryTime, "retry-time", llm.DefaultRetryTime, "`time` for which a failing server is tried again; 0 for no retries")
	completeAPI(cmd, "api")
}

func completeAPI(cmd *cobra.Command, flag string) {
	apis := cobra.FixedCompletions([]string{apiOllama, apiOpenAI}, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc(flag, apis) // fails only for a flag that is not there
}

func (f modelFlags) check() error {
	switch {
	case f.API != apiOllama && f.API != apiOpenAI:
		return usagef("%s must be ollama or openai, not %q", f.flagName("api"), f.API)
	case f.Concurrency < 1:
		return usagef("--concurrency must be at least 1")
	case f.Timeout <= 0:
		return usagef("--timeout must be a time above zero, such as 90s")
	case f.RetryTime < 0:
		return usagef("--retry-time cannot be negative")
	case f.ContextSize < 0 || f.ReplyTokens < 0:
		return usagef("--context-size and --reply-tokens cannot be negative")
	case f.ContextSize > 0 && f.ReplyTokens >= f.ContextSize:
		return usagef("--reply-tokens %d leaves no room for a request in --context-size %d", f.ReplyTokens, f.ContextSize)
	}
	return nil
}

// options lays --context-size and --reply-tokens over a prompt's options.
func (f modelFlags) options(o prompt.Options) prompt.Options {
	o.ContextSize = cmp.Or(f.ContextSize, o.ContextSize)
	o.ReplyTokens = cmp.Or(f.ReplyTokens, o.ReplyTokens)
	return o
}

// override returns stored flags with those of bindServer that cmd's user gave.
func (f modelFlags) override(cmd *cobra.Command, given modelFlags) modelFlags {
	changed := cmd.Flags().Changed
	if changed("host") {
		f.Host = given.Host
	}
	if changed("api") {
		f.API = given.API
	}
	if changed("concurrency") {
		f.Concurrency = given.Concurrency
	}
	if changed("timeout") {
		f.Timeout = given.Timeout
	}
	if changed("retry-time") {
		f.RetryTime = given.RetryTime
	}
	return f
}

// roleFlags put the model of a role, "mutator" or "judge", on a server of its own.
type roleFlags struct {
	Host string `json:"host,omitempty"`
	API  string `json:"api,omitempty"`
}

func (r *roleFlags) bind(cmd *cobra.Command, role string) {
	cmd.Flags().StringVar(&r.Host, role+"-host", "", "`address` of the "+role+"'s server (default --host)")
	cmd.Flags().StringVar(&r.API, role+"-api", "", "`kind` of the "+role+"'s server (default --api)")
	completeAPI(cmd, role+"-api")
}

// forRole returns the flags with which to connect to a role's model.
func (f modelFlags) forRole(role string, r roleFlags) modelFlags {
	if host, api := cmp.Or(r.Host, f.Host), cmp.Or(r.API, f.API); host != f.Host || api != f.API {
		f.Host, f.API, f.role = host, api, role
	}
	return f
}

// flagName returns the flag that sets the server's host or api.
func (f modelFlags) flagName(name string) string {
	if f.role != "" {
		return "--" + f.role + "-" + name
	}
	return "--" + name
}
