package traffic

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/text/value"
)

// A Reply is how an app's model writes its answers.
type Reply struct {
	// Call names the tool whose arguments are the reply, if it is no text.
	Call string `json:"call,omitempty"`
	// Before and After stand around the answer, as a heading or a code fence does.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Members are those of a reply that is a JSON object. It lies within the objects of Within, the outermost first.
	Members []Member `json:"members,omitempty"`
	Within  []string `json:"within,omitempty"`
	// Separator stands between the labels of a text that has several. It is "[" for a JSON list.
	Separator string `json:"separator,omitempty"`
}

// A Member is one of a JSON reply.
type Member struct {
	Name string `json:"name"`
	// Holds is one of the constants below, or "" for a member that always has the value Blank.
	Holds string `json:"holds,omitempty"`
	// Blank is the JSON that it has when there is nothing to put in it, or "" if it is then left out.
	Blank string `json:"blank,omitempty"`
	// Quoted reports that its values are JSON texts, and Plain that they are all numbers, dates or truth values in their simplest spelling.
	Quoted bool `json:"quoted,omitempty"`
	Plain  bool `json:"plain,omitempty"`
}

// What a member holds.
const (
	HoldsAnswer     = "answer"
	HoldsField      = "field"
	HoldsConfidence = "confidence" // from 0 to 1
	HoldsPercent    = "percent"
	// HoldsRemark is the model's reasoning, which is no part of the answer and is left empty.
	HoldsRemark = "remark"
)

var (
	fenced         = regexp.MustCompile("(?s)^(```\\w*\\s*)?(\\{.*\\})(\\s*```)?$")
	remarkName     = regexp.MustCompile(`(?i)^(reason|reasoning|rationale|explanation|justification|thoughts?|thinking|analysis|chain_?of_?thought)$`)
	confidenceName = regexp.MustCompile(`(?i)^(confidence(_?(score|level))?|probability|certainty)$`)
	plainValue     = regexp.MustCompile(`^(-?\d+(\.\d+)?|\d{4}-\d\d-\d\d|true|false)$`)
	closesAnswer   = regexp.MustCompile(`(?s)(?:[\s.。!*"'\]` + "`" + `]|</).*$`)
)

type pair struct {
	name string
	raw  json.RawMessage
}

// membersOf returns the members of a JSON object in order, or nil for any other text.
func membersOf(text string) (members []pair) {
	if !strings.HasPrefix(text, "{") || !json.Valid([]byte(text)) {
		return nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	for _, _ = decoder.Token(); decoder.More(); { // the text is valid, so nothing fails
		name, _ := decoder.Token()
		var raw json.RawMessage
		_ = decoder.Decode(&raw)
		members = append(members, pair{name.(string), raw})
	}
	return append([]pair{}, members...)
}

func memberOf(object []pair, name string) json.RawMessage {
	if at := slices.IndexFunc(object, func(p pair) bool { return p.name == name }); at >= 0 {
		return object[at].raw
	}
	return nil
}

// object returns the members of the object that holds a reply's answer, or nil.
func (r Reply) object(text string) []pair {
	match := fenced.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return nil
	}
	object := membersOf(match[2])
	for _, name := range r.Within {
		object = membersOf(string(memberOf(object, name)))
	}
	return object
}

func same(text string) string { return text }

// repeats reports whether values come again so often that they are labels.
func repeats(values []string) bool { return distinct(values, strings.ToLower) <= max(2, len(values)/2) }

