package prompt

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
)

// labelShape asks for one of the labels.
type labelShape struct {
	names       []string
	definitions string
	positive    string
	enforce     bool
	// shortlist allows only the labels of the examples retrieved.
	shortlist bool
	maxTokens int
	// asked is the prompt's own text, folded, and leadIns the headings on its last line, such as "tone" for "Tone:".
	asked   string
	leadIns []string
}

func newLabelShape(p Prompt) labelShape {
	s := labelShape{names: p.LabelNames(), positive: p.Positive, enforce: p.Enforce, shortlist: p.Retrieval.shortlists(), maxTokens: 256}
	for _, label := range p.Labels {
		s.definitions += definition(label.Name, label.Description)
	}
	texts := []string{p.Text}
	for _, turn := range p.Turns {
		texts = append(texts, turn.Content)
	}
	s.asked, s.leadIns = fold(strings.Join(texts, " ")), slices.Concat(lastHeadings(p.Text), lastHeadings(texts[len(texts)-1]))
	if s.enforce {
		s.maxTokens = 8 + len(slices.MaxFunc(s.names, func(a, b string) int { return len(a) - len(b) }))
	}
	s.maxTokens = cmp.Or(p.Options.ReplyTokens, s.maxTokens)
	return s
}

func (s labelShape) guide() string {
	switch {
	case !s.enforce:
		return ""
	case s.shortlist:
		return "Answer with the label of the example that is most like the text."
	}
	return "Answer with one of these labels: " + strings.Join(s.names, ", ") + s.definitions
}

func (s labelShape) example(_ int, e Example) (suffix, answer string) {
	if s.enforce {
		return "", value.JSON(e.Answer)
	}
	return "", e.Answer
}

func (s labelShape) queries(in *input) []query {
	q := query{maxTokens: s.maxTokens}
	if s.enforce {
		names := slices.DeleteFunc(slices.Clone(s.names), func(name string) bool {
			return s.shortlist && !slices.ContainsFunc(in.retrieved, func(e Example) bool { return e.Answer == name })
		})
		q.schema = []byte(`{"type":"string","enum":` + value.JSON(names) + `}`)
	}
	return []query{q}
}

func (s labelShape) read(_ *input, replies []llm.Reply) reading {
	text := replytext.Answer(replies[0].Text)
	label, problem := s.parse(text, replies[0].Finish == llm.Cut)
	if problem != "" || text == "" {
		return unusable(replies[0], problem)
	}
	return reading{Answer: Answer{Text: text, Label: label}}
}

// parse reads a label from a reply, trying the surest forms first: the whole reply,
// a JSON object's values, and a first or last sentence that gives a label, [YES] or [NO], and says nothing else.
// The first form that names any label decides, and must name only one.
func (s labelShape) parse(text string, cut bool) (label, problem string) {
	var quoted string
	if json.Unmarshal([]byte(text), &quoted) == nil {
		text, cut = quoted, false
	}
	for _, whole := range []string{text, undressed(text)} {
		if name, ok := s.labelNamed(whole); ok && (!cut || !s.goesOn(name)) {
			return name, ""
		}
	}
	if found, isJSON := s.inObjects(text); isJSON {
		return onlyLabel(found)
	}
	var found []string
	all := sentences(text)
	if cut && len(all) > 0 { // the last sentence stops short, and so may the reply's way to another label
		if last := len(all) - 1; !markedYesNo.MatchString(all[last].text) {
			all = all[:last]
		}
		if len(all) == 0 || !strings.Contains(all[0].text, "[") && !markedYesNo.MatchString(text) {
			return "", problemCut
		}
	}
	atAnEnd := false
	for i, sentence := range all {
		if name, ok := s.given(sentence.text, i == 0); ok {
			standsOut := i == 0 || i == len(all)-1 || strings.HasPrefix(sentence.text, "[") || markedYesNo.MatchString(sentence.text)
			found, atAnEnd = append(found, name), atAnEnd || standsOut && !sentence.runsOn || heading.MatchString(sentence.text)
		}
	}
	if atAnEnd {
		for _, mark := range markedYesNo.FindAllStringSubmatch(text, -1) { // any other mark must agree
			if name, ok := s.labelNamed(mark[1]); ok {
				found = append(found, name)
			}
		}
		return onlyLabel(found)
	} else if folded := fold(text); slices.ContainsFunc(s.names, func(name string) bool { return strings.Contains(folded, fold(name)) }) {
		return "", "the reply is not just one label, and may not mean the one in it"
	}
	return onlyLabel(nil)
}

