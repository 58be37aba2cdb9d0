package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/internal/testkit/llmtest"
	"github.com/prompttune/prompttune/llm"
)

var taughtTopics = [][2]string{{"invoice", "billing"}, {"crash", "bug"}, {"parcel", "shipping"}}

func expert(req llm.Request) llm.Reply {
	for _, topic := range taughtTopics {
		if strings.Contains(req.Messages[len(req.Messages)-1].Content, topic[0]) {
			return llm.Reply{Text: topic[1]}
		}
	}
	return llm.Reply{Text: "It is hard to say."}
}

// newTaughtField has 150 rows, of which the first few have labels, and a teacher on a server of its own. It returns the start of the command.
func newTaughtField(t *testing.T, labelled int) (f killField, teacher *llmtest.Server, command string) {
	f, teacher = killField{t, t.TempDir(), llmtest.New(t, llmtest.Say("billing"))}, llmtest.New(t, expert, "big")
	rows := "text,customer" + map[bool]string{true: ",label"}[labelled > 0] + "\n"
	for i := range 150 {
		if rows += fmt.Sprintf("my %s number %d,%s", taughtTopics[i%3][0], i, []string{"gold", "plain"}[i%2]); labelled > 0 {
			rows += "," + map[bool]string{true: taughtTopics[i%3][1]}[i < labelled]
		}
		rows += "\n"
	}
	f.write("texts.csv", rows)
	return f, teacher, "tune texts.csv --model test --teacher-model big --teacher-api openai --teacher-host " + teacher.URL
}

func TestATeacherIsPaidOnceAndItsScoreIsAgreement(t *testing.T) {
	f, teacher, tune := newTaughtField(t, 0)
	f.wants(2, tune, "the teacher has nothing to go by")
	f.wants(2, strings.Replace(tune, "test", "absent", 1)+" --classes billing,bug", "absent")
	if n := len(teacher.Calls()); n > 0 {
		t.Fatalf("the teacher was paid %d times for a run that cannot start", n)
	}
	tune += " --classes billing,bug,shipping --max-iterations 2"
	f.wants(0, tune+" --teacher-calls 60", "labels 60 of the 150 texts", "big labelled 60 of the 60 rows")
	if n := len(teacher.Calls()); n != 60 {
		t.Errorf("a budget of 60 took %d calls", n)
	}
	f.wants(0, tune+" --name all", `"agreement_with": "big"`, `"verdict": "better"`)
	f.wants(0, tune+" --from all")
	if n := len(teacher.Calls()); n != 150 {
		t.Errorf("150 rows took %d calls", n)
	}
	f.wants(0, "show all@2", "agreement with big")
}

func TestPeoplesLabelsAreTheTest(t *testing.T) {
	f, _, tune := newTaughtField(t, 30)
	var result struct {
		AgreementWith string `json:"agreement_with"`
		Best, Teacher struct{ Rows, Score float64 }
	}
	err := json.Unmarshal([]byte(f.wants(0, tune+" --max-iterations 2", "60 to learn from, 60 to validate, 30 to test")), &result)
	if err != nil || result.AgreementWith != "" || result.Best.Rows != 30 || result.Teacher.Rows != 30 || result.Teacher.Score != 1 {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestATeacherGoesByAPromptAloneAndIsTheMutator(t *testing.T) {
	f, teacher, tune := newTaughtField(t, 0)
	f.wants(0, tune+" --prompt Sort. --plain --max-iterations 4", `"task": "multiclass"`, `"agreement_with": "big"`)
	if n := len(teacher.Calls()); n <= 150 {
		t.Errorf("the teacher wrote no text: it had %d calls", n)
	}
}

func TestATeacherThatCannotAnswerIsGivenUpOn(t *testing.T) {
	f, teacher, tune := newTaughtField(t, 0)
	f.wants(2, tune+" --classes red,green", "usable answer to only 0 of 20 rows")
	if n := len(teacher.Calls()); n != 20 {
		t.Errorf("%d calls", n)
	}
}

func TestTheLargerModelMayBeOnAnotherServer(t *testing.T) {
	f := newKillField(t)
	f.server = llmtest.New(t, llmtest.Say("billing"))
	large := llmtest.New(t, expert, "big")
	rows := "text,label\n"
	for i := range 150 { // no classifier can tell these apart, since each word is new
		rows += fmt.Sprintf("%s,%s\n", strings.Repeat("x", i%7)+fmt.Sprint(i*7919), taughtTopics[i%3][1])
	}
	large.Set("big", func(req llm.Request) llm.Reply {
		var n int
		_, _ = fmt.Sscan(strings.TrimLeft(req.Messages[len(req.Messages)-1].Content, "x"), &n)
		return llm.Reply{Text: taughtTopics[n/7919%3][1]}
	})
	f.write("hard.csv", rows)
	there := " --escalate-api openai --escalate-host " + large.URL
	f.wants(0, "tune hard.csv --model test --escalate-model big --reason never --max-iterations 3"+there, "escalated")
	f.wants(0, "run hard xxx3967419"+there, `"stage": "escalated"`, `"label": "billing"`)
	if _, stderr, code := f.run([]string{"run", "hard", "xxx3967419"}, 0, nil); code == 0 || !strings.Contains(stderr, "--escalate-host") {
		t.Errorf("without its server: exit %d, %s", code, stderr)
	}
}
