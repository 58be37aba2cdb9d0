package tuner_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
	"gonum.org/v1/gonum/floats"
)

// A world makes rows whose labels are known in part to each kind of evidence: some rows
// hold their label's cue word, and others a number by which only a model can tell.
type world struct {
	rows   []dataset.Row
	labels map[string]string // by text
}

// newWorld returns n rows. Every so many has no cue.
func newWorld(n, every int) world {
	w := world{labels: map[string]string{}}
	for i := range n {
		random := chance("row", i)
		label := colours[random.IntN(3)]
		text := fmt.Sprintf("a %d by %d parcel", random.IntN(1e6), random.IntN(1e6))
		if i%every != 0 {
			text += " of " + cues[label]
		}
		w.rows, w.labels[text] = append(w.rows, row(i+2, text, label)), label
	}
	return w
}

// model leans to the right label by signal standard deviations.
func (w world) model(signal float64) *recorder {
	return &recorder{answer: func(req llm.Request) llm.Reply {
		noise, top := chance(signal, last(req)), []llm.Token{{Text: "the", Logprob: -20}}
		for _, label := range colours {
			top = append(top, llm.Token{Text: label, Logprob: -10 + noise.NormFloat64()})
			if label == w.labels[last(req)] {
				top[len(top)-1].Logprob += signal
			}
		}
		return llm.Reply{Text: "red", Tokens: []llm.Token{{Top: top}}}
	}}
}

// embedder gives vectors that lean to the right label by signal standard deviations.
func (w world) embedder(signal float64) embedFunc {
	return func(text string) llm.Embedding {
		noise, v := chance("embed", text), make([]float64, 6)
		for i := range v {
			v[i] = 3 + noise.NormFloat64()
		}
		if i := slices.Index(colours, w.labels[text]); i >= 0 {
			v[i] += signal
		}
		e := llm.Embedding{Truncated: len(text) > 100}
		for _, x := range v {
			e.Vector = append(e.Vector, float32(x/floats.Norm(v, 2)))
		}
		return e
	}
}

type embedFunc func(string) llm.Embedding

func (f embedFunc) Embed(_ context.Context, texts []string) (list []llm.Embedding, _ error) {
	for _, text := range texts {
		list = append(list, f(text))
	}
	return list, nil
}

// A server is a model that provides an embedder and a larger model, as a real client does.
type server struct {
	chat, large llm.Model
	embedder    llm.Embedder
	digest      string
}

func (s server) Generate(ctx context.Context, req llm.Request) (llm.Reply, error) {
	return s.chat.Generate(ctx, req)
}

func (s server) Embedder(_ context.Context, name string) (llm.Embedder, llm.Info, error) {
	return s.embedder, llm.Info{Name: name, Digest: s.digest}, nil
}

func (s server) Model(_ context.Context, name string) (llm.Model, llm.Info, error) {
	return s.large, llm.Info{Name: name}, nil
}

func stagesOf(p prompt.Prompt) (names []string) {
	for _, stage := range p.Stages {
		names = append(names, stage.Name)
	}
	return names
}

func kindsOf(p prompt.Prompt) (kinds []string) {
	for _, source := range p.Sources {
		kinds = append(kinds, source.Kind)
	}
	return kinds
}

func TestTheModelIsAskedOnlyWhereTheWordsAreUnsure(t *testing.T) {
	w := newWorld(450, 4)
	result := tuneAll(t, tuner.Multiclass(colours), w.model(3), thirds(w.rows), tuner.Settings{MaxIterations: 3})
	assertEqual(t, stagesOf(result.Prompt), []string{"fitted", "model"})
	if words := result.NoModel["words alone"]; words > 0.9 || result.Best.Score < 0.97 || result.Best.Metrics["calibration_error"] > 0.05 {
		t.Errorf("%v, and %.2f from the words alone", result.Best.Metrics, words)
	}
	if fitted := result.Best.Stages[0]; fitted.Name != "fitted" || fitted.Rows < 100 || fitted.Rows > 125 || fitted.Score < 0.98 {
		t.Errorf("of 150 rows, 112 of them with a cue: %+v", result.Best.Stages)
	}
	for _, o := range result.Best.Outcomes {
		if (o.Cost.Requests == 0) != (o.Answer.Stage == "fitted") || o.Answer.Top[0] != (prompt.Likely{Label: o.Answer.Label, Probability: *o.Answer.Confidence}) {
			t.Fatalf("%+v", o)
		}
	}
}

