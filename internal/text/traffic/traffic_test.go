package traffic_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/prompttune/prompttune/internal/text/traffic"
	"github.com/prompttune/prompttune/llm"
)

func ticket(i int) string {
	return fmt.Sprintf("I %s order %d.", []string{"lost", "paid twice for", "want"}[i%3], i*37)
}

func label(i int) string { return []string{"card lost", "card fee", "card order"}[i%3] }

func chat(system, user string) []llm.Message {
	messages := []llm.Message{{Role: llm.RoleSystem, Content: system}, {Role: llm.RoleUser, Content: user}}
	return slices.DeleteFunc(messages, func(m llm.Message) bool { return m.Content == "" })
}

func logOf(request func(i int) []llm.Message, reply func(i int) string) (log []traffic.Exchange) {
	for i := range 60 {
		log = append(log, traffic.Exchange{Messages: request(i), Reply: reply(i)})
	}
	return log
}

func TestOnlyWhatVariesIsTheInput(t *testing.T) {
	for name, c := range map[string]struct {
		request func(i int) []llm.Message
		more    []string
	}{
		"system":      {request: func(i int) []llm.Message { return chat("Sort it.", ticket(i)) }},
		"template":    {request: func(i int) []llm.Message { return chat("", "Sort this ticket: \""+ticket(i)+"\"\nTeam:") }},
		"input first": {request: func(i int) []llm.Message { return chat("", ticket(i)+"\n\nWhich team is this for?") }},
		"in system":   {request: func(i int) []llm.Message { return chat("Sort it.\n<t>"+ticket(i)+"</t>", "Go") }},
		"dated": {request: func(i int) []llm.Message {
			return chat(fmt.Sprintf("Today is 2025-03-%02d. Sort it.", i%28+1), ticket(i))
		}},
		"two inputs": {request: func(i int) []llm.Message {
			return chat("Sort it.", fmt.Sprintf("Body: %s\nBe careful.\nFrom: %d", ticket(i), i))
		}, more: []string{"100"}},
		"among another system message": {request: func(i int) []llm.Message {
			return chat(map[bool]string{true: "Translate it.", false: "Sort it."}[i%7 == 0], ticket(i))
		}},
		"among a few other first lines": {request: func(i int) []llm.Message {
			return chat("Be helpful.", map[bool]string{true: "Write a polite reply.\n", false: "Which team gets this?\n"}[i%30 == 0]+ticket(i))
		}},
		"among another template": {request: func(i int) []llm.Message {
			return chat("Be helpful.", map[bool]string{true: "Translate this text for me: ", false: "Sort this ticket for me: "}[i%7 == 0]+ticket(i))
		}},
	} {
		form := traffic.Learn(logOf(c.request, label))
		if got, fits := form.Inputs(c.request(100)); !fits || !slices.Equal(got, append([]string{ticket(100)}, c.more...)) {
			t.Errorf("%s: got %q, %v, from %q", name, got, fits, form.Messages)
		}
		if _, fits := form.Inputs(chat("Write a poem.", ticket(1))); fits {
			t.Errorf("%s: another prompt fits", name)
		}
	}
}

