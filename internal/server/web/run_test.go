package web

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/runs"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

func runFile(t testing.TB, run runlog.Tuning) string {
	t.Helper()
	var b strings.Builder
	if err := WriteRun(&b, runs.Stored{Tuning: run}); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

var tags = regexp.MustCompile(`(?s)<style>.*</style>|<[^>]*>`)

// wantText checks that a reader of the page would see each phrase.
func wantText(t testing.TB, page string, phrases ...string) {
	t.Helper()
	text := strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(page, " "))), " ")
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("the page does not say %q:\n%s", phrase, text)
		}
	}
}

// linesBySet returns the source lines in each set of rows that has any.
func linesBySet(run runlog.Tuning) map[string][]int {
	lines := map[string][]int{}
	for _, set := range newRunView(runs.Stored{Tuning: run}, true).Sets {
		for _, r := range set.Rows {
			lines[set.Key] = append(lines[set.Key], r.Row.Line)
		}
	}
	return lines
}

func TestRowsOfLabels(t *testing.T) {
	want := map[string][]int{
		"fixed": {2, 3}, "broken": {4}, "wrong": {5, 9, 8, 4, 6}, "suspect": {5, 9},
		"cell-0-0": {2}, "cell-0-1": {5}, "cell-1-0": {4}, "cell-1-1": {3}, "cell-1-2": {6},
	}
	run := smallRun()
	run.Search = []tuner.Outcome{outcome(8, "bug", "billing", 0.6), outcome(9, "bug", "billing", 0.9), outcome(10, "bug", "bug", 0.9)}
	if diff := cmp.Diff(want, linesBySet(run)); diff != "" {
		t.Error(diff)
	}
}

func TestAListSaysWhichRowsAndWhoseAnswers(t *testing.T) {
	run := smallRun()
	run.Source, run.Search = "data/train.csv", []tuner.Outcome{outcome(5, "bug", "billing", 0.9)}
	run.Origins = runlog.Origins{Search: runlog.Origin{ScoredOn: "validation", File: run.Source}, Test: runlog.Origin{ScoredOn: "test", File: "data/held.csv"}}
	run.Steps = append(run.Steps, runlog.Step{Step: tuner.Step{Number: 4, Move: "refit", Kept: true}, Version: 3})
	const search = "1 validation row of train.csv, each as tickets@2 answered when it was fitted without that row"
	wantText(t, runFile(t, run),
		"Rows still wrong 3 3 test rows of held.csv, as tickets@3 answers. Line",
		"Rows that were wrong during the search 1 "+search,
		"in the data. 1 test row of held.csv, as tickets@3 answers. "+search,
		"5 held.csv test text of line 5", "5 train.csv validation text of line 5",
		"Rows fixed 2 2 test rows of held.csv, as tickets@3 answers. Before is tickets@1.")
	run.Origins.Test.File = "other/train.csv"
	wantText(t, runFile(t, run), "5 other/train.csv test", "5 data/train.csv validation")
	run.Origins = runlog.Origins{} // an older run may have had a test file
	wantText(t, runFile(t, run), "3 test rows, as tickets@3 answers.")
}

func TestAStepThatWasDroppedEarlyHasNoScore(t *testing.T) {
	run := smallRun()
	run.Steps[1].Measure, run.Steps[1].Gain = tuner.Measure{Score: 0.987, Rows: 20}, -0.05
	page := runFile(t, run)
	if wantText(t, page, "2 rewrite the text not kept -0.050 20"); strings.Contains(page, "0.987") {
		t.Error("the page shows a score on half of the rows")
	}
}

func TestRunNamesItsScorerAndItsLimit(t *testing.T) {
	criteria := strings.Repeat("Be brief. ", 20) + "Name the colour."
	run := runs.Stored{Tuning: smallRun()}
	run.State, run.Result.StopReason = runlog.Stopped, tuner.StopCalls
	run.TuneSettings.Plan.Scorer, run.TuneSettings.Spec.Search.MaxCalls = "judge (small:1b)", 300
	run.TuneSettings.Spec.Scoring.Criteria = criteria
	var page strings.Builder
	if err := WriteRun(&page, run); err != nil {
		t.Fatal(err)
	}
	wantText(t, page.String(), "Scored by judge (small:1b) Criteria "+criteria, "stopped at its limit of requests", "prompttune resume bcdfghj --max-calls 600")
}

