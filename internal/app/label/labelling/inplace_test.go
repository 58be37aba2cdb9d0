package labelling

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/dataset"
)

func TestACorrectionIsWrittenAsTheFileWritesLabels(t *testing.T) {
	const user = `{"messages": [{"role": "user", "content": "it broke"}, {"role": "assistant", `
	const other = "\n" + `{"messages": [{"role": "user", "content": "pay me"}, {"role": "assistant", "content": "a"}]}`
	for _, c := range []struct{ name, before, old, after, labels, want string }{
		{"a.csv", "Tickets\r\n\r\ntext;label\r\npay me;b|a\r\nit broke;", "a", "\r\nso what;b\r\n", "a b", "a|b"},
		{"a.csv", "text;label\npay me;b, a\nit broke;", "a, b", "\nso what;b\nwell;a\n", "b", "b"},
		{"a.csv", "text,label\npay me,b|a\nit broke,", "a", "\nso what,b\nwell,a", "", "[]"},
		{"a.csv", "text;label\npay me;['b', 'a']\nit broke;", "['a']", "\n", "a b", "['a', 'b']"},
		{"a.csv", "text,label\npay me,b\nit, sadly, broke,a\nwell,a\nit broke,", `"""a"""`, "\n", "b", `"""b"""`},
		{"a.csv", "text,label\npay me,b\nit broke,", "{other}", "\nwell,a\n", "b", "b"},
		{"a.csv", "text,label\npay me,b\nit broke,", "[draft] bug", "\nwell,a\n", "b", "b"},
		{"a.csv", "text,label\npay me,1\nit broke,", "[draft] bug", "\nwell,a\n", "1", "1"},
		{"a.jsonl", `{"text":"pay me","label":[1,1,0]}{"text":"it broke","label":`, "[1,0,0]", "}", "1 2", "[0,1,1]"},
		{"a.jsonl", `{"text":"pay me","label":[2]}{"text":"it broke","label":`, "[0]", "}", "2", "[2]"},
		{"a.jsonl", `{"text":"pay me","label":1}{"text":"it broke","label":`, "0", "}", "1", "1"},
		{"a.jsonl", `{"text":"pay me","label":{"a":false,"b":true}}{"text":"it broke","label":`, `{"a":true,"b":false}`, `}{"text":"so","label":{"a":true}}`, "b", `{"a":false,"b":true}`},
		{"a.jsonl", `{"item": {"text": "pay me", "label": "b"}}{"item": {"text": "it broke", "label": `, `"a"`, "}}", "b", `"b"`},
		{"a.jsonl", `{"inputs": {"q": "pay me"}, "outputs": {"label": "b"}}{"inputs": {"q": "it broke"}, "outputs": {"label": `, `"a"`, "}}", "b", `"b"`},
		{"a.jsonl", user + `"content": "<think>a?</think>`, "a", `"}]}` + other, "b", "b"},
		{"a.jsonl", user + `"tool_calls": [{"function": {"name": `, `"a"`, `}}]}]}` + other, "b", `"b"`},
	} {
		opts := dataset.Options{LabelColumn: map[bool]string{true: "assistant"}[strings.HasPrefix(c.before, user)]}
		if !strings.Contains(c.before, "|") && !strings.Contains(c.before, "label") {
			opts.Task = dataset.Multiclass
		}
		f, err := Open(section(c.before+c.old+c.after), c.name, opts)
		if err != nil {
			t.Errorf("%s: %v", c.before, err)
			continue
		}
		answers, path := Answers{keyOf("it broke"): {Labels: append([]string{}, strings.Fields(c.labels)...)}}, filepath.Join(t.TempDir(), c.name)
		err = f.Write(path, answers)
		got, _ := os.ReadFile(path)
		if string(got) != c.before+c.want+c.after || err != nil {
			t.Errorf("got %q, %v\nwant %q", got, err, c.before+c.want+c.after)
		} else if again, err := Open(section(string(got)), c.name, opts); err != nil || !sameLabels(again.Answers[keyOf("it broke")].Labels, answers[keyOf("it broke")].Labels) {
			t.Errorf("%q is read back otherwise: %v", got, err)
		}
	}
}

func TestMergeKeepsTheFileAndItsLines(t *testing.T) {
	f := open(t, "\ufeffTickets\r\n\r\ntext;label\r\n\"my card\r\nis lost\";a\r\nwell; it broke;a\r\n\r\npay me;\r\nso;b\r\nyes;a\r\n", dataset.Options{})
	m, err := f.Merge(section(header+"pay me,b,,,random,"+keyOf("pay me")+"\n"), "batch.csv")
	if err != nil {
		t.Fatal(err)
	}
	want := "\ufeffTickets\r\n\r\ntext;label;label_pick;label_suggestion\r\n\"my card\r\nis lost\";a;;\r\n\"well; it broke\";a;;\r\n\r\npay me;b;random;\r\nso;b;;\r\nyes;a;;\r\n"
	if got := written(t, f, m.Answers); got != want {
		t.Errorf("got %q", got)
	}
}

func TestANewLabelKeepsTheShapeOfItsFile(t *testing.T) {
	const chat = `{"id":1,"messages":[{"role":"system","content":"Sort."},{"role":"user","content":"pay me"},{"role":"assistant","content":"<think>why</think>1"}]}` + "\n" +
		`{"id":2,"messages":[{"role":"system","content":"Sort."},{"role":"user","content":"so"},{"role":"assistant","content":"0"}]}` + "\n" +
		`{"id":3,"messages":[{"role":"system","content":"Sort."},{"role":"user","content":"it broke"}`
	const flat = `{"text":"pay me","label":1}{"text":"so","label":0}{"text":"it broke"`
	shareGPT := strings.NewReplacer(`"role"`, `"from"`, `"content"`, `"value"`).Replace(chat)
	for before, want := range map[string]string{
		chat + "]}": chat + `,{"role":"assistant","content":"1"}]}`, flat + `,"label":null}`: flat + `,"label":1}`, flat + "}": flat + `,"label":1}`, shareGPT + "]}": "",
	} {
		f, err := Open(section(before), "a.jsonl", dataset.Options{LabelColumn: map[bool]string{true: "assistant"}[strings.Contains(before, "messages")]})
		if err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(t.TempDir(), "b.jsonl")
		err = f.Write(path, Answers{keyOf("it broke"): {Labels: []string{"1"}}})
		if got, _ := os.ReadFile(path); string(got) != want || (err != nil) != (want == "") || err != nil && !strings.Contains(err.Error(), "no single place") {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
	}
}
