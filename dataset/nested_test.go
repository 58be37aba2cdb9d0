package dataset_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/dataset"
)

func refuses(t *testing.T, err error, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !errors.Is(err, dataset.ErrData) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal with %q", err, want)
		}
	}
}

func TestNestedFilesGiveTheirTickets(t *testing.T) {
	for _, name := range []string{"traces", "wrapped", "think", "weights", "preferences", "contents", "items"} {
		set := load(t, "testdata/nested/"+name+".jsonl")
		equal(t, name, set.Counts, map[string]int{"billing": 6, "bug": 6, "shipping": 6})
		equal(t, name, set.Task+": "+strings.Split(brief(set), " | ")[0], "multiclass: I was charged twice for March => billing")
		if strings.Contains(strings.Join(set.Warnings, ""), "non_preferred") {
			t.Errorf("%s: %q", name, set.Warnings)
		}
	}
	_, err := dataset.Load("testdata/nested/pictures.jsonl", dataset.Options{})
	refuses(t, err, "line 1", "image_url")
}

// rowsOf fills each of three rows into a form: its text for <in> and its label for <out>.
func rowsOf(form string) (text string) {
	for _, row := range [][2]string{{"it broke", "bug"}, {"pay me", "billing"}, {"it died", "bug"}} {
		text += strings.NewReplacer("<in>", row[0], "<out>", row[1]).Replace(form) + "\n"
	}
	return text
}

const threeRows = twoRows + " | it died => bug"

