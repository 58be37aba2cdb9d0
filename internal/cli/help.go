package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The groups that help shows flags in, in order.
const (
	groupJob     = "Flags"
	groupPrompt  = "The prompt to start from"
	groupSearch  = "The search"
	groupData    = "The data"
	groupScoring = "Rating free text"
	groupModels  = "Models and their servers"
	groupGeneral = "General"
)

var groups = []string{groupJob, groupPrompt, groupSearch, groupData, groupScoring, groupModels, groupGeneral}

// The annotations of a flag: its group, and that only --help-all shows it.
const groupKey, rareKey = "group", "rare"

// inGroup puts the flags that bind adds to a command in a group, unless a call within bind has put them in another.
func inGroup(cmd *cobra.Command, group string, bind func(*pflag.FlagSet)) {
	flags, before := cmd.Flags(), map[string]bool{}
	flags.SortFlags = false
	flags.VisitAll(func(f *pflag.Flag) { before[f.Name] = true })
	bind(flags)
	flags.VisitAll(func(f *pflag.Flag) {
		if !before[f.Name] && f.Annotations[groupKey] == nil {
			_ = flags.SetAnnotation(f.Name, groupKey, []string{group}) // it fails only for a flag that is not there
		}
	})
}

// shortHelp has --help show only the named flags of those that a command has so far, and adds --help-all.
func shortHelp(cmd *cobra.Command, common ...string) {
	flags := cmd.Flags()
	flags.VisitAll(func(f *pflag.Flag) {
		if !slices.Contains(common, f.Name) {
			_ = flags.SetAnnotation(f.Name, rareKey, []string{})
		}
	})
	inGroup(cmd, groupGeneral, func(flags *pflag.FlagSet) {
		flags.BoolFunc("help-all", "show every flag", func(string) error { return flags.Set("help", "true") })
	})
}

// flagHelp lists a command's flags by group: all of them, or those that --help shows.
func flagHelp(cmd *cobra.Command, all bool) string {
	sets := map[string]*pflag.FlagSet{}
	add := func(f *pflag.Flag, group string) {
		if _, rare := f.Annotations[rareKey]; rare && !all {
			return
		}
		if sets[group] == nil {
			sets[group] = pflag.NewFlagSet(group, pflag.ContinueOnError)
			sets[group].SortFlags = false
		}
		sets[group].AddFlag(f)
	}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if f.Name == "help" {
			add(f, groupGeneral)
		} else {
			add(f, append(f.Annotations[groupKey], groupJob)[0])
		}
	})
	cmd.InheritedFlags().VisitAll(func(f *pflag.Flag) { add(f, groupGeneral) })
	var sections []string
	for _, group := range groups {
		if set := sets[group]; set != nil {
			sections = append(sections, group+":\n"+set.FlagUsagesWrapped(helpWidth))
		}
	}
	return strings.TrimSpace(strings.Join(sections, "\n"))
}

const helpWidth = 120

// groupFlagsInHelp replaces cobra's two lists of flags with [flagHelp].
func groupFlagsInHelp(root *cobra.Command) {
	cobra.AddTemplateFunc("flagHelp", func(cmd *cobra.Command) string { return flagHelp(cmd, cmd.Flags().Changed("help-all")) })
	before, rest, _ := strings.Cut(root.UsageTemplate(), "{{if .HasAvailableLocalFlags}}")
	_, after, _ := strings.Cut(rest, "{{if .HasHelpSubCommands}}")
	root.SetUsageTemplate(before + "\n\n{{flagHelp .}}{{if .HasHelpSubCommands}}" + after)
}