func TestAnswersAreWrittenAsTheModelWroteThem(t *testing.T) {
	sure := 0.934
	one := traffic.Answer{Text: "card fee", Confidence: &sure}
	for _, c := range []struct {
		reply      func(i int) string
		answer     traffic.Answer
		read, want string // of row 1
	}{
		{label, one, "card fee", "card fee"},
		{func(i int) string { return "Team: " + label(i) + "." }, one, "card fee", "Team: card fee."},
		{func(i int) string { return "**" + label(i) + "**" }, one, "card fee", "**card fee**"},
		{func(i int) string { return "<team>" + label(i) + "</team>" }, one, "card fee", "<team>card fee</team>"},
		{func(i int) string { return "```json\n{\"team\":\"" + label(i) + "\"}\n```" }, one, "card fee", "```json\n{\"team\": \"card fee\"}\n```"},
		{func(i int) string { return fmt.Sprintf(`{"out":{"spam":%v}}`, i%2 == 1) }, traffic.Answer{Text: "true"}, "true", `{"out": {"spam": true}}`},
		{func(i int) string {
			return fmt.Sprintf(`{"reason":%q,"team":%q,"confidence":0.%d,"v":2}`, ticket(i), label(i), 70+i%9)
		}, one, "card fee", `{"reason": "", "team": "card fee", "confidence": 0.93, "v": 2}`},
		{func(i int) string { return fmt.Sprintf(`{"tags":[%q,"x"]}`, label(i)) }, traffic.Answer{Labels: []string{}}, `["card fee","x"]`, `{"tags": []}`},
		{func(i int) string { return fmt.Sprintf(`{"team":%q,"urgent":%v}`, label(i), i%2 == 1) },
			traffic.Answer{Text: "team=card fee & urgent=false"}, "team=card fee & urgent=true", `{"team": "card fee", "urgent": false}`},
		{func(i int) string { return []string{"a;b", "b", "a"}[i%3] }, traffic.Answer{Labels: []string{"a", "b"}}, "b", "a;b"},
		{func(i int) string { return fmt.Sprintf(`{"id":%d,"city":%q}`, i, []string{"", "Oslo"}[i%2]) },
			traffic.Answer{Fields: map[string]string{"id": "7", "city": ""}}, `{"id":1,"city":"Oslo"}`, `{"id": 7, "city": ""}`},
	} {
		form := traffic.Learn(logOf(func(i int) []llm.Message { return chat("Sort it.", ticket(i)) }, c.reply)).Reply
		if got, ok := form.Write(c.answer); !ok || got != c.want || form.Read(c.reply(1)) != c.read {
			t.Errorf("%s: read %q, and wrote %q, %v", c.reply(1), form.Read(c.reply(1)), got, ok)
		}
		if !form.Agree(c.reply(1), c.reply(1)+"\n") || form.Agree(c.reply(1), c.reply(2)) && form.Read(c.reply(2)) != c.read {
			t.Errorf("%s: wrong about what agrees", c.reply(1))
		}
	}
}

func TestOptions(t *testing.T) {
	members := func(text string) (m map[string]json.RawMessage) {
		if err := json.Unmarshal([]byte(text), &m); err != nil {
			t.Fatal(err)
		}
		return m
	}
	log := logOf(func(i int) []llm.Message { return chat("Sort it.", ticket(i)) }, label)
	for i := range log {
		log[i].Members = members(`{"response_format":{"type":"json_object"},"think":false,"temperature":0}`)
	}
	const format = `"response_format": {"type": "json_object"}`
	for text, want := range map[string]bool{
		format: true, format + `,"think":false,"n":1,"stream":true,"temperature":1,"tools":[]`: true,
		`"think":false`: false, format + `,"n":2`: false, format + `,"logprobs":true`: false, format + `,"think":true`: false, format + `,"new":1`: false,
		format + `,"web_search_options":{}`: false, format + `,"web_search_options":null`: true,
	} {
		if got := traffic.Learn(log).Honours(members("{" + text + "}")); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

// Whatever a log holds, a request is its fixed parts and its inputs, and the form is the same once it has been stored.
func FuzzLearn(f *testing.F) {
	f.Add("Sort: ", "é", "è\nTeam:", `{"a":{"b":1}}`)
	f.Add("", "a", "a a", "**x**")
	f.Fuzz(func(t *testing.T, start, a, b, reply string) {
		log := logOf(func(i int) []llm.Message { return chat("", start+[]string{a, b, a + b, fmt.Sprint(i, b, a)}[i%4]+b) }, func(i int) string { return reply[min(i%2, len(reply)):] })
		data, _ := json.Marshal([]string{start, a, b, reply})
		var valid []string
		form := traffic.Learn(log)
		if _ = json.Unmarshal(data, &valid); form == nil || !slices.Equal(valid, []string{start, a, b, reply}) {
			return
		}
		form.Reply.Write(traffic.Answer{Text: form.Reply.Read(reply)})
		var back traffic.Form
		if data, _ = json.Marshal(form); json.Unmarshal(data, &back) != nil || !reflect.DeepEqual(back.Messages, form.Messages) {
			t.Errorf("%q came back as %q", form.Messages, back.Messages)
		}
		if !slices.ContainsFunc(log, func(e traffic.Exchange) bool { _, fits := form.Inputs(e.Messages); return fits }) {
			t.Errorf("no request fits %q", form.Messages)
		}
	})
}
