package cli

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/app/versions/source"
	"github.com/prompttune/prompttune/internal/cli/screen"
	"github.com/prompttune/prompttune/tuner"
)

// nextSteps returns the commands that are worth running after a verdict.
func nextSteps(ctx context.Context, c *console, t runlog.Tuning, s tune.Settings) []screen.Hint {
	ref := []string{fmt.Sprintf("%s@%d", t.Name, t.Summary.Version)}
	if _, err := c.app().Version(ctx, ref[0], ""); err != nil { // the name has other models too
		ref = append(ref, "--model", t.Model)
	}
	try := slices.Concat([]string{"run"}, ref)
	if len(t.Result.Prompt.InputNames()) == 1 {
		try = append(try, "some text")
	} else {
		try = append(try, "--data", "new.csv", "--out", "labelled.csv")
	}
	for _, role := range spec.Roles {
		if m := role.In(&s.Spec.Models); role == spec.Task || role.Stored {
			if m.API != "" && (role != spec.Task || m.API != spec.APIOllama) {
				try = append(try, "--"+role.Field("api"), m.API)
			}
			if m.Host != "" {
				try = append(try, "--"+role.Field("host"), m.Host)
			}
		}
	}

	hints := []screen.Hint{{Purpose: "try it", Command: c.commandLine(try...)}}
	if t.Result.Prompt.IsProgram() {
		hints[0] = screen.Hint{Purpose: "get your files", Command: c.commandLine(slices.Concat([]string{"export"}, ref, []string{"--format", "source", "--out", "."})...)}
	}
	if t.Result.Prompt.Traffic != nil {
		route := ref[0]
		if s.Spec.Tag != "" && t.Standing.TagStays == "" {
			route = t.Name + "@" + s.Spec.Tag
		}
		hints = append(hints, screen.Hint{Purpose: "answer your app", Command: c.commandLine("serve", "--upstream", "URL", "--route", route)})
	}
	if len(t.WrongRows())+len(t.WrongInSearch()) > 0 {
		hints = append(hints, screen.Hint{Purpose: "see its mistakes", Command: c.commandLine("runs", t.ID)})
	}
	hints = append(hints, hintFurther(c, t, s)...)
	if len(s.Spec.Files) > 0 && !s.Spec.Write && !t.IsEdit() && !t.Result.Prompt.IsProgram() && t.Result.Verdict == tuner.Better && len(source.Lacking(t.Result.Prompt)) == 0 {
		hints = append(hints, screen.Hint{Purpose: "get your file back", Command: c.commandLine(slices.Concat([]string{"export"}, ref, []string{"--format", "source"})...)})
	}
	if t.Result.Verdict == tuner.Better && s.Spec.Tag == "" && !t.Result.Prompt.NeverSure() && !slices.ContainsFunc(t.Standing.Against, runlog.Rival.Ahead) {
		hints = append(hints, screen.Hint{Purpose: "ship it", Command: c.commandLine(slices.Concat([]string{"tag", ref[0], "production"}, ref[1:])...)})
	}
	return hints
}

// hintFurther returns the command that takes a run past its limit, if it stopped at one.
func hintFurther(c *console, t runlog.Tuning, s tune.Settings) []screen.Hint {
	flag := tune.FurtherFlag(t, s.Spec.Search)
	if flag == nil {
		return nil
	}
	return []screen.Hint{{Purpose: "search further", Command: c.commandLine(append([]string{"resume", t.ID}, flag...)...)}}
}

var plainWord = regexp.MustCompile(`^[\pL\pN_@:./=+-]+$`)

// commandLine returns a command for the user to copy, on the catalog that is in use.
func (c *console) commandLine(args ...string) string {
	words := slices.Concat([]string{"prompttune"}, args)
	if c.catalogFlag != "" {
		words = append(words, "--catalog", c.catalogFlag)
	}
	for i, word := range words {
		switch {
		case plainWord.MatchString(word):
		case strings.ContainsAny(word, "\"$`!") || strings.Contains(word, `\\`) || strings.HasSuffix(word, `\`):
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		default:
			words[i] = `"` + word + `"` // which Windows reads too
		}
	}
	return strings.Join(words, " ")
}
