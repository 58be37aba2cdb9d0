package web

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/prompttune/prompttune/internal/demo"
)

// A visitor is a tab at a site.
type visitor struct {
	*testing.T
	*rod.Page
	site site
}

func (v visitor) visit(path string)   { follow(v.Page, func() { v.MustNavigate(v.site.URL + path) }) }
func (v visitor) look(name string)    { v.Helper(); inspect(v.T, v.Page, name) }
func (v visitor) says(text ...string) { v.Helper(); wantText(v.T, v.MustHTML(), text...) }

// press follows the button or link with a text.
func (v visitor) press(text string) {
	follow(v.Page, func() { v.MustElementR("main :is(a, button:not(.unseen))", "^"+text).MustClick() })
}

// key presses keys, and waits for the answers to them.
func (v visitor) key(keys ...input.Key) {
	v.Keyboard.MustType(keys...)
	v.MustWait(`() => !document.querySelector("form[aria-busy]")`)
}

func (v visitor) upload(name, content string) {
	path := filepath.Join(v.TempDir(), name)
	v.site.check(os.WriteFile(path, []byte(content), 0o600))
	v.MustElement("[type=file]").MustSetFiles(path)
	v.press("Upload")
}

func TestNewTuneInBrowser(t *testing.T) {
	s, models := newWorkshop(t)
	v := visitor{t, newTab(t), s}
	v.visit("/runs")
	v.press("New tune")
	v.upload("tickets.csv", strings.Replace(ticketFile(60), "id,text", "label,text", 1))
	v.MustElement("[name=role]").MustSelect("Not used")
	v.MustElements("[name=role]").Last().MustSelect("Answer")
	if !v.MustHas("#start button.primary:disabled") && v.MustHas("#start") {
		t.Error("a run can start on columns that were not checked")
	}
	v.press("Check again")
	v.says("One of two labels", "billing 30")
	v.MustElement("[name=interactive]").MustClick()
	v.MustElementR("summary", "Limits").MustClick()
	v.MustElement("[name=steps]").MustSelectAllText().MustInput("2")
	v.look("new-tune")

	hang(models, 5)
	v.press("Start")
	v.MustElementR("p", "^Run ")
	v.look("tune-running")
	v.press("Stop")
	v.says("The run was interrupted")
	v.look("tune-stopped")
	models.FailWhen(nil)
	v.press("Resume")
	v.MustElement("[name=feedback]").MustInput("An invoice is billing.")
	v.look("tune-asking")
	v.press("Accept")
	v.MustElementR(".notice", "went from")

	v.MustElement(".correction summary").MustClick()
	v.look("fix-open")
	v.press("Save")
	v.says("1 label corrected", "now ")
	v.look("fix-saved")
	v.press("Tune again")
	if !v.MustHas("[name=from]:checked") {
		t.Error("the new run would not start from the last one's best")
	}
	v.look("fix-tune-again")

	v.visit("/runs/tickets")
	v.press("Use it")
	v.MustElement("[data-copy]").MustClick()
	v.MustElementR("button", "Copied")
	v.look("use")
	v.upload("new.csv", unlabelledFile(9))
	v.look("use-columns")
	v.press("Answer every row")
	v.MustElementR("h2", "9 rows answered")
	v.look("use-answered")

	s.svc.Workbench.MaxUpload = 10
	v.visit("/data")
	v.look("data")
	path := filepath.Join(t.TempDir(), "large.csv")
	s.check(os.WriteFile(path, []byte(ticketFile(2)), 0o600))
	if got := v.MustElement("[type=file]").MustSetFiles(path).MustProperty("validationMessage").Str(); !strings.Contains(got, "limit of 10 B") {
		t.Errorf("of a large file, the page says %q", got)
	}
}

// sampleToLabel returns the sample's texts as a file, and the team of each.
func sampleToLabel(t *testing.T) (file string, teams map[string]string) {
	records, err := csv.NewReader(strings.NewReader(string(demo.Tickets))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var b strings.Builder
	w, teams := csv.NewWriter(&b), map[string]string{}
	for _, record := range records {
		teams[record[0]] = record[1]
		_ = w.Write(record[:1])
	}
	w.Flush()
	return b.String(), teams
}

func keysOf(text string) (keys []input.Key) {
	for _, r := range text {
		keys = append(keys, input.Key(r))
	}
	return keys
}

// labelByKeys gives rows their teams: by Enter, by a label's key, or by typing a new one.
func (v visitor) labelByKeys(rows int, teams map[string]string) {
	for range rows {
		team := teams[v.MustElement(".passage p").MustText()]
		switch choice := v.MustElements("[data-key][value=" + team + "]"); {
		case choice.Empty():
			v.key(append(keysOf(team), input.Enter)...)
		case *choice[0].MustAttribute("data-key") == "Enter":
			v.key(input.Enter)
		default:
			v.key(input.Key((*choice[0].MustAttribute("data-key"))[0]))
		}
		v.says("Saved as " + team + " ")
	}
}

func TestLabelInBrowser(t *testing.T) {
	s, _ := newWorkshop(t)
	v := visitor{t, newTab(t), s}
	file, teams := sampleToLabel(t)
	v.visit("/data")
	v.upload("tickets.csv", file)
	v.look("unlabelled")
	v.press("Label rows")
	v.MustElement("#row")
	v.look("label-first")
	v.labelByKeys(26, teams)
	v.says("26 of 140 rows labelled", "accuracy, 95% interval")
	v.look("label")

	shown := func() string { return v.MustElement(".passage p").MustText() }
	before := shown()
	if v.key(input.ArrowRight); shown() == before {
		t.Error("→ did not skip the row")
	}
	if v.key(input.ArrowLeft); shown() != before {
		t.Error("← did not bring the row back")
	}

	v.key(append(keysOf("ham, spam"), input.Enter)...)
	v.says("looks like several labels", "26 of 140 rows labelled")
	v.MustEval(`() => { typedBox().value = ""; typedBox().blur() }`)

	// Keys that are pressed before the next row has come are for that row, and no letter of a word is a command.
	v.MustEval(`() => { for (const key of ["1", ..."unsure", "Enter"]) document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })) }`)
	v.MustElementR("[role=status]", "Saved as unsure")
	v.says("28 of 140 rows labelled")
	before = shown()

	v.press("Allow several")
	v.MustEval(`() => document.querySelectorAll("[name=label]").forEach((box) => (box.checked = false))`)
	v.Keyboard.MustType('1', '2', '3', '2')
	v.look("label-several")
	boxes := v.MustElements("[name=label]")
	want := *boxes[0].MustAttribute("value") + ", " + *boxes[2].MustAttribute("value")
	v.key(input.Enter)
	v.says("Saved as " + want + " " + before)

	v.MustElementR("button", "^Delete$").MustClick()
	v.look("delete")
	v.press("Delete it")
	if v.MustHas("table") {
		t.Error("the upload is still listed")
	}
}