func learnReply(log []Exchange) (r Reply) {
	r.Call, _ = commonest(log, func(e Exchange) string { return e.Call })
	var texts []string
	for _, e := range log {
		if e.Call == r.Call {
			texts = append(texts, strings.TrimSpace(e.Reply))
		}
	}
	if objects := keep(texts, func(text string) bool { return r.object(text) != nil }); 2*len(objects) > len(texts) {
		r.Before, _ = commonest(objects, func(text string) string { return fenced.FindStringSubmatch(text)[1] })
		r.After, _ = commonest(objects, func(text string) string { return fenced.FindStringSubmatch(text)[3] })
		r.learnMembers(objects)
		r.joinLabels(log)
		return r
	}
	if lists := keep(texts, func(text string) bool { return strings.HasPrefix(text, "[") && json.Valid([]byte(text)) }); 2*len(lists) > len(texts) {
		r.Separator = "["
		return r
	}
	for _, separator := range []string{", ", ",", "; ", ";", " | ", "|", "\n"} {
		if r.Separator == "" && slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, separator) }) {
			r.Separator = separator
		}
	}
	// A stray reply must not hide what the others have in common.
	counts := map[string]int{}
	for _, text := range texts {
		counts[text]++
	}
	if usual := keep(texts, func(text string) bool { return counts[text] >= max(2, len(texts)/100) }); repeats(texts) && distinct(usual, same) > 1 {
		if r.Before = templateStart(sharedStart(usual)); r.Before == "" {
			r.Before = usual[0][:len(sharedStart(usual))-len(strings.TrimLeft(sharedStart(usual), "*"))]
		}
		r.After = closesAnswer.FindString(sharedEnd(trimEach(usual, r.Before, "")))
		if strings.HasPrefix(r.After, " ") && len(strings.Fields(r.After)) < severalWords { // the last word of each label
			r.After = r.After[len(strings.TrimRight(r.After, ".。!")):]
		}
	}
	return r
}

func (r *Reply) learnMembers(texts []string) {
	var objects [][]pair
	var names []string
	counts := map[string]int{}
	for _, text := range texts {
		object := r.object(text)
		objects = append(objects, object)
		for _, p := range object {
			if counts[p.name]++; counts[p.name] == 1 {
				names = append(names, p.name)
			}
		}
	}
	if len(names) == 1 && !slices.ContainsFunc(objects, func(o []pair) bool { return membersOf(string(memberOf(o, names[0]))) == nil }) {
		r.Within = append(r.Within, names[0])
		r.learnMembers(texts)
		return
	}
	var answers []int
	isLabel := false
	for _, name := range keep(names, func(name string) bool { return counts[name] > len(texts)/100 }) {
		var raws, values []string
		for _, object := range objects {
			raw := memberOf(object, name)
			raws = append(raws, string(raw))
			if v := value.FromJSON(raw); v != "" && v != "[]" {
				values = append(values, v)
			}
		}
		m := Member{Name: name, Holds: HoldsField, Blank: "null", Plain: !slices.ContainsFunc(values, func(v string) bool { return !plainValue.MatchString(v) })}
		m.Quoted = 2*len(keep(raws, func(raw string) bool { return len(raw) > 2 && raw[0] == '"' })) > len(values)
		if blanks := keep(raws, func(raw string) bool { v := value.FromJSON([]byte(raw)); return v == "" || v == "[]" }); len(blanks) > 0 {
			m.Blank, _ = commonest(blanks, same)
		}
		switch {
		case len(names) > 1 && distinct(raws, same) == 1 && len(texts) > 2:
			m.Holds, m.Blank = "", raws[0]
		case len(names) > 1 && remarkName.MatchString(name) && m.Quoted && (!repeats(values) || slices.ContainsFunc(values, func(v string) bool { return len(strings.Fields(v)) > severalWords })):
			m.Holds, m.Blank = HoldsRemark, `""`
		case len(names) > 1 && confidenceName.MatchString(name) && m.Plain:
			if m.Holds = HoldsConfidence; slices.ContainsFunc(values, func(v string) bool { n, _ := strconv.ParseFloat(v, 64); return n > 10 }) {
				m.Holds = HoldsPercent
			} else if slices.ContainsFunc(values, func(v string) bool { n, _ := strconv.ParseFloat(v, 64); return n > 1 }) {
				m.Holds, answers = HoldsField, append(answers, len(r.Members))
			}
		default:
			var items []string
			for _, v := range values {
				if strings.HasPrefix(v, "[") {
					items = append(items, value.Items(v)...)
				} else {
					items = append(items, v)
				}
			}
			answers, isLabel = append(answers, len(r.Members)), repeats(items) && !slices.ContainsFunc(items, value.Nested)
		}
		r.Members = append(r.Members, m)
	}
	if len(answers) == 1 && isLabel {
		r.Members[answers[0]].Holds = HoldsAnswer
	}
}

// Named returns the names of the members that hold something.
func (r Reply) Named(holds string) (names []string) {
	for _, m := range keep(r.Members, func(m Member) bool { return m.Holds == holds }) {
		names = append(names, m.Name)
	}
	return names
}

