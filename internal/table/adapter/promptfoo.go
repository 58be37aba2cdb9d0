package adapter

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/value"
)

var (
	assertion = regexp.MustCompile(`(?s)^([a-z][a-z0-9-]*)(?:\([\d.]+\))?(?::\s*(.*))?$`)
	// answerAssertions hold the answer wanted. pieceAssertions hold a piece of it, which is the answer only if it is a label.
	answerAssertions = strings.Fields("equals similar levenshtein factuality rouge-n bleu gleu meteor")
	pieceAssertions  = strings.Fields("contains icontains starts-with")
	// bareAssertions are rules that need no value.
	bareAssertions = regexp.MustCompile(`^(not-)?(is-(json|xml|sql|html|refusal|valid-.*)|i?contains-(json|xml|sql|html)|model-graded-.*|answer-relevance|context-(recall|relevance|faithfulness)|conversation-relevance|perplexity-score)$`)
	// valueAssertions are rules only with a value, since a label may have the same name. So is any type with a hyphen.
	valueAssertions = strings.Fields("regex javascript python ruby fn eval grade webhook file package classifier moderation cost latency perplexity pi guardrails")
)

// promptfoo reads test cases: a table of variables with __expected, or objects with "vars" and "assert".
func promptfoo(t *sheet.Table) *format {
	r := first(t)
	nested := len(object(r.get("vars"))) > 0 && r.has("assert")
	if !nested && !r.has("__expected", "__expected1") {
		return nil
	}
	labels := promptfooLabels(t, nested)
	return &format{name: "promptfoo", nested: nested, convert: func(test row) item {
		cells, asserts := promptfooTest(test, nested)
		for _, kind := range slices.Concat(answerAssertions, pieceAssertions) {
			if text := asserts.get(kind); text != "" && (slices.Contains(answerAssertions, kind) || labels(text)) {
				return answered(cells, cell{name: "__expected", text: text})
			}
		}
		if len(asserts) > 0 {
			return item{cells: cells, skipped: "the assertions give a rule and no answer"}
		}
		return item{cells: cells}
	}}
}

// promptfooTest returns a test's variables and notes, and its assertions named by their types.
func promptfooTest(test row, nested bool) (cells, asserts row) {
	for _, c := range test {
		switch {
		case nested && c.name == "vars":
			cells = append(cells, object(c.text).as(columns.Input)...)
		case nested && c.name == "assert":
			for _, a := range list(c.text) {
				asserts = append(asserts, cell{name: object(a.text).get("type"), text: object(a.text).get("value")})
			}
		case isExpected(c):
			if strings.TrimSpace(c.text) != "" {
				asserts = append(asserts, parseAssertion(c.text))
			}
		case nested || strings.HasPrefix(c.name, "__"):
			cells = append(cells, row{c}.as(columns.Ignored)...)
		default:
			cells = append(cells, row{c}.as(columns.Input)...)
		}
	}
	for i, a := range asserts { // a value may be a variable, which is then no input, or a file
		for j, variable := range cells {
			if len(template.Used(asserts[i].text, []string{variable.name})) > 0 && slices.Contains(answerAssertions, a.name) {
				asserts[i].text = template.Fill(asserts[i].text, map[string]string{variable.name: variable.text})
				if asserts[i].text == variable.text {
					cells[j].role = columns.Ignored
				}
			}
		}
		if strings.HasPrefix(a.text, "file://") || variableRef.MatchString(asserts[i].text) {
			asserts[i].name = "rule"
		}
	}
	return cells, asserts
}

var variableRef = regexp.MustCompile(`\{\{ *[\w.]+ *(\|[^{}]*)?\}\}`)

// promptfooLabels returns whether a piece that an answer must have is a label: another
// test must equal it, or the file's tests as a whole ask for the same few again and again.
func promptfooLabels(t *sheet.Table, nested bool) func(string) bool {
	exact, pieces, n := map[string]bool{}, map[string]bool{}, 0
	for _, rec := range t.Head {
		_, asserts := promptfooTest(rowOf(t, rec), nested)
		exact[value.Key(asserts.get("equals"))] = true
		if piece := asserts.get(append([]string{"equals"}, pieceAssertions...)...); piece != "" {
			pieces[value.Key(piece)], n = true, n+1
		}
	}
	return func(piece string) bool { return exact[value.Key(piece)] || len(pieces) > 1 && 2*len(pieces) <= n }
}

func isExpected(c cell) bool { return strings.HasPrefix(strings.ToLower(c.name), "__expected") }

// parseAssertion reads "type: value". A text with no known type must be equalled.
func parseAssertion(text string) cell {
	m := assertion.FindStringSubmatch(strings.TrimSpace(text))
	if m != nil && (bareAssertions.MatchString(m[1]) || m[2] != "" && (strings.Contains(m[1], "-") || slices.Contains(slices.Concat(answerAssertions, pieceAssertions, valueAssertions), m[1]))) {
		return cell{name: m[1], text: m[2]}
	}
	return cell{name: "equals", text: text}
}
