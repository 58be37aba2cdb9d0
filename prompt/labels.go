package prompt

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
)

var multilabelPart = part{
	in: func(p Prompt) bool { return p.Multilabel },
	check: func(p Prompt) error {
		if len(p.Labels) == 0 || p.Calibration != nil || p.Positive != "" || p.MaxLabels < 0 {
			return errors.New("several labels a row need labels, and allow no calibration, positive label or negative limit")
		}
		return nil
	},
	lines: func(p Prompt) []Part {
		if p.MaxLabels > 0 {
			return []Part{{"labels a row", fmt.Sprint("any number; the model may name up to ", p.MaxLabels)}}
		}
		return []Part{{"labels a row", "any number"}}
	},
	format: 2,
	media:  everyMedium,
}

// labelsShape asks for all the labels that apply, in one list.
type labelsShape struct {
	labelShape
	most int
}

func newLabelsShape(p Prompt) labelsShape {
	s := labelsShape{newLabelShape(p), cmp.Or(p.MaxLabels, len(p.Labels))}
	if s.enforce && p.Options.ReplyTokens == 0 {
		s.maxTokens *= s.most
	}
	return s
}

func (s labelsShape) guide() string {
	if !s.enforce {
		return ""
	}
	return "Answer with a JSON list of every label that applies, or [] if none does. The labels are: " + strings.Join(s.names, ", ") + s.definitions
}

func (labelsShape) example(_ int, e Example) (suffix, answer string) {
	return "", value.List(value.Items(e.Answer))
}

func (s labelsShape) queries(*input) []query {
	q := query{maxTokens: s.maxTokens}
	if s.enforce {
		q.schema = fmt.Appendf(nil, `{"type":"array","items":{"type":"string","enum":%s},"maxItems":%d}`, value.JSON(s.names), s.most)
	}
	return []query{q}
}

func (s labelsShape) read(_ *input, replies []llm.Reply) reading {
	text := replytext.Answer(replies[0].Text)
	found, ok := s.parse(text, replies[0].Finish == llm.Cut)
	if !ok {
		return unusable(replies[0], "the reply names no label, and does not say that none applies")
	}
	labels := slices.DeleteFunc(slices.Clone(s.names), func(name string) bool { return !slices.Contains(found, name) })
	return reading{Answer: Answer{Text: text, Labels: labels}}
}

// parse reads labels from a reply's JSON list, or an object that marks each, or else from a list in plain text.
func (s labelsShape) parse(text string, cut bool) (found []string, ok bool) {
	lists := text
	for object := range replytext.Objects(text) {
		if raw, has := member(object, "labels"); has {
			lists = string(raw)
		}
		for _, name := range s.names {
			var marked *bool
			if raw, has := member(object, name); has && json.Unmarshal(raw, &marked) == nil && marked != nil {
				if ok = true; *marked {
					found = append(found, name)
				}
			}
		}
	}
	if ok {
		return found, true
	}
	for list := range replytext.Lists(lists) {
		var named []string
		for _, item := range list {
			if name, known := s.labelNamed(value.FromJSON(item)); known {
				named = append(named, name)
			}
		}
		if named == nil && len(list) > 0 {
			continue
		} else if ok && !slices.Equal(named, found) { // one of the two may be of labels that do not apply
			return nil, false
		}
		found, ok = named, true
	}
	if ok || cut { // prose that stops short may have been on its way to more labels
		return found, ok
	}
	if slices.Contains([]string{"none", "null", "no label", "no labels"}, fold(undressed(text))) {
		found, _ = s.listed(text) // it may be a label
		return found, true
	}
	paragraph, _, _ := strings.Cut(strings.TrimSpace(tag.ReplaceAllString(text, "\n")), "\n\n")
	return s.listed(s.withoutHeading(paragraph))
}

var (
	itemEnd    = regexp.MustCompile(`\s*(?:[,;|/+&\n，、；]\s*(?:and\s)?|\sand\s|\]\s*\[|$)`)
	itemNumber = regexp.MustCompile(`^\d+[.)]\s+`)
)

// listed returns the labels of a text in which every item is a label. A label may itself hold a separator.
func (s labelsShape) listed(text string) (found []string, ok bool) {
	const mostParts = 8 // of one label
	ends := itemEnd.FindAllStringIndex(text, -1)
	for from := 0; from < len(text); {
		name, last := "", min(len(ends), mostParts)-1
		for ; last >= 0; last-- {
			if name, ok = s.stated(itemNumber.ReplaceAllString(text[from:ends[last][0]], "")); ok {
				break
			}
		}
		if last < 0 {
			return nil, false
		}
		found, from, ends = append(found, name), ends[last][1], ends[last+1:]
	}
	return found, ok
}

func labelsAnswer(d evidence.Decision) Answer {
	return Answer{Text: value.List(d.Answers()), Labels: d.Answers(), Confidence: new(d.Confidence()), Top: likeliestFirst(d), Unsure: d.Unfamiliar}
}