func TestAMessageIsReadInAnyShapeAndPlace(t *testing.T) {
	const user = `{"role":"user","content":"<in>"}`
	after := func(rest string) string { return `{"messages":[` + user + "," + rest + `]}` }
	cases := map[string]reading{}
	for name, form := range map[string]string{
		"thinking as a part":   after(`{"role":"assistant","content":[{"type":"thinking","thinking":"hm"},{"type":"text","text":"<out>"}]}`),
		"thinking as a turn":   after(`{"role":"assistant","channel":"analysis","content":"hm"},{"role":"assistant","content":"<out>"}`),
		"thinking unopened":    after(`{"role":"assistant","content":"hm</think><out>"}`),
		"a thought":            `{"contents":[{"role":"user","parts":[{"text":"<in>"}]},{"role":"model","parts":[{"text":"hm","thought":true},{"text":"<out>"}]}]}`,
		"tool use":             after(`{"role":"assistant","content":[{"type":"text","text":"I will."},{"type":"tool_use","name":"<out>","input":{}}]}`),
		"an old call":          after(`{"role":"assistant","content":null,"function_call":{"name":"<out>","arguments":"{}"}}`),
		"a call and a result":  after(`{"role":"assistant","tool_calls":[{"function":{"name":"<out>","arguments":{"a":1}}}]},{"role":"tool","content":"done"}`),
		"a call in the text":   after(`{"role":"assistant","content":"<tool_call>{\"name\":\"<out>\",\"arguments\":{}}</tool_call>"}`),
		"a call as a part":     `{"contents":[{"role":"user","parts":[{"text":"<in>"}]},{"role":"model","parts":[{"functionCall":{"name":"<out>","args":{}}}]}]}`,
		"a call as a turn":     `{"conversations":[{"from":"human","value":"<in>"},{"from":"function_call","value":"{\"name\":\"<out>\"}"}]}`,
		"a weight of 0.0":      after(`{"role":"assistant","content":"<out>"},` + user + `,{"role":"assistant","content":"x","weight":0.0}`),
		"parts without a type": `{"system":[{"text":"Route."}],"messages":[{"role":"user","content":[{"text":"<in>"}]},{"role":"assistant","content":[{"text":"<out>"}]}]}`,
		"a logged request":     `{"request":{"model":"m","messages":[` + user + `]},"response":{"id":"c","choices":[{"message":{"role":"assistant","content":"<out>"}}]}}`,
		"output items":         `{"input":[` + user + `],"output":[{"type":"reasoning","summary":[]},{"type":"message","role":"assistant","content":[{"type":"output_text","text":"<out>"}]}]}`,
		"LangChain":            `{"inputs":{"messages":[{"type":"human","data":{"content":"<in>"}}]},"outputs":{"output":{"type":"ai","content":"<out>"}}}`,
		"a bare prompt":        `{"prompt":"<in>","chosen":{"role":"assistant","content":"<out>"},"rejected":{"role":"assistant","content":"x"}}`,
		"whole preferences":    `{"prompt":"<in>","rejected":[` + user + `,{"role":"assistant","content":"x"}],"chosen":[` + user + `,{"role":"assistant","content":"<out>"}]}`,
		"a bare answer":        `{"input":[` + user + `],"output":"<out>"}`,
		"a checked label":      `{"input":[` + user + `],"output":{"role":"assistant","content":"x"},"label":"<out>"}`,
		"an export's fields":   `{"input":{"chat":[` + user + `]},"expectedOutput":{"role":"assistant","content":"<out>"}}`,
		"one member":           `{"text":"<in>","expected":{"team":"<out>"}}`,
		"one member, deeper":   `{"id":1,"input":{"args":{"q":"<in>"}},"output":{"result":{"label":"<out>"}}}`,
		"a wrapped row":        `{"id":1,"record":{"item":{"body":"<in>","team":"<out>"}}}`,
		"a label among inputs": `{"input":{"text":"<in>","label":"<out>"}}`,
	} {
		cases[name] = reading{text: rowsOf(form), task: "classification", rows: threeRows}
	}
	cases["in a CSV file"] = reading{text: "input,output\n" + rowsOf(`"[{'role': 'user', 'content': '<in>'}]","{'role': 'assistant', 'content': '<out>'}"`), task: "classification", rows: threeRows}
	cases["several inputs"] = reading{text: rowsOf(`{"inputs":{"q":"<in>","context":"so"},"outputs":{"label":"<out>"}}`), task: "classification", rows: strings.ReplaceAll(threeRows, " =>", " + so =>")}
	cases["bare, then a message"] = reading{text: `{"input":"it broke","output":"bug"}{"input":"pay me","output":{"role":"assistant","content":"billing"}}{"input":"it died","output":"bug"}`, task: "classification", rows: threeRows}
	cases["an empty object"] = reading{text: `{"text":"so","outputs":{}}` + rowsOf(`{"text":"<in>","outputs":{"label":"<out>"}}`), task: "classification", rows: threeRows, warning: "left out 1 row (line 1)"}
	cases["a NUL after a label"] = reading{text: `{"text":"it broke","label":"bug\u0000"}{"text":"pay me","label":"billing"}{"text":"it died","label":"bug"}`, task: "classification", rows: threeRows}
	cases["one tool"] = reading{text: after(`{"role":"assistant","tool_calls":[{"function":{"name":"go","arguments":"{\"to\":\"in\"}"}}]}`), task: "extraction", rows: "<in> => to=in"}
	cases["two calls"] = reading{text: after(`{"role":"assistant","tool_calls":[{"function":{"name":"a"}},{"function":{"name":"b"}}]}`) + after(`{"role":"assistant","tool_calls":[{"function":{"name":"a"}}]}`), task: "multilabel", rows: `<in> => ["a","b"] | <in> => ["a"]`}
	cases["one field"] = reading{text: `{"text":"to Oslo","expected":{"city":"Oslo"}}`, task: "extraction", rows: "to Oslo => city=Oslo"}
	cases["a job is no role"] = reading{text: `{"text":"Bo is an assistant","expected":{"name":"Bo","role":"assistant"}}`, task: "extraction", rows: "Bo is an assistant => name=Bo role=assistant"}
	testReadings(t, cases)
}