// goesOn reports whether a label is the start of another.
func (s labelShape) goesOn(name string) bool {
	return slices.ContainsFunc(s.names, func(other string) bool { return other != name && strings.HasPrefix(fold(other), fold(name)) })
}

// inObjects returns the labels that a reply's JSON objects give: under a usual name, or else under one that leads to
// an answer. An object that also says false of something gives none, since that may be said of the label.
func (s labelShape) inObjects(text string) (found []string, isJSON bool) {
	for object := range replytext.Objects(text) {
		var usual, other []string
		isJSON = true
		for key, raw := range object {
			v := undressed(value.FromJSON(raw))
			name, isLabel := s.labelNamed(v)
			_, aboutLabel := s.labelNamed(key)
			switch {
			case isLabel && slices.Contains([]string{"label", "class", "category", "answer"}, fold(key)):
				usual = append(usual, name)
			case isLabel && (s.leadsIn(key) || strings.Contains(s.asked, fold(`"`+key+`"`))):
				other = append(other, name)
			case fold(v) == "false" && !aboutLabel:
				return nil, true
			}
		}
		if found = append(found, usual...); usual == nil {
			found = append(found, other...)
		}
	}
	return found, isJSON && (found != nil || strings.HasPrefix(text, "{"))
}

// given returns the label that one sentence of a reply gives. The first may open with a yes or a no.
func (s labelShape) given(sentence string, first bool) (string, bool) {
	if match := rating.FindStringSubmatch(sentence); match != nil && s.endsScale(match[2]) {
		sentence = strings.Replace(sentence, match[0], match[1], 1)
	}
	for _, text := range []string{sentence, s.withoutHeading(sentence), strings.TrimLeft(bracketedClause.FindString(sentence), ",，?？—"), leadingMark.ReplaceAllString(sentence, "$1")} {
		if name, ok := s.stated(text); ok {
			return name, true
		}
	}
	match := leadingYesNo.FindStringSubmatch(sentence)
	if match == nil || !first {
		return "", false
	}
	name, ok := s.labelNamed(match[1])
	if rest, stated := s.stated(sentence[len(match[0]):]); stated && (len(strings.Fields(sentence)) > 2 || rest == name) {
		return rest, true // as in "No, it is spam"
	} else if stated {
		return "", false
	}
	return name, ok
}

// bracketedClause matches a last clause that ends in brackets, as a prompt may ask for: "It wants money, so [YES]".
var bracketedClause = regexp.MustCompile(`[,，?？—][^,，?？—]*\][*.]*$`)

var (
	markedYesNo  = regexp.MustCompile(`(?i)\[(yes|no)\]`)
	leadingYesNo = regexp.MustCompile(`^(?i)\**(yes|no)\**[,:]`)
	// leadingMark matches a sentence that opens with [YES] or [NO] and goes on with a clause of its own.
	leadingMark = regexp.MustCompile(`(?s)^\**(\[(?i:yes|no)\])\**\s*[-–—,:(\p{Lu}\p{Lo}].*`)
)

// rating matches a mark with the end of its scale, as in "2/10" and "2 out of 10".
var rating = regexp.MustCompile(`(?i)\b(\d+) ?(?:/|out of) ?(\d+)\b`)

// endsScale reports whether the labels are whole numbers, of which top is the highest.
func (s labelShape) endsScale(top string) bool {
	end, _ := strconv.Atoi(top)
	return slices.Contains(s.names, top) && !slices.ContainsFunc(s.names, func(name string) bool {
		n, err := strconv.Atoi(name)
		return err != nil || n > end
	})
}

func onlyLabel(found []string) (label, problem string) {
	slices.Sort(found)
	switch found = slices.Compact(found); len(found) {
	case 0:
		return "", "the reply names no label"
	case 1:
		return found[0], ""
	}
	return "", "the reply names several labels"
}

// labelNamed returns the label that text is, as a whole.
func (s labelShape) labelNamed(text string) (string, bool) {
	for _, same := range []func(string) string{strings.TrimSpace, fold} {
		for _, label := range s.names {
			if same(text) == same(label) {
				return label, true
			}
		}
	}
	if number, ok := value.Number(text); ok {
		for _, label := range s.names {
			if own, _ := value.Number(label); own == number {
				return label, true
			}
		}
	}
	if yes := fold(text) == "yes"; s.positive != "" && len(s.names) == 2 && (yes || fold(text) == "no") {
		for _, label := range s.names {
			if (label == s.positive) == yes {
				return label, true
			}
		}
	}
	return "", false
}