// editedRun has a rule that changes one of the user's sentences, and then a calibration.
func editedRun() runlog.Tuning {
	run := smallRun()
	run.Steps[0].Prompt.Text = "Sort the ticket. Be polite."
	run.Steps[1].Prompt.Text, run.Steps[2].Prompt.Text = "Sort the ticket. A refund is billing.", "Sort the ticket. A refund is billing."
	run.Steps[1].Move, run.Steps[1].Kept, run.Steps[1].Version, run.Steps[1].Score, run.Steps[1].Gain = "rule", true, 2, 0.625, 0.125
	run.Steps[2].Version, run.Summary.Version, run.Steps[2].Prompt.ReasonTokens = 3, 3, 128
	run.Result.Dropped = []string{"Be polite."}
	run.Result.Best.Outcomes[2].Answer.Reason = "It names a price."
	return run
}

func TestRunShowsWhatBecameOfTheText(t *testing.T) {
	page := runFile(t, editedRun())
	wantText(t, page, "2 edit a rule +0.125 − Be polite. + A refund is billing.", "locks a passage. Be polite.",
		"pasted anywhere is tickets@2, which scored 0.625", "Reasoning: It names a price.")
	if !regexp.MustCompile(`Sort the ticket\. <del>Be[^<]*</del><ins>A`).MatchString(page) {
		t.Error("the changed words are not marked")
	}
	run := editedRun()
	run.Steps[0].Prompt, run.Steps[2].Prompt, run.Result.Dropped = run.Steps[1].Prompt, run.Steps[1].Prompt, nil
	page = runFile(t, run)
	if wantText(t, page, "It can be pasted anywhere"); strings.Contains(page, "Changes to the text") {
		t.Error("the page shows changes to a text that has none")
	}
}

func TestALongRowCanBeReadToItsEnd(t *testing.T) {
	run := smallRun()
	run.Result.Best.Outcomes[0].Row.Input["content"] = strings.Repeat("übel ", 400) + "The end."
	wantText(t, runFile(t, run), "übel Read on: 508 more characters übel", "übel The end.")
}

func TestWithNoConfidenceTwoPromptsMustAgreeToDoubtALabel(t *testing.T) {
	run := finished(runlog.Shape{Labels: []string{"billing", "bug"}},
		[]tuner.Outcome{outcome(2, "billing", "bug", 0), outcome(3, "bug", "bug", 0)},
		[]tuner.Outcome{outcome(2, "billing", "bug", 0), outcome(3, "bug", "billing", 0)})
	if diff := cmp.Diff([]int{2}, linesBySet(run)["suspect"]); diff != "" {
		t.Error(diff)
	}
	run.Steps = run.Steps[:2] // the starting prompt stays
	if lines := linesBySet(run)["suspect"]; lines != nil {
		t.Errorf("one prompt agrees with itself on lines %v", lines)
	}
}

func fieldRun() runlog.Tuning {
	row := func(line int, want, got string) tuner.Outcome {
		return tuner.Outcome{Row: dataset.Row{Line: line, Want: map[string]string{"city": want}}, Answer: prompt.Answer{Fields: map[string]string{"city": got}}}
	}
	rows := []tuner.Outcome{row(2, "Oslo", "oslo"), row(3, "Oslo", ""), row(4, "", "Rome"), row(5, "Oslo", "Rome")}
	run := finished(runlog.Shape{Fields: []string{"city"}}, rows, rows)
	run.Result.Baseline.Metrics, run.Result.Best.Metrics = tuner.Metrics{"field_city_accuracy": 0.125}, tuner.Metrics{"field_city_accuracy": 0.25}
	return run
}

func TestRowsOfFields(t *testing.T) {
	if diff := cmp.Diff(map[string][]int{"missed-0": {3}, "made-up-0": {4}, "wrong-0": {5}}, linesBySet(fieldRun())); diff != "" {
		t.Error(diff)
	}
	wantText(t, runFile(t, fieldRun()), "Wrong value city 0.125 0.250 1 1 1", "3 city: Oslo city: (missed)")
	run := fieldRun()
	run.Result.Best.Outcomes[0].Answer = prompt.Answer{Text: "{", Problem: "the reply was cut"}
	wantText(t, runFile(t, run), "Wrong value Unusable reply city 0.125 0.250 1 1 1 1")
}