func TestWhatIsNotTextIsRefused(t *testing.T) {
	for _, form := range []string{
		`{"contents":[{"role":"user","parts":[{"text":"<in>"},{"inline_data":{"data":"AA"}}]}],"label":"<out>"}`,
		`{"messages":[{"role":"user","content":[{"type":"input_audio","input_audio":{}}]}],"label":"<out>"}`,
		`{"messages":[{"role":"user","content":"<in>","images":["AA"]}],"label":"<out>"}`,
		`{"messages":[{"role":"user","content":"<image><in>"}],"images":["a.png"],"label":"<out>"}`,
		`{"input":[{"type":"text","text":"<in>"},{"type":"image","source":{}}],"label":"<out>"}`,
	} {
		_, err := dataset.Read(strings.NewReader(rowsOf(form)), "data", dataset.Options{})
		refuses(t, err, "line 1: a message has a part that is not text")
	}
	set, err := dataset.Load("testdata/nested/pictures.jsonl", dataset.Options{ContentColumns: []string{"messages.1.content.0.text"}})
	if err != nil || !strings.HasPrefix(brief(set), "What is wrong in picture 0? => billing") {
		t.Errorf("the text alone: %v", err)
	}
}

func TestUnknownJSONIsNotGuessedAndPathsReachIt(t *testing.T) {
	for form, paths := range map[string][2]string{
		`{"url":"/v1","call":{"n":1,"args":[{"q":"<in>"}]},"got":{"ms":3,"value":{"team":"<out>","p":1}}}`: {"call.args.0.q", "got.value.team"},
		`{"text":"<in>","response":{"id":"c","result":{"team":"<out>","p":0.5}}}`:                          {"", "response.result.team"},
		`{"text":"<in>","channel":"web","review":{"by":"al","label":"<out>"}}`:                             {"", "review.label"},
	} {
		_, err := dataset.Read(strings.NewReader(rowsOf(form)), "data", dataset.Options{})
		refuses(t, err, paths[:]...)
		opts := dataset.Options{ContentColumns: strings.Fields(paths[0]), LabelColumn: paths[1]}
		equal(t, form, brief(read(t, rowsOf(form), opts)), threeRows)
	}
	chat := rowsOf(`{"category":"x","messages":[{"role":"user","content":"<in>"},{"role":"assistant","content":"<out>"}]}`)
	testReadings(t, map[string]reading{
		"the last turn": {text: chat, opts: dataset.Options{LabelColumn: "messages[-1].content"}, task: "classification", rows: threeRows},
		"all turns":     {text: chat, opts: dataset.Options{ContentColumns: []string{"messages"}, LabelColumn: "assistant"}, task: "classification", rows: threeRows},
		"an input's":    {text: rowsOf(`{"input":{"q":"<in>","team":"<out>"},"output":"x"}`), opts: dataset.Options{LabelColumn: "input.team"}, task: "classification", rows: threeRows},
		"a content's":   {text: rowsOf(`{"content":{"q":"<in>","team":"<out>"}}`), opts: dataset.Options{LabelColumn: "content.team"}, task: "classification", rows: threeRows},
		"an export's":   {text: rowsOf(`{"data":{"text":"<in>"},"annotations":[],"meta":{"old":"<out>"}}`), opts: dataset.Options{LabelColumn: "meta.old"}, task: "classification", rows: threeRows},
		"fields":        {text: `{"text":"to Oslo","output":{"a":{"city":"Oslo"},"n":2}}`, opts: dataset.Options{Fields: []string{"output.a.city", "output.n"}}, task: "extraction", rows: "to Oslo => output.a.city=Oslo output.n=2"},
	})
}

func TestALabelIsTheSameWithAndWithoutQuotes(t *testing.T) {
	const mixed = "text,label\nit broke,\"\"\"bug\"\"\"\npay me,\"\"\"billing\"\"\"\nit died,bug"
	equal(t, "CSV", brief(read(t, mixed, dataset.Options{})), threeRows)
	equal(t, "JSON", brief(read(t, `{"text":"it broke","output":"\"bug\""}{"text":"pay me","output":"billing"}{"text":"it died","output":"bug"}`, dataset.Options{})), threeRows)
	stored := dataset.Shape{Task: dataset.Classification, Labels: []string{`"billing"`, `"bug"`}}
	equal(t, "a prompt's own spelling", read(t, mixed, dataset.Options{Like: stored}).Counts, map[string]int{`"billing"`: 1, `"bug"`: 2})
}

