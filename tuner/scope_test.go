package tuner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
	"gonum.org/v1/gonum/floats"
)

// byTopic embeds a text near its topic, which is its first word, and near its label. It cuts texts of over 60 bytes.
func byTopic(text string) llm.Embedding {
	topic, _, _ := strings.Cut(text, " ")
	v, ofTopic, ofLabel, noise := make([]float64, 48), chance(topic), chance(colourOf(text)), chance(text)
	for i := range v {
		v[i] = 2*ofLabel.NormFloat64() + ofTopic.NormFloat64() + noise.NormFloat64()/2
	}
	e := llm.Embedding{Truncated: len(text) > 60}
	for _, x := range v {
		e.Vector = append(e.Vector, float32(x/floats.Norm(v, 2)))
	}
	return e
}

// topicRows returns rows on 12 topics, each of which belongs to one label.
func topicRows(n int, tail string) []dataset.Row {
	rows := make([]dataset.Row, n)
	for i := range rows {
		rows[i] = row(i+2, fmt.Sprintf("t%d %s %x%s", i%12, cues[colours[i%3]], chance(i).Uint64(), tail), colours[i%3])
	}
	return rows
}

// tuneByTopic returns a tuned prompt, and the function that runs it.
func tuneByTopic(t *testing.T, rows []dataset.Row) (prompt.Prompt, func(text string) prompt.Answer) {
	s := server{chat: biased(0), embedder: embedFunc(byTopic)}
	p := tuneAll(t, tuner.Multiclass(colours), s.chat, thirds(rows), tuner.Settings{Embedder: s.embedder, EmbedModel: llm.Info{Name: "e"}}).Prompt
	return p, func(text string) prompt.Answer {
		answer, err := p.Run(t.Context(), s, prompt.Values{"content": text})
		if err != nil {
			t.Fatal(err)
		}
		return answer
	}
}

func TestANearMissIsOutOfScope(t *testing.T) {
	rows := topicRows(400, "")
	p, run := tuneByTopic(t, rows[:300])
	unsure := map[bool]int{}
	for i, row := range rows[300:] { // the same words and label, on a topic that no row has
		_, rest, _ := strings.Cut(row.Input["content"], " ")
		for text, inScope := range map[string]bool{row.Input["content"]: true, fmt.Sprintf("t%d %s", 12+i, rest): false} {
			if run(text).Unsure {
				unsure[inScope]++
			}
		}
	}
	if unsure[false] < 95 || unsure[true] > 8 {
		t.Errorf("unsure of %d of 100 rows out of scope, and of %d of 100 in scope", unsure[false], unsure[true])
	}
	if stored := value.JSON(p); !strings.HasPrefix(stored, `{"format":3,`) || slices.ContainsFunc(p.Sources, func(s prompt.Source) bool { return strings.Contains(string(s.Familiar), "cherry") }) {
		t.Errorf("stored as %.40s", stored)
	}
}

func TestACutTextIsUnsureUnlessTheRowsWereCutAlike(t *testing.T) {
	long := strings.Repeat(" and more", 8)
	for tail, unsure := range map[string]bool{"": true, long: false} {
		_, run := tuneByTopic(t, topicRows(150, tail))
		if got := run("t0 cherry 1234" + long); !got.Truncated || got.Unsure != unsure || got.Label != "red" {
			t.Errorf("tuned on rows of %d more bytes: %s", len(tail), value.JSON(got))
		}
		if got := run("t0 cherry 1234" + strings.Repeat(long, 10)); !got.Unsure {
			t.Errorf("a text ten times as long as any row is sure: %s", value.JSON(got))
		}
	}
}

func TestAStepNamesTheSourcesThatItsPromptHolds(t *testing.T) {
	w := newWorld(300, 4)
	result := tuneAll(t, tuner.Multiclass(colours), w.model(0), thirds(w.rows), tuner.Settings{MaxIterations: 2, Embedder: w.embedder(0), EmbedModel: llm.Info{Name: "e"}})
	step := stepsOf(result, "fit")[0]
	if assertEqual(t, kindsOf(step.Prompt), []string{"words"}); !strings.HasPrefix(step.Reason, "a classifier on words, without the model: ") {
		t.Errorf("the step says %q", step.Reason)
	}
}
