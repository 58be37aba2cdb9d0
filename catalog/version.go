package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/prompttune/prompttune/prompt"
)

// An ID names one version.
type ID struct {
	Name   string `json:"name"`
	Model  string `json:"model"`
	Number int    `json:"version"`
}

// Ref returns "name@number".
func (id ID) Ref() string { return id.Name + "@" + strconv.Itoa(id.Number) }

// A Version is a stored prompt, and where it came from.
type Version struct {
	Name   string        `json:"name"`
	Model  string        `json:"model"`
	Number int           `json:"version"`
	Prompt prompt.Prompt `json:"prompt"`

	// Parent is the version that this one was made from, if any. It may have
	// another name or model, and may have been deleted.
	Parent ID `json:"parent,omitzero"`
	// Move is the tuner's move that made it.
	Move string `json:"move,omitempty"`
	// Request is what a mutator was asked for it, in an imported version or one of format 1 or 2.
	// It quotes rows, so tuning keeps it in the run log, and exports and servers leave it out.
	Request string `json:"request,omitempty"`
	Message string `json:"message,omitempty"`
	Task    string `json:"task,omitempty"`
	// Run and Step name the step of the tuning run that made it, if one did.
	Run  string `json:"run,omitempty"`
	Step int    `json:"step,omitempty"`

	// Interim marks a version that a run stores on its way. The name alone does not mean it,
	// until [Catalog.EndWith]. Only [Catalog.Export] fills it in.
	Interim bool `json:"-"`

	// UsedRows is a record as [Catalog.UsedRows] gives it. [Catalog.Add] stores it, joined
	// with the Parent's. It can be large, so only [Catalog.Export] fills it in.
	UsedRows []byte `json:"-"`

	// Files are the user's own files with this version's texts in them. [Catalog.Add] stores them.
	// Only [Catalog.Export] fills them in: see [Catalog.Files].
	Files []File `json:"-"`

	// Scores are in the order in which they were measured.
	Scores    []Score   `json:"scores"`
	Tags      []string  `json:"tags"`
	CreatedAt time.Time `json:"created_at"`
}

// ID returns the version's name, model and number.
func (v Version) ID() ID { return ID{v.Name, v.Model, v.Number} }

// Score returns the score to quote for the version: its latest on test rows, or
// else on validation rows, or else on training rows. It is nil if there is none.
func (v Version) Score() *Score {
	var quoted *Score
	for i, s := range v.Scores {
		if quoted == nil || s.trust() >= quoted.trust() {
			quoted = &v.Scores[i]
		}
	}
	return quoted
}

// Columns returns the names of the columns that held the inputs when the version was tuned, if they are known.
func (v Version) Columns() []string {
	for _, s := range v.Scores {
		if len(s.Columns) > 0 {
			return s.Columns
		}
	}
	return nil
}

// Examples returns how many examples the version holds, those for retrieval
// included. Examples are rows of the data that it was tuned on: whoever gets
// the version gets them.
func (v Version) Examples() int {
	return len(v.Prompt.AllExamples())
}

// MarshalJSON writes the version as "prompttune show --json" does: its fields,
// the prompt's text, the number of examples, and the metrics of [Version.Score]
// with the rows that they were scored on.
func (v Version) MarshalJSON() ([]byte, error) {
	type fields Version
	shown := struct {
		fields
		Text     string             `json:"text"`
		Examples int                `json:"examples"`
		Metrics  map[string]float64 `json:"metrics"`
		ScoredOn string             `json:"scored_on,omitempty"`
	}{fields: fields(v), Text: v.Prompt.Wording(), Examples: v.Examples(), Metrics: map[string]float64{}}
	if s := v.Score(); s != nil {
		shown.Metrics, shown.ScoredOn = s.Metrics, s.ScoredOn
	}
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	err := enc.Encode(shown)
	return b.Bytes(), err
}

// The rows that a [Score] can be measured on.
const (
	// OnTest is for rows that had no part in making the version.
	OnTest = "test"
	// OnValidation is for rows that chose it among candidates, so its score on them runs high.
	OnValidation = "validation"
	// OnTraining is for rows that it learned from, which say little about new rows.
	OnTraining = "training"
)

// A Score is one measurement of a version.
type Score struct {
	Metric string  `json:"metric"`
	Value  float64 `json:"value"`
	// Interval is the 95% interval of Value, or zero if unknown.
	Interval [2]float64 `json:"interval,omitzero"`
	Rows     int        `json:"rows,omitempty"`
	// ScoredOn is [OnTest], [OnValidation] or [OnTraining].
	ScoredOn string `json:"scored_on"`
	// Metrics holds every metric measured, Metric among them. One that is not a
	// finite number is not stored.
	Metrics map[string]float64 `json:"metrics,omitempty"`
	// Stages counts the rows that each of the prompt's stages answered, unless the model answered all.
	Stages map[string]int `json:"stages,omitempty"`
	// Answers is set for test rows that were given labels, to hold new rows against.
	Answers *Answers `json:"answers,omitempty"`

	// ByModel reports that a model labelled all the rows, so the score is agreement with that model.
	ByModel bool `json:"labelled_by_model,omitempty"`

	// Columns names the columns that held the inputs, in the file that the version was tuned on.
	Columns []string `json:"columns,omitempty"`

	// DataHash identifies the data, Scorer what rated free text, and Digest the model's weights.
	DataHash  string    `json:"data_hash,omitempty"`
	Scorer    string    `json:"scorer,omitempty"`
	Digest    string    `json:"model_digest,omitempty"`
	CreatedAt time.Time `json:"created_at,omitzero"`
}

// Answers sum up what a version answered on some rows, be it right or wrong.
type Answers struct {
	// Labels counts the rows that got each label.
	Labels map[string]int `json:"labels"`
	// Confidence is the mean of the answers' confidences, and ConfidenceSD their
	// standard deviation. Both are zero if the version gives none.
	Confidence   float64 `json:"confidence,omitempty"`
	ConfidenceSD float64 `json:"confidence_sd,omitempty"`
}

// trust ranks a score by the rows that it was measured on. It is -1 for unknown ones.
func (s Score) trust() int {
	return slices.Index([]string{OnTraining, OnValidation, OnTest}, s.ScoredOn)
}

func sortScores(scores []Score) {
	slices.SortStableFunc(scores, func(a, b Score) int { return cmp.Compare(a.CreatedAt.UnixMicro(), b.CreatedAt.UnixMicro()) })
}

// timeLayout has a fixed width, so that stored times sort as text.
const timeLayout = "2006-01-02T15:04:05.000000Z"

func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

func formatTime(t time.Time) string { return t.UTC().Format(timeLayout) }

// timeColumn scans a stored time.
type timeColumn struct{ t *time.Time }

func (c timeColumn) Scan(src any) (err error) {
	text, _ := src.(string)
	*c.t, err = time.Parse(time.RFC3339, text)
	return err
}

// jsonColumn scans JSON into v, and leaves v alone for NULL.
type jsonColumn struct{ v any }

func (c jsonColumn) Scan(src any) error {
	if text, ok := src.(string); ok {
		return json.Unmarshal([]byte(text), c.v)
	}
	return nil
}