func TestOtherScriptsAndPrintedLists(t *testing.T) {
	equal(t, "Chinese", load(t, "testdata/chinese-multilabel.csv").Counts, map[string]int{"价格": 9, "包装": 9, "物流": 9})
	equal(t, "NumPy", load(t, "testdata/numpy-marks.csv").Counts, map[string]int{"0": 6, "1": 12, "2": 6})
	testReadings(t, map[string]reading{
		"mixed commas":  {text: "text,label\na,甲，乙\nb,乙、甲\nc,甲", task: "multilabel", rows: `a => ["乙","甲"] | b => ["乙","甲"] | c => ["甲"]`},
		"NumPy's float": {text: "text,label\na,[1. 0. 1.]\nb,[0. 1. 0.]", task: "multilabel", rows: `a => ["0","2"] | b => ["1"]`},
	})
	set, err := dataset.Load("testdata/hindi.csv", dataset.Options{ContentColumns: []string{"1", "2"}})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "Hindi", set.Inputs, []string{"विषय", "संदेश"})
	_, err = dataset.Load("testdata/one-bad-byte.csv", dataset.Options{})
	refuses(t, err, "line 4: the text is not UTF-8")
}

func TestAWorkbooksAnswersAreItsStoredValues(t *testing.T) {
	set, err := dataset.Load("testdata/rounded.xlsx", dataset.Options{Fields: []string{"total", "due"}})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "first row", set.Rows()[0].Want, map[string]string{"total": "100.56", "due": "2025-03-10"})
}

func TestSpansCountInTheFilesUnitAndAreMerged(t *testing.T) {
	equal(t, "UTF-16", load(t, "testdata/emoji-spans.jsonl").Rows()[0].Want, map[string]string{"PER": `["Alice"]`, "LOC": `["Paris"]`})
	equal(t, "bytes", brief(read(t, `{"text":"Zoë and Bob ran","label":[[0,4,"WHO"],[9,12,"WHO"]]}`, dataset.Options{})), `Zoë and Bob ran => WHO=["Zoë","Bob"]`)
	set := load(t, "testdata/prodigy-spans.jsonl")
	equal(t, "Prodigy", fmt.Sprint(set.Len(), set.Counts, set.Rows()[0].Want), `12 map[LOC:12 PER:12] map[LOC:["Paris0"] PER:["Alice0"]]`)
}

func TestARuleIsNoReference(t *testing.T) {
	equal(t, "rows", brief(load(t, "testdata/promptfoo-rules.csv")), "message number six about topic 5 => Hello there")
	equal(t, "a variable", brief(read(t, "q,want,__expected\nwhy so,It rained.,equals: {{want}}", dataset.Options{})), "why so => It rained.")
}

func TestPlaceholdersNameInputsButNeverTheAnswer(t *testing.T) {
	const both, rows = "Is {answer} right for {question}? Say good or bad.", "2+2,4,good\n1+1,3,bad\n3+1,4,good"
	const graded = "2+2 + 4 => good | 1+1 + 3 => bad | 3+1 + 4 => good"
	for _, third := range []string{"grade", "label", "looks"} {
		equal(t, third, brief(read(t, "question,answer,"+third+"\n"+rows, dataset.Options{Template: both})), graded)
	}
	for _, template := range []string{`{question} \boxed{answer}`, "{question} Answer: {answer}"} {
		for _, third := range []string{"level", "category"} {
			equal(t, template, read(t, "question,answer,"+third+"\n"+rows, dataset.Options{Template: template}).InputColumns, []string{"question"})
		}
	}
	equal(t, "boxed, beside a grade", read(t, "question,answer,grade\n"+rows, dataset.Options{Template: `{question} \boxed{answer}`}).InputColumns, []string{"question"})
	stored := dataset.Shape{Inputs: []string{"question", "answer"}}
	equal(t, "stored", brief(read(t, "question,answer,grade\n"+rows, dataset.Options{Like: stored})), graded)
	for _, task := range []string{"", dataset.Judged} {
		_, err := dataset.Read(strings.NewReader("question,answer,level\n"+rows), "data", dataset.Options{Like: stored, Task: task})
		refuses(t, err, "{answer} names the answer column")
	}
}
