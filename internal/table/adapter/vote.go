package adapter

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/text/pyliteral"
	"github.com/prompttune/prompttune/internal/text/value"
)

// A question is what annotators answer under one name.
type question struct {
	name string
	role columns.Role
	// list reports that an answer is spans, or may be several labels.
	list bool
}

func (c *conversion) noteQuestions(annotations []annotation) {
	for _, a := range merged(annotations) {
		for _, answer := range a.cells {
			q := c.questions[answer.name]
			if q == nil {
				q = &question{name: answer.name, role: cmp.Or(answer.role, columns.Answer)}
				c.questions[q.name], c.asked = q, append(c.asked, q)
			}
			if items := list(answer.text); answer.role == columns.Label {
				q.role, q.list = columns.Label, q.list || len(items) > 1
			} else if answer.json && len(items) > 0 {
				q.list = true
			}
		}
	}
}

// merged joins the lists that one annotator gave in several annotations.
func merged(annotations []annotation) (all []annotation) {
	place := map[string]int{}
	for _, a := range annotations {
		i, ok := place[a.by]
		if !ok || a.by == "" {
			place[a.by], all = len(all), append(all, a)
			continue
		}
		joined := a.cells[0]
		had, _ := pyliteral.List(all[i].cells[0].text)
		more, _ := pyliteral.List(joined.text)
		items := slices.SortedFunc(slices.Values(append(had, more...)), func(a, b json.RawMessage) int { return bytes.Compare(a, b) })
		joined.text = value.JSON(slices.CompactFunc(items, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }))
		all[i].cells = row{joined}
	}
	return all
}

// decide returns the answer of most annotators, and if they disagree, what was done about it.
func (q *question) decide(annotations []annotation) (answer cell, disagreement string) {
	var votes row
	for _, a := range merged(annotations) {
		vote, _ := a.cells.find(q.name)
		if items, ok := pyliteral.List(vote.text); ok && !q.list && q.role == columns.Label {
			vote = cellOf(q.name, append(items, nil)[0])
		}
		if q.list && vote.text == "" { // the annotator found nothing to mark
			vote = cell{text: "[]", json: true}
		}
		if vote.text != "" {
			votes = append(votes, vote)
		}
	}
	if len(votes) < 2 {
		return append(votes, cell{})[0], ""
	}
	counts, most := map[string]int{}, 0
	for _, vote := range votes {
		counts[voteKey(vote)]++
		most = max(most, counts[voteKey(vote)])
	}
	leaders := slices.DeleteFunc(slices.Clone(votes), func(vote cell) bool { return counts[voteKey(vote)] < most })
	const majority = "the majority's answer was taken"
	switch common := commonItems(votes); {
	case most == len(votes):
		return votes[0], ""
	case len(leaders) == most:
		return leaders[0], majority
	case q.list && len(common) > 0:
		return cell{text: value.JSON(common), json: true}, majority
	case !q.list && q.role != columns.Label:
		return leaders[len(leaders)-1], "there is no majority, so the last answer was taken"
	}
	return cell{}, "there is no majority, so no answer was taken"
}

// voteKey is the same for equal answers, and for lists in any order.
func voteKey(vote cell) string {
	if items := list(vote.text); len(items) > 0 {
		return strings.Join(slices.Sorted(slices.Values(items.texts())), "\x00")
	}
	return value.Key(vote.text)
}

// commonItems returns the items that more than half of the lists have.
func commonItems(votes row) (common []json.RawMessage) {
	counts := map[string]int{}
	for _, vote := range votes {
		items, _ := pyliteral.List(vote.text)
		for _, item := range items {
			if counts[string(item)]++; counts[string(item)] == len(votes)/2+1 {
				common = append(common, item)
			}
		}
	}
	return common
}
