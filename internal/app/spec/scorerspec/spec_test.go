package scorerspec_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/internal/app/spec/scorerspec"
	"github.com/prompttune/prompttune/scorer"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"Token_F1":                   "[token-f1]",
		"rougeL=2, judge=.5":         "[rouge-l=2 judge=0.5]",
		`chrf,regex=3:^\d{1,2}:a=b$`: `[chrf pattern=3:^\d{1,2}:a=b$]`,
	} {
		if specs, err := scorerspec.Parse([]string{text}); fmt.Sprint(specs) != want {
			t.Errorf("%q gave %v, %v; want %s", text, specs, err, want)
		}
	}
}

func TestParseErrors(t *testing.T) {
	for text, want := range map[string]string{
		"bleu": "choose from checklist,", "": "no scorer", "chrf:2": "chrf=2", "max-words": "max-words:50", "max-words=20": "max-words:50",
		"chrf=0": "above 0", "chrf=NaN": "above 0", "max-chars:-1": "above 0", "pattern:(": "missing closing",
		"checklist:;": "no quality", "checklist:tone=": "NAME=KEYWORD", "command:a | b": "without a shell", "command:a 'b": "unclosed",
	} {
		if _, err := scorerspec.Parse([]string{text}); !errors.Is(err, scorer.ErrSettings) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestChecklists(t *testing.T) {
	specs, err := scorerspec.Parse([]string{"checklist:polite=please, thank; steel,lid;", "prompt-checklist:brief=short"})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []scorer.Result{{Score: 2.0 / 3, Feedback: "Missing: lid."}, {Score: 1}} {
		if got, err := specs[i].Scorer.Score(t.Context(), scorer.Case{Prompt: "Keep it short.", Output: "Steel, thanks."}); got != want {
			t.Errorf("%v gave %+v, %v", specs[i], got, err)
		}
	}
}

func TestSplitCommandExpandsNothing(t *testing.T) {
	got, err := scorerspec.SplitCommand(`run "two words" $HOME '$(date)' * 'a|b'`)
	if want := []string{"run", "two words", "$HOME", "$(date)", "*", "a|b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("chrf=2,checklist:a=b,c;d")
	f.Add(`command:x "y z"`)
	f.Fuzz(func(t *testing.T, text string) {
		specs, _ := scorerspec.Parse([]string{text})
		for _, spec := range specs {
			if again, err := scorerspec.Parse([]string{spec.String()}); err != nil || again[0].String() != spec.String() {
				t.Errorf("%v read back as %v, %v", spec, again, err)
			}
		}
	})
}
