package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/text/grade"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// methodTitles says in plain words what the keys of [tuner.Result.NoModel] are.
var methodTitles = map[string]string{
	"words alone": "word classifier", "embeddings alone": "embedding classifier", "words and embeddings": "both classifiers", "tagger alone": "trained tagger",
	"all null": "every field empty", "input copied": "the input copied",
}

// noModelScores returns those of the methods that need no chat model, the best first.
func noModelScores(r tuner.Result) (scores []Score) {
	for method, score := range r.NoModel {
		scores = append(scores, Score{Name: "no model", Method: cmp.Or(methodTitles[method], method), Score: score})
	}
	slices.SortFunc(scores, func(a, b Score) int {
		return cmp.Or(cmp.Compare(grade.Merit(r.Metric, b.Score-a.Score), 0), cmp.Compare(a.Method, b.Method))
	})
	return scores
}

// modelAdds sets a result against the best method that needs no chat model. It is bad news if that method is as good.
func modelAdds(r tuner.Result) Finding {
	const noChat = "This version needs no chat model: what was trained on your rows answers alone."
	best := append(noModelScores(r), Score{})[0]
	needsNoChat := r.Prompt.NeedsNoChat()
	switch gain := grade.Merit(r.Metric, r.Best.Score-best.Score); {
	case needsNoChat && gain < 0:
		return Finding{Text: fmt.Sprintf("%s On these rows, %q scores %s more.", noChat, best.Method, say.Score(-gain))}
	case needsNoChat:
		return Finding{Text: noChat}
	case best.Method == "" || r.ScoredOn != catalog.OnTest: // the classifiers alone are scored only on test rows
		return Finding{}
	case gain > 0:
		return Finding{Text: fmt.Sprintf("On these rows the model adds %s to the best method without it, %q.", say.Score(gain), best.Method)}
	case gain == 0:
		return Finding{fmt.Sprintf("With no model, %q equals the tuned prompt, so on these rows the model adds nothing. A larger one may do better.", best.Method), true}
	}
	return Finding{fmt.Sprintf("With no model, %q beats the tuned prompt, so on these rows the model adds nothing. A larger one may do better.", best.Method), true}
}

// A Stage is one of the things that answer a version's rows, with the rows that it answered.
type Stage struct {
	tuner.StageMeasure
	Title, Share string
}

// StageTitle says what answers at a stage.
func StageTitle(name string) string {
	return cmp.Or(map[string]string{
		prompt.StageFitted: "the classifier alone", prompt.StageModel: "the model", prompt.StageReasoned: "the model, after reasoning", prompt.StageEscalated: "the larger model",
	}[name], name)
}

func stages(m tuner.Measure) (all []Stage) {
	var rows int
	for _, s := range m.Stages {
		rows += s.Rows
	}
	for _, s := range m.Stages {
		all = append(all, Stage{s, StageTitle(s.Name), Percent(float64(s.Rows) / float64(rows))})
	}
	return all
}

// unsure says how many rows are marked unsure, and how many of the others are wrong. It returns "" if there is no limit and no row is unsure.
func unsure(m tuner.Measure, limit *prompt.ErrorLimit) string {
	var unsure int
	for _, o := range m.Outcomes {
		if o.Answer.Unsure {
			unsure++
		}
	}
	coverage, measured := m.Metrics["coverage"]
	if !measured || limit == nil && unsure == 0 {
		return ""
	}
	text := fmt.Sprintf("It is unsure of %s of %s, so its coverage is %s.", say.Number(unsure), say.Count(len(m.Outcomes), "row"), say.Score(coverage))
	if coverage > 0 {
		text += fmt.Sprintf(" Of the answers that it is sure of, %.1f%% are wrong (covered_error).", 100*m.Metrics["covered_error"])
	}
	switch {
	case limit == nil:
		return text
	case limit.MinConfidence > 1:
		return fmt.Sprintf("%s An error of at most %.3g%% could not be promised, so every answer is unsure.", text, 100*limit.Rate)
	}
	return fmt.Sprintf("%s The limit is %.3g%%.", text, 100*limit.Rate)
}
