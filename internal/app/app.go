// Package app is the application behind the commands, the pages and the MCP server. Each
// folder is one job, or something that jobs share; this one holds what all of them do: the
// catalog and the run log, the files that commands write, events and errors. Nothing here
// or below reads a flag or an environment variable, or prints.
package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/errkind"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/scorer"
	"github.com/prompttune/prompttune/tuner"
	"github.com/prompttune/prompttune/tuner/refine"
)

// An App works on one catalog and the run log beside it. Only Catalog must be
// set. It holds nothing open between requests, and many may run at once: give
// each a copy with its own OnEvent.
type App struct {
	// Catalog is the path of the catalog's file.
	Catalog string
	// Dir is where a new run starts its command scorers and MCP servers.
	Dir string
	// Release is the program's version, which MCP servers are told.
	Release string
	// CacheLimit gives the most bytes that the reply cache may hold.
	CacheLimit func() (int64, error)
	// Secret gives the bytes that mark a run as this user's own. Without them none is.
	Secret func() []byte
	// Defaults gives the address and the key for a kind of server. The role is ""
	// unless a role has a server of its own.
	Defaults func(api, role string) ServerDefaults

	// OnEvent follows a request. A [Note] or a [Warning] may come from any
	// goroutine, and the other events come one at a time.
	OnEvent func(Event)
	// AskForFeedback is as [tuner.Settings.Ask]. Without it, an interactive tune waits to be resumed.
	AskForFeedback func(ctx context.Context, best runlog.Step, wrong []tuner.Outcome) (feedback string, err error)
	// AskAboutDraft is the same for refine. A zero decision leaves the run waiting.
	AskAboutDraft func(ctx context.Context, soFar refine.Result) refine.Decision
}

// ServerDefaults are what a run does not store about a server. The fields that end in
// Source say where a user sets each, for messages.
type ServerDefaults struct {
	Host, HostSource string
	// Key is for whichever server is named.
	Key, KeySource string
	// VendorKey is the key of an account with OpenAI or Ollama, which other programs use too.
	VendorKey, VendorKeySource string
	// ID is as [llm.Server.ID].
	ID string
}

// An Event is one of the types below, a [tuner.Progress], a [runlog.Step] that
// has been stored, or a type that a job's package says is one.
type Event any

type (
	// A Note is a sentence for the user.
	Note string
	// A Warning names something that may make a result wrong.
	Warning string
	// Retrying names a passing fault of a server, after which the request is sent again.
	Retrying string
	// ScorerChosen describes the scorer of free text.
	ScorerChosen string
	// EmbedderChosen says which embedding model a new run uses, or that it found none.
	EmbedderChosen string
	// RunBegan comes once a new or resumed run is in the run log and locked.
	RunBegan struct{ runlog.Run }
	// SearchBegan comes when the tuner has accepted its settings, before its first request.
	SearchBegan struct {
		dataset.Split
		// Edit reports that it only tests a person's edit.
		Edit bool
	}
	// Diverged gives the first step that a replay does not repeat.
	Diverged struct{ Step int }
)

// Send passes an event on.
func (a App) Send(e Event) {
	if a.OnEvent != nil {
		a.OnEvent(e)
	}
}

// Notef sends a [Note].
func (a App) Notef(format string, args ...any) { a.Send(Note(fmt.Sprintf(format, args...))) }

// Warnf sends a [Warning].
func (a App) Warnf(format string, args ...any) { a.Send(Warning(fmt.Sprintf(format, args...))) }

// ErrInvalid reports a request that cannot be met as it stands.
var ErrInvalid = errors.New("invalid request")

// Invalidf returns an [ErrInvalid].
func Invalidf(format string, args ...any) error { return errkind.Errorf(ErrInvalid, format, args...) }

// IsBadInput reports whether an error is the fault of the request or its files, and not of the system.
func IsBadInput(err error) bool {
	return slices.ContainsFunc([]error{
		ErrInvalid, dataset.ErrData, prompt.ErrInvalid, prompt.ErrOtherModel, tuner.ErrSettings, refine.ErrSettings, scorer.ErrSettings, runlog.ErrNotFound, runlog.ErrBusy,
		catalog.ErrNotFound, catalog.ErrAmbiguous, catalog.ErrInvalid, catalog.ErrTagged, catalog.ErrNoCatalog, catalog.ErrNotCatalog, catalog.ErrNewerFormat,
	}, func(kind error) bool { return errors.Is(err, kind) })
}

// Interruptible returns what read does, or ctx's error as soon as it ends: Ctrl-C does not end a read.
func Interruptible[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		return value, err
	}
}
