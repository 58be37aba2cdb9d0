package diff_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/versions/diff"
	"github.com/prompttune/prompttune/prompt"
)

func TestWords(t *testing.T) {
	for _, tc := range [][3]string{
		{"Sort the ticket.", "Sort the tickets.", "Sort the [ticket]{tickets}."},
		{"Is it very bad?", "Is it quite good?", "Is it [very bad]{quite good}?"},
		{"one\ntwo", "one\n\ntwo", "one\n{\n}two"},
		{"请分类工单", "请回答工单", "请[分类]{回答}工单"},
		{"naïve", "naïveté", "[naïve]{naïveté}"},
		{"", "new", "{new}"},
	} {
		var got strings.Builder
		for _, span := range diff.Words(tc[0], tc[1]) {
			marks := map[diff.Op][2]string{diff.Removed: {"[", "]"}, diff.Added: {"{", "}"}}[span.Op]
			got.WriteString(marks[0] + span.Text + marks[1])
		}
		if got.String() != tc[2] {
			t.Errorf("got %q, want %q", got.String(), tc[2])
		}
	}
}

func FuzzWordsSpellBothTexts(f *testing.F) {
	f.Add("a b c\r\n", "c b \xff 丁寧")
	f.Fuzz(func(t *testing.T, from, to string) {
		var a, b string
		for _, span := range diff.Words(from, to) {
			if span.Op != diff.Added {
				a += span.Text
			}
			if span.Op != diff.Removed {
				b += span.Text
			}
		}
		if a != from || b != to {
			t.Errorf("the spans spell %q and %q", a, b)
		}
	})
}

func example(text string) prompt.Example {
	return prompt.Example{Input: prompt.Values{"content": text}, Answer: "bug"}
}

func TestVersions(t *testing.T) {
	calibration := func(bias float64) *prompt.Calibration {
		return &prompt.Calibration{Classes: []prompt.Class{{Name: "bug", Bias: bias}}}
	}
	from := catalog.Version{Prompt: prompt.Prompt{
		Examples: []prompt.Example{example("a"), example("b")}, Calibration: calibration(1),
		Retrieval: &prompt.Retrieval{Pool: []prompt.Example{example("x"), example("y")}},
	}}
	to := catalog.Version{Prompt: prompt.Prompt{
		Examples: []prompt.Example{example("b"), example("c")}, Calibration: calibration(2),
		Retrieval: &prompt.Retrieval{Pool: []prompt.Example{example("y"), example("x")}},
		Options:   prompt.Options{Temperature: 0.5},
	}}
	d := diff.Versions(from, to)
	want := diff.Examples{Removed: []prompt.Example{example("a")}, Added: []prompt.Example{example("c")}, Kept: 1}
	if delta := cmp.Diff(want, d.Examples); delta != "" {
		t.Error(delta)
	}
	if len(d.Changes) != 2 || d.Changes[0].Part != "calibration" || d.Changes[1] != (diff.Change{Part: "temperature", To: "0.5"}) {
		t.Errorf("changes: %+v", d.Changes)
	}
	if d.Same || d.TextChanged() || !d.Pool.Reordered {
		t.Errorf("got %+v", d)
	}
	if d := diff.Versions(from, from); !d.Same || len(d.Changes) > 0 || d.Examples.Changed() || d.Pool.Changed() {
		t.Errorf("a version differs from itself: %+v", d)
	}
}

func TestScoresAreComparedOnTheSameRows(t *testing.T) {
	score := func(on string, x float64) catalog.Score {
		return catalog.Score{Metric: "f1", Value: x, ScoredOn: on, Metrics: map[string]float64{"accuracy": 1, "f1": x}}
	}
	baseline := catalog.Version{Scores: []catalog.Score{score(catalog.OnValidation, 0.5), score(catalog.OnTest, 0.4)}}
	d := diff.Versions(baseline, catalog.Version{Scores: []catalog.Score{score(catalog.OnValidation, 0.7)}})
	if m := d.Metrics[0]; d.Caveat != "" || m.Name != "f1" || *m.From != 0.5 || *m.To != 0.7 {
		t.Errorf("got %+v", d)
	}
	d = diff.Versions(baseline, catalog.Version{Scores: []catalog.Score{score(catalog.OnTraining, 1)}})
	if !strings.Contains(d.Caveat, "test rows and the other on training rows") {
		t.Errorf("caveat: %q", d.Caveat)
	}
}

// TestEveryPartOfAPromptShows fails when a prompt gains a field that package describe does not know.
func TestEveryPartOfAPromptShows(t *testing.T) {
	var p prompt.Prompt
	var change func(path string, v reflect.Value)
	change = func(path string, v reflect.Value) {
		switch v.Kind() {
		case reflect.Struct:
			for field, member := range v.Fields() {
				change(path+"."+field.Name, member)
			}
			return
		case reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			change(path, v.Elem())
			return
		case reflect.Slice:
			if v.Type() == reflect.TypeFor[json.RawMessage]() {
				break
			}
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			change(path, v.Index(0))
			return
		case reflect.Map:
			return
		}
		var before prompt.Prompt
		data, err := p.MarshalJSON()
		if err != nil || before.UnmarshalJSON(data) != nil {
			t.Fatal("the prompt cannot be copied")
		}
		other, ok := map[reflect.Kind]any{reflect.String: "x", reflect.Bool: true, reflect.Int: 1, reflect.Uint8: 1, reflect.Float64: 0.5, reflect.Slice: `{"type":"string"}`}[v.Kind()]
		if !ok {
			t.Fatalf("%s is of a new kind", path)
		}
		v.Set(reflect.ValueOf(other).Convert(v.Type()))
		d := diff.Versions(catalog.Version{Prompt: before}, catalog.Version{Prompt: p})
		if !d.TextChanged() && len(d.Changes) == 0 && !d.Examples.Changed() && !d.Pool.Changed() {
			t.Errorf("a change of %s does not show: describe it, and see that package export carries it or says that it is lost", path)
		}
	}
	change("Prompt", reflect.ValueOf(&p).Elem())
}
