package archive_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/versions/archive"
	"github.com/prompttune/prompttune/prompt"
)

func sample(t testing.TB) string {
	data, err := os.ReadFile("../../../../catalog/testdata/format1.json")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// inRequest reports whether a line of an export belongs to a request to the mutator, which is not written again.
func inRequest(s catalog.Snapshot, line string) bool {
	var text string
	return line == `"request": [` || json.Unmarshal([]byte(line), &text) == nil &&
		slices.ContainsFunc(s.Versions, func(v catalog.Version) bool { return strings.Contains(v.Request, text) })
}

func TestTheTextIsStable(t *testing.T) {
	want := sample(t)
	for _, text := range []string{want, "\ufeff" + strings.ReplaceAll(want, "\n", "\r\n")} {
		s, err := archive.Unmarshal([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		first, err := archive.Marshal(s)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(want) {
			if line = strings.Trim(line, " ,\n"); !strings.Contains(string(first), line) && !strings.Contains(line, "prompttune_catalog") && !inRequest(s, line) {
				t.Errorf("written again without %s", line)
			}
		}
		if s, err = archive.Unmarshal(first); err != nil {
			t.Fatal(err)
		}
		if again, err := archive.Marshal(s); err != nil || string(again) != string(first) {
			t.Errorf("written again as %s, %v", again, err)
		}
	}
}

func TestUnmarshalSaysWhatIsWrong(t *testing.T) {
	good := sample(t)
	for want, text := range map[string]string{
		"is not a catalog":                           "text,label\n",
		"newer release of prompttune (format 5":      `{"prompttune_catalog": 5, "prompts": "anything"}`,
		"the prompt of bookings@1: the prompt was":   strings.Replace(good, `"format": 1`, `"format": 99`, 1),
		"line 5 is not valid JSON":                   strings.Replace(good, `"bookings"`, `bookings`, 1),
		"line 5: prompts.name cannot be a number":    strings.Replace(good, `"bookings"`, `7`, 1),
		`unknown field "tag"`:                        strings.Replace(good, `"tags"`, `"tag"`, 1),
		"line 3 is a merge conflict":                 strings.Replace(good, `  "prompts"`, "<<<<<<< HEAD\n", 1),
		"is not valid JSON: unexpected end of JSON ": good[:len(good)/2],
	} {
		if _, err := archive.Unmarshal([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzAnyTextComesBack(f *testing.F) {
	for _, text := range []string{"", "\n", "a\r\n\tb \n", "{\n  \"x\": 1\n}", "\": 1", "<<<<<<< \x00\u2028"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		weights := &prompt.Calibration{Classes: []prompt.Class{{Tokens: map[string]float64{text: -1e-9}}}}
		data, err := archive.Marshal(catalog.Snapshot{Versions: []catalog.Version{{Request: text, Prompt: prompt.Prompt{Text: text, Calibration: weights}}}})
		if err != nil {
			t.Fatal(err)
		}
		s, err := archive.Unmarshal(data)
		if err != nil {
			t.Fatal(err)
		}
		if v := s.Versions[0]; v.Prompt.Text != text || v.Request != "" || v.Prompt.Calibration.Classes[0].Tokens[text] != -1e-9 {
			t.Errorf("%q came back as %+v", text, v)
		}
	})
}

func FuzzUnmarshalNeverPanics(f *testing.F) {
	f.Add([]byte(`{"prompttune_catalog": 1, "prompts": [{"versions": [{"text": ["a"], "prompt": null}], "tag_log": [{}]}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if s, err := archive.Unmarshal(data); err == nil {
			if _, err := archive.Marshal(s); err != nil {
				t.Errorf("what was read cannot be written: %v", err)
			}
		}
	})
}
