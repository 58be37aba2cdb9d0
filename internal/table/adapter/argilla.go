package adapter

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
)

// argilla reads records with their "fields" and "responses", or flattened to
// columns such as "topic.responses", which in Argilla 1 is "topic". Suggestions are a model's, and never answers.
func argilla(t *sheet.Table) *format {
	r := first(t)
	nested := len(object(r.get("fields"))) > 0 && r.has("responses")
	questions := feedbackQuestions(t)
	if !nested && questions == nil && !slices.ContainsFunc(r, func(c cell) bool { return strings.HasSuffix(c.name, ".responses") }) {
		return nil
	}
	return &format{name: "Argilla", nested: nested, convert: func(record row) item {
		var it item
		responses := map[string]int{}
		respond := func(question string, answer cell, status string) {
			if status == "discarded" || status == "draft" {
				it.skipped = "the response was discarded or is a draft"
				return
			}
			if responses[question]++; responses[question] > len(it.annotations) {
				it.annotations = append(it.annotations, annotation{})
			}
			a := &it.annotations[responses[question]-1]
			a.cells = append(a.cells, argillaAnswer(question, answer))
		}
		it.cells = object(record.get("fields")).as(columns.Input)
		it.cells = append(it.cells, object(record.get("metadata"))...)
		for _, question := range object(record.get("responses")) {
			for _, c := range list(question.text) {
				response := object(c.text)
				answer, _ := response.find("value")
				respond(question.name, answer, response.get("status"))
			}
		}
		for _, c := range list(record.get("responses")) { // Argilla 1 lists them by user
			response := object(c.text)
			for _, question := range object(response.get("values")) {
				answer, _ := object(question.text).find("value")
				respond(question.name, answer, response.get("status"))
			}
		}
		for _, c := range record.without("fields", "metadata", "responses", "suggestions", "vectors").as(columns.Ignored, "id", "_server_id", "external_id", "status", "inserted_at", "updated_at") {
			if question, ok := strings.CutSuffix(c.name, ".responses"); ok {
				answers := list(c.text)
				statuses := append(list(record.get(c.name+".status")), make(row, len(answers))...)
				for i, answer := range answers {
					respond(question, answer, statuses[i].text)
				}
			} else if slices.Contains(questions, c.name) {
				for _, response := range feedbackResponses(c.text) {
					answer, _ := response.find("value")
					respond(c.name, answer, response.get("status"))
				}
			} else if !argillaAside.MatchString(c.name) {
				it.cells = append(it.cells, c)
			}
		}
		return it
	}}
}

// argillaAside matches the columns that hold suggestions, and the details of responses.
var argillaAside = regexp.MustCompile(`\.responses\.|\.suggestion|-suggestion(-metadata)?$`)

// argillaAnswer knows a rating and a choice of several labels by their types.
func argillaAnswer(question string, answer cell) cell {
	answer.name = question
	switch items := list(answer.text); {
	case !answer.json || answer.text == "" || len(items) > 0 && items[0].json:
		return answer
	case strings.HasPrefix(answer.text, "["):
		return labelsCell(question, items.texts())
	}
	return labelsCell(question, []string{answer.text})
}
