package scorer_test

import (
	"errors"
	"testing"

	"github.com/prompttune/prompttune/scorer"
)

func rate(t *testing.T, template, reply string) scorer.Result {
	t.Helper()
	judge, err := scorer.NewJudge(says(reply), scorer.JudgeOptions{Criteria: "Be brief.", Template: "{output}\n" + template})
	if err != nil {
		t.Errorf("%q: %v", template, err)
		return scorer.Result{}
	}
	return must(judge.Score(t.Context(), scorer.Case{}))
}

func TestTheScaleIsTheTemplatesOwn(t *testing.T) {
	for template, want := range map[string]float64{
		"Rate it from 1 to 5.": 0.8, "Score (1-5):": 0.8, "Write a score that is an integer between 1 and 5.": 0.8, "Give it marks out of five.": 0.8,
		"From 1 (poor) to 5 (good).": 0.8, "Bewerte von 1 bis 5.": 0.8, "Puntúa de 1 a 5.": 0.8, "请打1到5分": 0.8, "满分5分": 0.8, "Use a 5-point scale.": 0.8,
		"Give 1-2 sentences, then rate from 0 to 4.": 1, "Rate from 0 to 100.": 0.04, "Rate from 1 to 10.": 0.4, "Reply as N/5.": 0.8,
	} {
		if got := rate(t, template, "4"); !near(got.Score, want) {
			t.Errorf("%q gave %+v, want %v", template, got, want)
		}
	}
	for reply, unscored := range map[string]bool{"7": true, "4/10": true, "Bewertung: 4 von 10": true, "4/5": false, "0": false} {
		if got := rate(t, "Rate from 0 to 5.", reply); got.Unscored != unscored {
			t.Errorf("%q gave %+v", reply, got)
		}
	}
	if got := rate(t, "Rate from 0.0 to 1.0.", "0.75"); !near(got.Score, 0.75) {
		t.Errorf("got %+v", got)
	}
}

func TestAnUnclearScaleIsAskedFor(t *testing.T) {
	for _, opts := range []scorer.JudgeOptions{
		{Template: "{output}\n1 = bad, 5 = good"}, {Template: "{output}\nRate tone 1-5 and facts 1-10."}, {Template: "{output}\nRate from -1 to 1."},
		{Template: "{output}\nRate from 1 to 10.", Mode: scorer.ModeWeighted},
	} {
		if _, err := scorer.NewJudge(says("4"), opts); !errors.Is(err, scorer.ErrSettings) {
			t.Errorf("%q gave %v", opts.Template, err)
		}
	}
}

func TestRatingsInOtherLanguages(t *testing.T) {
	for reply, want := range map[string]float64{
		"Bewertung: 8 von 10": 0.8, "Puntuación: 8 de 10": 0.8, "满分10分，我给7分。": 0.7, "评分：８分": 0.8, "Feedback: fine. [RESULT] 4": 0.4,
		"Note : 6 sur 10": 0.6, "Оценка: 9 из 10": 0.9, "Ich gebe 7 von 10 Punkten.": 0.7, "Bewertung: 4 von 5": 0, "满分5分，我给4分。": 0, "扣2分": 0,
	} {
		if got := rate(t, "Give a short reason, then a rating from 1 to 10.", reply); !near(got.Score, want) || got.Unscored != (want == 0) {
			t.Errorf("%q gave %+v, want %v", reply, got, want)
		}
	}
}

func TestAJudgeMustBeBetterThanChance(t *testing.T) {
	for wins, want := range map[[3]int]bool{{4, 4, 4}: true, {4, 2, 3}: true, {4, 0, 4}: false, {4, 4, 1}: false, {2, 2, 2}: false} {
		var trials []scorer.Trial
		for _, n := range wins {
			trials = append(trials, scorer.Trial{Wins: n, Rows: 4})
		}
		if got := scorer.BetterThanChance(trials); got != want {
			t.Errorf("%v of 4 gave %v", wins, got)
		}
	}
}

func TestAScaleThatMayRunBackwardsIsRefused(t *testing.T) {
	for template, refused := range map[string]bool{
		"Rate it from 1 (best) to 5 (worst).": true, "Rate from 1 to 5, where 1 is excellent and 5 is terrible.": true, "Rate 1-5. Lower is better.": true,
		"Rate 1-5, with 1 being the best.": true, "Rate 1-5 (5 = worst).": true, "Rate 1-5, from best to worst.": true, "Rate 1-5.\n1: no errors\n5: many errors": true,
		"Note von 1 (sehr gut) bis 6 (ungenügend).": true, "Puntúa de 1 a 5, donde 1 es excelente y 5 es pésimo.": true, "请打1到5分，1分最好，5分最差": true,
		"Rate from 1 (best) to 5 (worst). Higher is better.": true, "Rate it.": true, "Bewerte von eins bis fünf.": true, "请打分，满分五分": true, "Give a percentage.": true,

		"Rate from 1 (worst) to 5 (best).": false, "Rate 1-5, where 5 is excellent.": false, "Rate 1-5.\nScore 1: The answer is wrong.\nScore 5: No errors.": false,
		"Von 1 (schlecht) bis 5 (gut). Higher is better.": false, "1. Read it.\n2. Rate it from 1 to 5 (digits only), in 1 line.": false, "Rate it from one to five.": false,
	} {
		if _, err := scorer.NewJudge(says("4"), scorer.JudgeOptions{Template: "{output}\n" + template}); errors.Is(err, scorer.ErrSettings) != refused {
			t.Errorf("%q gave %v", template, err)
		}
	}
}

func TestARatingOnAnotherScaleInWordsIsNotScored(t *testing.T) {
	for reply, want := range map[string]float64{
		"Score: 4 stars out of five": 0, "Score: 4 stars out of 5": 0, "Score: 4 (out of five)": 0, "Score: 4 Sterne von fünf.": 0,
		"Score: 4 points out of ten": 0.4, "Score: 4 because of the rude tone at its end.": 0.4,
	} {
		if got := rate(t, "Rate from 1 to 10.", reply); !near(got.Score, want) || got.Unscored != (want == 0) {
			t.Errorf("%q gave %+v, want %v", reply, got, want)
		}
	}
}