// Read returns the answer in a reply: a label, a list of them, an object of fields, or free text. It is "" for a reply that is not in the form.
func (r Reply) Read(text string) string {
	if r.Members == nil {
		return strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), r.Before), r.After))
	}
	object := r.object(text)
	if object == nil {
		return ""
	} else if names := r.Named(HoldsAnswer); len(names) > 1 {
		return joined(object, names)
	} else if names != nil {
		raw := memberOf(object, names[0])
		if bytes.HasPrefix(raw, []byte("[")) {
			return value.JSON(raw)
		}
		return value.FromJSON(raw)
	}
	var fields []string
	for _, name := range r.Named(HoldsField) {
		fields = append(fields, value.JSON(name)+":"+cmp.Or(string(memberOf(object, name)), "null"))
	}
	return "{" + strings.Join(fields, ",") + "}"
}

// An Answer is what a stored version made of an input. Labels is not nil, or Fields is not, or else Text is its label or its free text.
type Answer struct {
	Text       string
	Labels     []string
	Fields     map[string]string
	Confidence *float64
}

// Write returns an answer as the model would have written it, and whether it can be.
func (r Reply) Write(a Answer) (string, bool) {
	if r.Members == nil {
		if a.Labels != nil && r.Separator == "[" {
			a.Text = value.JSON(a.Labels)
		} else if a.Labels != nil {
			a.Text = strings.Join(a.Labels, cmp.Or(r.Separator, ", "))
		}
		return r.Before + a.Text + r.After, a.Fields == nil && a.Text != "" && (r.Separator != "[" || json.Valid([]byte(a.Text)))
	}
	var members []string
	for _, m := range r.Members {
		text, known := "", true
		switch m.Holds {
		case HoldsAnswer:
			if text, known = a.Text, a.Fields == nil; len(r.Named(HoldsAnswer)) > 1 {
				text, known = partOf(a.Text, m.Name)
			} else if a.Labels != nil && m.Quoted {
				text = strings.Join(a.Labels, ", ")
			} else if a.Labels != nil {
				text = value.JSON(a.Labels)
			}
		case HoldsField:
			text, known = a.Fields[m.Name]
		case HoldsConfidence, HoldsPercent:
			if known = a.Confidence != nil; known {
				text = strconv.FormatFloat(math.Round(100**a.Confidence)/map[string]float64{HoldsConfidence: 100, HoldsPercent: 1}[m.Holds], 'f', -1, 64)
			}
		}
		switch {
		case !known || text != "" && !m.Quoted && !json.Valid([]byte(text)):
			return "", false
		case text == "":
			text = m.Blank
		case m.Quoted:
			text = value.JSON(text)
		}
		if text != "" {
			members = append(members, value.JSON(m.Name)+": "+text)
		}
	}
	object := "{" + strings.Join(members, ", ") + "}"
	for _, name := range slices.Backward(r.Within) {
		object = "{" + value.JSON(name) + ": " + object + "}"
	}
	return r.Before + object + r.After, json.Valid([]byte(object))
}

// Agree reports whether two replies hold the same answer.
func (r Reply) Agree(a, b string) bool {
	a, b = r.Read(a), r.Read(b)
	if r.Named(HoldsField) != nil {
		theirs := membersOf(b)
		return a != "" && b != "" && !slices.ContainsFunc(membersOf(a), func(p pair) bool {
			return !value.Equal(value.FromJSON(p.raw), value.FromJSON(memberOf(theirs, p.name)))
		})
	}
	items := func(text string) (all []string) {
		parts := []string{text}
		if strings.HasPrefix(text, "[") && json.Valid([]byte(text)) {
			parts = value.Items(text)
		} else if r.Separator != "" {
			parts = strings.Split(text, r.Separator)
		}
		for _, part := range parts {
			all = append(all, strings.ToLower(strings.Trim(part, " \n.\"'*")))
		}
		slices.Sort(all)
		return all
	}
	return slices.Equal(items(a), items(b))
}

// Outline shows the form to a reader.
func (r Reply) Outline() string {
	outline := "…"
	if r.Members != nil {
		var members []string
		for _, m := range r.Members {
			members = append(members, value.JSON(m.Name)+": "+cmp.Or(map[string]string{"": m.Blank, HoldsRemark: m.Blank}[m.Holds], "…"))
		}
		outline = "{" + strings.Join(members, ", ") + "}"
	}
	for _, name := range slices.Backward(r.Within) {
		outline = "{" + value.JSON(name) + ": " + outline + "}"
	}
	if r.Call != "" {
		return r.Call + "(" + outline + ")"
	}
	return r.Before + outline + r.After
}
