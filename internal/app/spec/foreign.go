package spec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/spec/scorerspec"
)

// A Reach is what a run's stored settings would do outside prompttune.
type Reach struct {
	// Commands are run, as are those among Scoring, and Files are written.
	Commands, Files []string
	Scoring         Scoring
	// The servers of Models get the user's keys.
	Models Models
}

// Reach returns that of a tuning job.
func (s Spec) Reach() Reach {
	reach := Reach{Scoring: s.Scoring, Models: s.Models}
	if s.Program.Given() {
		reach.Commands = []string{s.Program.Command}
	}
	if s.Write {
		for _, f := range s.Files {
			reach.Files = append(reach.Files, f.Path)
		}
	}
	return reach
}

// CheckForeign is for a run that is not the user's own, and so may hold anything. It refuses all
// that the run would reach and the request does not give again.
func (r Resume) CheckForeign(a app.App, run string, reach Reach) error {
	scorers, err := scorerspec.Parse(reach.Scoring.Scorers)
	if err != nil {
		return err
	}
	commands := slices.Clone(reach.Commands)
	for _, s := range scorers {
		if s.Name == scorerspec.Command {
			commands = append(commands, s.Argument)
		}
	}
	var missing []string
	need := func(what string, texts []string) {
		for _, text := range texts {
			if !slices.Contains(r.Allow, text) {
				missing = append(missing, fmt.Sprintf("%s: --allow %q", what, text))
			}
		}
	}
	need("run a command in this folder", commands)
	need("write to a file", reach.Files)
	hasKey := a.Defaults != nil && slices.ContainsFunc(Roles, func(role *Role) bool { return a.Defaults(reach.Models.ServerOf(role).API, role.Key).Key != "" })
	for _, role := range Roles {
		given := role == Task && r.Host != nil || role != Task && role.In(&r.Servers).Host != ""
		if host := role.In(&reach.Models).Host; hasKey && host != "" && !given {
			missing = append(missing, fmt.Sprintf("send your key to a server: --%s %q", role.Field("host"), host))
		}
	}
	if missing == nil {
		return nil
	}
	return app.Invalidf("nothing shows that run %s is your own: it is from another account or machine, or from an earlier release. "+
		"If you trust what it would do, give the command again with each of these flags:\n  %s", run, strings.Join(missing, "\n  "))
}