func TestUselessEvidenceIsLeftOut(t *testing.T) {
	for name, c := range map[string]struct {
		every           int
		model, embedder float64
		stages, kinds   []string
	}{
		"only the words know":     {4, 0, 0, []string{"fitted"}, []string{"words"}},
		"only the embedder knows": {1, 0, 3, []string{"fitted"}, []string{"embedding"}},
	} {
		w := newWorld(300, c.every)
		settings := tuner.Settings{MaxIterations: 3, Embedder: w.embedder(c.embedder), EmbedModel: llm.Info{Name: "e"}}
		result := tuneAll(t, tuner.Multiclass(colours), w.model(c.model), thirds(w.rows), settings)
		if !slices.Equal(stagesOf(result.Prompt), c.stages) || !slices.Equal(kindsOf(result.Prompt), c.kinds) || len(result.Prompt.Examples) > 0 {
			t.Errorf("%s: %v", name, result.Prompt.Parts())
		}
		for method, score := range result.NoModel {
			if len(result.NoModel) != 4 || result.Best.Score < score-0.03 {
				t.Errorf("%s: %.2f loses to %s in %v", name, result.Best.Score, method, result.NoModel)
			}
		}
	}
	w := newWorld(300, 1)
	all, alone := tuneAll(t, tuner.Multiclass(colours), w.model(2), thirds(w.rows), tuner.Settings{MaxIterations: 3}), tune(t, tuner.Multiclass(colours), w.model(2), thirds(w.rows), tuner.Settings{MaxIterations: 2})
	if all.Best.Score < alone.Best.Score-0.015 || !slices.Equal(stagesOf(all.Prompt), []string{"model"}) {
		t.Errorf("where only the model knows, %.2f against its own %.2f: %v", all.Best.Score, alone.Best.Score, all.Prompt.Parts())
	}
}

