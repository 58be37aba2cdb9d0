package spec

import (
	"time"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/spec/scorerspec"
)

// A Program is a command that answers one row each time that it is run. Only the run log stores it.
type Program struct {
	Command string `json:"command,omitempty"`
	// Dir is where it was first started.
	Dir string `json:"dir,omitempty"`
	// Timeout limits a row, without the time spent waiting for the model.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Model, if set, answers all its chat requests, whichever model they name.
	Model string `json:"model,omitempty"`
	// Columns are the titles of the input columns, which are the keys of the JSON that it is given.
	Columns []string `json:"columns,omitempty"`
	// Hidden names the texts that were found to have an effect, though no request shows them.
	Hidden []string `json:"hidden,omitempty"`
}

// DefaultProgramTimeout is the Timeout of a program that gives none.
const DefaultProgramTimeout = 2 * time.Minute

// Given reports whether there is a program.
func (p Program) Given() bool { return p.Command != "" }

// Check reports a setting that cannot be used.
func (p Program) Check() error {
	if !p.Given() {
		return nil
	} else if _, err := scorerspec.SplitCommand(p.Command); err != nil {
		return app.Invalidf("--program: %w", err)
	} else if p.Timeout < 0 {
		return app.Invalidf("--program-timeout cannot be negative")
	}
	return nil
}
