package cli

import (
	"bytes"

	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/demo"
	"github.com/spf13/cobra"
)

func newDemoCmd(c *console) *cobra.Command {
	o := tuneOptions{Spec: spec.Default()}
	var sample bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Tune a prompt on a built-in sample of support tickets",
		Long: `Demo runs tune on 140 support tickets for four teams, which a language model wrote
and labelled. It takes only a few steps, and saves its versions under the name "demo".`,
		Example: "  prompttune demo\n  prompttune demo --model llama3.2\n  prompttune demo --sample > tickets.csv",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if sample {
				_, err := c.stdout.Write(demo.Tickets)
				return err
			}
			return runDemo(cmd, c, o)
		},
	}
	cmd.Flags().StringVar(&o.Models.Task.Name, "model", "smollm2:360m", "`model` to tune the prompt for")
	cmd.Flags().IntVar(&o.Search.MaxIterations, "max-iterations", 3, "largest `number` of steps; the first scores the starting prompt")
	cmd.Flags().Uint64Var(&o.Search.Seed, "seed", 0, "`number` that decides the validation rows and every sample, but not the test rows")
	cmd.Flags().BoolVar(&sample, "sample", false, "write the sample to standard output as CSV, and do nothing else")
	bindClassifiers(cmd, &o.Spec)
	return cmd
}

func runDemo(cmd *cobra.Command, c *console, o tuneOptions) error {
	o.Name = "demo"
	o.Data = data.Source{Name: "the demo's sample", Reader: bytes.NewReader(demo.Tickets)}
	c.remarkf("The demo tunes a prompt that routes support tickets, on a model-labelled sample.\n")
	err := runTune(cmd, c, o)
	if err == nil {
		c.remarkf("\nOn your own data: prompttune tune FILE.csv --model %s", o.Models.Task.Name)
	}
	return err
}
