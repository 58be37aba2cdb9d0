package prompt_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/prompt"
)

func TestProgramTextsAreStoredButNotRun(t *testing.T) {
	p := prompt.Prompt{Texts: []prompt.NamedText{{Name: "a.txt", Text: "List {{ content }}."}, {Name: "b.txt", Text: "Decide."}}}
	data, err := json.Marshal(p)
	var back prompt.Prompt
	if err = errors.Join(err, json.Unmarshal(data, &back)); err != nil || !reflect.DeepEqual(p, back) || !strings.Contains(string(data), `"format":4`) {
		t.Errorf("stored as %s, read back as %+v, %v", data, back, err)
	}
	if _, err := p.Run(t.Context(), nil, prompt.Values{prompt.Content: "x"}); !errors.Is(err, prompt.ErrProgram) {
		t.Errorf("Run gave %v", err)
	}
	p.Texts[1].Name = "a.txt"
	if _, err := p.Compile(); !errors.Is(err, prompt.ErrInvalid) {
		t.Errorf("two texts of one name gave %v", err)
	}
}