func TestAStoredVersionRunsAsItWasScored(t *testing.T) {
	w := newWorld(300, 2)
	w.rows[3].Input["content"] += strings.Repeat(" and more", 20)
	s := server{chat: w.model(1.5), large: w.model(5), embedder: w.embedder(1.5), digest: "one"}
	result := tuneAll(t, tuner.Multiclass(colours), s.chat, thirds(w.rows), tuner.Settings{
		MaxIterations: 3, Concurrency: 3, Embedder: s.embedder, EmbedModel: llm.Info{Name: "e", Digest: "one"}, Escalate: s.large, EscalateModel: llm.Info{Name: "large"},
	})
	assertEqual(t, stagesOf(result.Prompt), []string{"fitted", "model", "escalated"})
	if result.Best.Score < 0.97 || !strings.Contains(strings.Join(result.Notes, " "), "e read only the start of 1 row (line 5)") {
		t.Errorf("score %.2f, notes %q", result.Best.Score, result.Notes)
	}
	var p prompt.Prompt
	if stored := value.JSON(result.Prompt); json.Unmarshal([]byte(stored), &p) != nil || !strings.HasPrefix(stored, `{"format":3,`) {
		t.Fatalf("stored as %.80s", stored)
	}
	for _, o := range result.Best.Outcomes {
		got, err := p.Run(t.Context(), s, o.Row.Input)
		if assertEqual(t, got, o.Answer); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := p.Run(t.Context(), s.chat, w.rows[0].Input); err == nil || !strings.Contains(err.Error(), "embedding model e") {
		t.Errorf("with no embedder: %v", err)
	}
	s.digest = "two"
	if _, err := p.Run(t.Context(), s, w.rows[0].Input); !errors.Is(err, prompt.ErrOtherModel) {
		t.Errorf("with another embedder: %v", err)
	}
}

func TestALargerModelThatIsNoBetterGetsNoRows(t *testing.T) {
	w := newWorld(300, 2)
	result := tuneAll(t, tuner.Multiclass(colours), w.model(3), thirds(w.rows), tuner.Settings{MaxIterations: 3, Escalate: w.model(0.5), EscalateModel: llm.Info{Name: "large"}})
	if slices.Contains(stagesOf(result.Prompt), "escalated") || !strings.Contains(strings.Join(result.Notes, " "), "no row is sent to it") {
		t.Errorf("%v, notes %q", stagesOf(result.Prompt), result.Notes)
	}
}

func TestAnErrorLimitHoldsOnFreshRows(t *testing.T) {
	w := newWorld(1500, 3)
	split := dataset.Split{Learn: w.rows[:150], Validation: w.rows[150:300], Test: w.rows[300:]}
	for _, modelOnly := range []bool{false, true} {
		settings := tuner.Settings{MaxIterations: 3, MaxError: 0.08, ModelOnly: modelOnly, Mutator: inTurn("")}
		result := tuneAll(t, tuner.Multiclass(colours), w.model(map[bool]float64{false: 0.5, true: 2}[modelOnly]), split, settings)
		if m := result.Best.Metrics; m["accuracy"] > 0.9 || m["covered_error"] > 0.08 || m["coverage"] < 0.5 {
			t.Errorf("model only %v: accuracy %.3f, coverage %.3f at an error of %.3f", modelOnly, m["accuracy"], m["coverage"], m["covered_error"])
		}
	}
}

func TestTooFewRowsPromiseNothing(t *testing.T) {
	result := tuneAll(t, tuner.Multiclass(colours), biased(3), thirds(colourRows(60)), tuner.Settings{MaxError: 0.01})
	if m := result.Best.Metrics; m["coverage"] != 0 || m["accuracy"] != 1 || !strings.Contains(strings.Join(result.Notes, " "), "at least 230 rows") {
		t.Errorf("%v, notes %q", m, result.Notes)
	}
	_, err := tuner.Tune(t.Context(), tuner.Multiclass(colours), biased(3), prompt.Prompt{}, thirds(colourRows(60)), tuner.Settings{MaxError: 0.1, Plain: true})
	if !errors.Is(err, tuner.ErrSettings) {
		t.Errorf("a plain prompt with an error limit gave %v", err)
	}
}

func TestAnUnfamiliarTextIsUnsure(t *testing.T) {
	w := newWorld(150, 1000)
	p := tuneAll(t, tuner.Multiclass(colours), w.model(0), thirds(w.rows), tuner.Settings{}).Prompt
	for text, unsure := range map[string]bool{"a 12 by 34 parcel of lime": false, "who won the football yesterday": true, "Time for sublime football?": true, "": true} {
		got, err := p.Run(t.Context(), w.model(0), prompt.Values{"content": text})
		if err != nil || got.Unsure != unsure || (*got.Confidence < 0.5) != unsure {
			t.Errorf("%q: %s, %v", text, value.JSON(got), err)
		}
	}
}

func TestSourcesLearnFromTheRowsBeyondTheSample(t *testing.T) {
	var rows []dataset.Row
	for i := range 900 { // each code is in three rows, which are far apart
		rows = append(rows, row(i+2, fmt.Sprintf("%x x%d", chance(i%300).Uint64(), i), colours[i%3]))
	}
	split := dataset.Split{Learn: rows[:30], Validation: rows[30:60], Test: rows[60:120], Extra: rows[300:]}
	if result := tuneAll(t, tuner.Multiclass(colours), biased(0), split, tuner.Settings{MaxIterations: 2}); result.Best.Score < 0.95 {
		t.Errorf("score %.2f: %s", result.Best.Score, history(result))
	}
}

func TestTheSearchEndsWhenNoGainCouldShow(t *testing.T) {
	rows := colourRows(300)
	rows[100].Want = rows[101].Want // a wrong label keeps the score from the target
	mutator := inTurn("")
	result := tuneAll(t, tuner.Multiclass(colours), biased(2), thirds(rows), tuner.Settings{Mutator: mutator})
	if result.StopReason != tuner.StopConverged || len(mutator.requests) > 0 || !strings.Contains(strings.Join(result.Notes, " "), "ended early") {
		t.Errorf("stopped for %s after %s, notes %q", result.StopReason, history(result), result.Notes)
	}
}

func TestALaterTuneKeepsTheConfidence(t *testing.T) {
	w := newWorld(150, 1)
	first := tuneAll(t, tuner.Multiclass(colours), w.model(3), thirds(w.rows), tuner.Settings{MaxError: 0.2, Model: llm.Info{Digest: "old"}})
	perfect := &recorder{answer: func(req llm.Request) llm.Reply {
		return llm.Reply{Text: w.labels[last(req)], Tokens: w.model(9).answer(req).Tokens}
	}}
	for _, modelOnly := range []bool{false, true} {
		again, err := tuner.Tune(t.Context(), tuner.Multiclass(colours), perfect, first.Prompt, thirds(w.rows), tuner.Settings{ModelOnly: modelOnly, Model: llm.Info{Digest: "new"}})
		if err != nil || again.Baseline.Score != 1 || again.Best.Outcomes[0].Answer.Confidence == nil || again.Prompt.ErrorLimit.Rate != 0.2 {
			t.Errorf("model only %v: err %v after %s", modelOnly, err, history(again))
		}
	}
}

func TestTheTaggerProposesAndTheModelSettles(t *testing.T) {
	var rows []dataset.Row
	towns := map[string]string{}
	for i := range 240 { // in one row in four, nothing in the text tells the town from another name
		random := chance("town", i)
		names := []string{fmt.Sprintf("N%x", random.Uint32()), fmt.Sprintf("N%x", random.Uint32())}
		text := fmt.Sprintf("send %d boxes to %s for %s", i+1, names[0], names[1])
		if i%4 == 0 {
			text, names[0] = fmt.Sprintf("send %d boxes, %s or %s", i+1, names[0], names[1]), names[random.IntN(2)]
		}
		towns[text] = names[0]
		rows = append(rows, dataset.Row{Line: i + 2, Input: map[string]string{"content": text}, Want: map[string]string{"town": names[0], "count": fmt.Sprint(i + 1)}})
	}
	model := saying(func(req llm.Request) string {
		return value.JSON(map[string]string{"town": towns[last(req)], "count": "many"})
	})
	result := tuneAll(t, tuner.Extraction([]string{"town", "count"}), model, thirds(rows), tuner.Settings{MaxIterations: 3})
	if alone := result.NoModel["tagger alone"]; result.Best.Score < 0.98 || alone > 0.95 || alone < 0.9 || result.Best.Stages[0].Rows < 55 {
		t.Errorf("%.2f against %v, stages %+v: %s", result.Best.Score, result.NoModel, result.Best.Stages, history(result))
	}
}

// withLength is a task whose one move brings a new kind of source.
type withLength struct{ tuner.BuiltinTask }

func (withLength) Mutate(*tuner.State) []tuner.Move {
	return []tuner.Move{{Name: "length", Turns: 1, Propose: func(_ context.Context, s *tuner.State) (prompt.Prompt, error) {
		p := s.Best
		p.Sources, p.Stages = []prompt.Source{{Kind: "length"}}, []prompt.Stage{{Name: prompt.StageModel}}
		return p, nil
	}}}
}

func TestANewSourceAndStageNeedNoChangeToTheClimber(t *testing.T) {
	evidence.Kinds["length"] = evidence.Kind{Title: "length", Vector: func(r evidence.Row) evidence.Vector {
		return evidence.Vector{Features: []uint32{uint32(len(r.Text))}, Values: []float32{1}}
	}}
	defer delete(evidence.Kinds, "length")
	rows := colourRows(180)
	for i := range rows { // the length tells blue from the rest, and the model tells red from green
		rows[i].Input["content"] = fmt.Sprintf("%03d %-6s", i, map[string]string{"red": "cherry", "green": "lime", "blue": "a long text"}[colours[i%3]])
	}
	model := saying(func(req llm.Request) string { return cmp.Or(colourOf(last(req)), "red") })
	result := tuneAll(t, withLength{tuner.Multiclass(colours)}, model, thirds(rows), tuner.Settings{})
	assertEqual(t, result.Best.Stages, []tuner.StageMeasure{{Name: "fitted", Rows: 20, Score: 1}, {Name: "model", Rows: 40, Score: 1}})
}

func TestRetrievalGoesByEmbeddingsWhereTheyKnowMore(t *testing.T) {
	w := newWorld(180, 1)
	copier := saying(func(req llm.Request) string { return req.Messages[len(req.Messages)-2].Content })
	s := server{chat: copier, embedder: w.embedder(2.2)}
	result := tuneAll(t, tuner.Multiclass(colours), copier, thirds(w.rows), tuner.Settings{Shots: 4, Embedder: s.embedder, EmbedModel: llm.Info{Name: "e"}})
	steps := stepsOf(result, "retrieve")
	if len(steps) == 0 {
		t.Fatal(history(result))
	}
	p, right := steps[0].Prompt, 0
	p.Sources, p.Stages = nil, nil
	for _, row := range w.rows[120:] { // the model alone, which copies the nearest example
		if got, err := p.Run(t.Context(), s, row.Input); err == nil && got.Label == row.Want[dataset.Answer] {
			right++
		}
	}
	if right < 40 || !strings.HasPrefix(value.JSON(p), `{"format":2,`) {
		t.Errorf("%d of 60 rows retrieved their own label, with %v", right, p.Parts())
	}
	assertNoRowIsItsOwnExample(t, copier)
}