func TestRowsOfFreeText(t *testing.T) {
	rated := func(line int, score float64, feedback string) tuner.Outcome {
		return tuner.Outcome{Row: dataset.Row{Line: line}, Answer: prompt.Answer{Text: "A mug."}, Score: score, Feedback: feedback, Unscored: score == 0}
	}
	run := finished(runlog.Shape{},
		[]tuner.Outcome{rated(2, 0.5, ""), rated(3, 0.1, "Too vague."), rated(4, 0.9, "")},
		[]tuner.Outcome{rated(2, 0.6, ""), rated(3, 0.8, ""), rated(4, 0, "")})
	if diff := cmp.Diff(map[string][]int{"fixed": {3, 2}}, linesBySet(run)); diff != "" {
		t.Error(diff)
	}
	wantText(t, runFile(t, run), "3 A mug. Scored 0.10. Too vague. A mug. Scored 0.80.")
}

func TestAccuracyAsTheThresholdRises(t *testing.T) {
	want := []cutoff{{0, 1, 0.4}, {0.5, 0.8, 0.5}, {0.7, 0.6, 2.0 / 3}, {0.9, 0.4, 0.5}}
	view := newRunView(runs.Stored{Tuning: smallRun()}, true)
	if diff := cmp.Diff(want, view.Cutoffs()); diff != "" {
		t.Error(diff)
	}
	if marks := view.Coverage().Marks; len(marks) != 5 || marks[0].X != 1 || marks[4].X != 0.2 {
		t.Errorf("want a mark for each of five confidences, from all rows to one; got %v", marks)
	}
}

func TestRunSaysWhereItStands(t *testing.T) {
	unfinished := func(r *runlog.Tuning, state runlog.State) {
		r.State, r.Search, r.Result, r.Summary = state, r.Result.Best.Outcomes, nil, nil
	}
	for want, change := range map[string]func(*runlog.Tuning){
		"Better: accuracy went from 0.200 to 0.400 on 5 test rows.": func(*runlog.Tuning) {},

		"About 1,200 test rows would settle it":     func(r *runlog.Tuning) { r.Result.Verdict, r.Result.RowsToSettle = tuner.Inconclusive, 1200 },
		"on 5 training rows. No rows were held out": func(r *runlog.Tuning) { r.Result.Verdict, r.Result.ScoredOn = tuner.Unmeasured, "training" },
		`"word classifier" beats the tuned prompt`:  func(r *runlog.Tuning) { r.Result.NoModel["words alone"] = 0.7 },
		"Running: score the test rows 3 of 5 requests": func(r *runlog.Tuning) {
			unfinished(r, runlog.Running)
			r.Progress = runlog.Progress{Stage: "test", Done: 3, Total: 5}
		},
		"Best so far · tickets@2 0.900": func(r *runlog.Tuning) {
			unfinished(r, runlog.Interrupted)
			r.Steps = append(r.Steps, runlog.Step{Step: tuner.Step{Number: 4, Move: "refit", Kept: true}, Version: 3})
		},
		"failed the server is gone": func(r *runlog.Tuning) {
			unfinished(r, runlog.Failed)
			r.Steps, r.Search, r.Error = nil, nil, "the server is gone"
		},
		"still gets wrong 1 1 learn row, as the search answered with tickets@2. Line Input Wanted Answer 9 text of line 9 bug billing": func(r *runlog.Tuning) {
			unfinished(r, runlog.Waiting)
			r.Question = &runlog.Question{Wrong: []tuner.Outcome{outcome(9, "bug", "billing", 0)}}
		},
	} {
		run := smallRun()
		change(&run)
		wantText(t, runFile(t, run), want)
	}
}

func TestRunFileStandsAlone(t *testing.T) {
	page := runFile(t, largeRun(77, 300))
	targets := regexp.MustCompile(`(?:(?:href|src)="#?|popovertarget=")([^"]*)"`).FindAllStringSubmatch(page, -1)
	if len(targets) < 77 {
		t.Errorf("%d links, want one for each cell that has rows", len(targets))
	}
	for _, target := range targets {
		if !strings.Contains(page, `id="`+target[1]+`"`) {
			t.Errorf("%s is not in the file", target[1])
		}
	}
}

func wantNoMarkup(t *testing.T, where, page string) {
	t.Helper()
	if strings.Contains(page, "<script>") || strings.Contains(page, "<img") || !strings.Contains(page, "&lt;script&gt;") {
		t.Errorf("%s does not show markup as text:\n%s", where, page)
	}
}

func TestRunFileShowsMarkupAsText(t *testing.T) { wantNoMarkup(t, "the file", runFile(t, markupRun())) }
