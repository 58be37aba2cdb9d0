package labelling

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prompttune/prompttune/dataset"
)

func section(text string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
}

func open(t *testing.T, text string, opts dataset.Options) *File {
	t.Helper()
	f, err := Open(section(text), "rows.csv", opts)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func keyOf(text string) string { return Key(map[string]string{"content": text}) }

func written(t *testing.T, f *File, answers Answers) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out.csv")
	if err := f.Write(path, answers); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheLabelColumnIsOneThatIsBeingFilledIn(t *testing.T) {
	for _, c := range []struct {
		text, asked, want string
		labelled          int
	}{
		{"text\nmy card is lost\nwhere is my refund\n", "", "label", 0},
		{"text,label\nmy card is lost,\nwhere is my refund,\n", "", "label", 0},
		{"text,Category\nmy card is lost,cards\nwhere is my refund,\n", "", "Category", 1},
		{"text,channel\nmy card is lost,mail\nwhere is my refund,mail\nthe app is slow,chat\nit will not start,chat\n", "", "label", 0},
		{"text,label\nmy card is lost,cards\nwhere is my refund,\n", "team", "team", 0},
		{"text,team,team_pick,team_suggestion\nmy card is lost,cards,random,\nwhere is my refund,,unsure,cards\n", "", "team", 1},
		{"text,answer,confidence,problem\nmy card is lost,cards,0.9,\nwhere is my refund,billing,0.8,\n", "", "label", 0},
	} {
		f := open(t, c.text, dataset.Options{LabelColumn: c.asked})
		if labelled, _ := f.Answers.Count(); f.LabelColumn != c.want || labelled != c.labelled {
			t.Errorf("%q: column %q with %d labels", c.text, f.LabelColumn, labelled)
		}
	}
}

const (
	pool   = "id,text,label\n1,my card is lost,Cards\n2,where is my refund,\n3,=the app is slow,\n4,where  is my refund,\n5,it will not start,\n"
	header = "text,label,label_suggestion,label_confirmed,label_pick,label_key\n"
)

func TestMergeTakesOnlyWhatAPersonGaveOrConfirmed(t *testing.T) {
	f := open(t, pool, dataset.Options{})
	m, err := f.Merge(section(header+
		"it will not start,,Cards,,unsure,"+keyOf("it will not start")+"\n"+
		"edited since,cards ,billing,,Random,"+keyOf("where is my refund")+"\n"+
		"'=the app is slow,,app,Y,typical,"+keyOf("=the app is slow")+"\n"), "batch.csv")
	if err != nil {
		t.Fatal(err)
	}
	want := "id,text,label,label_pick,label_suggestion\n1,my card is lost,Cards,,\n2,where is my refund,Cards,random,\n3,=the app is slow,app,typical,\n" +
		"4,where  is my refund,,,\n5,it will not start,,unsure,Cards\n"
	if diff := cmp.Diff(want, written(t, f, m.Answers)); diff != "" {
		t.Error(diff)
	}
	if m.Answers = nil; !cmp.Equal(m, Merge{Added: 2, Confirmed: 1, Unanswered: 1, NewLabels: []string{"app"}}) {
		t.Errorf("%+v", m)
	}
	set, err := dataset.Read(strings.NewReader(want), "merged.csv", dataset.Options{})
	if err != nil || !maps.Equal(set.Counts, map[string]int{"Cards": 2, "app": 1}) {
		t.Errorf("tune would read %+v, %v", set, err)
	}
}

func TestMergeNamesWhatIsWrong(t *testing.T) {
	refund, start := keyOf("where is my refund"), keyOf("it will not start")
	for batch, want := range map[string]string{
		"text,label\nwhere is my refund,billing\n":                       "lacks one of the columns",
		header + "new text,a,,,random,r00\n":                             "line 2: no row of rows.csv has the key",
		header + "it will not start,a,,,random," + refund + "\n":         "moved only some columns",
		header + "x,,,y,random," + refund + "\n":                         "no suggestion to confirm",
		header + "x,,Cards,billing,random," + refund + "\n":              "write y to confirm",
		header + "x,a,,,random," + start + "\ny,b,,,," + start + "\n":    "line 3: line 2 has another answer",
		header + "x,a,,,," + start + "\ny,a; cards,,,," + refund + "\n":  "pass --task multilabel",
		header + "x,a,,,," + start + "\ny,a,b,,,random," + refund + "\n": "put quotes around",
		strings.ReplaceAll(header, "label", "team") + "x,a,,,," + start:  `pass --label-column "team"`,
	} {
		_, err := open(t, pool, dataset.Options{}).Merge(section(batch), "batch.csv")
		if !errors.Is(err, dataset.ErrData) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", batch, err)
		}
	}
	if _, err := open(t, pool, dataset.Options{Classes: []string{"cards", "app"}}).Spell("ap", nil); err == nil {
		t.Error("a label outside the classes was taken")
	}
}

func TestSeveralLabelsBecomeListsAndNoneIsNotUnlabelled(t *testing.T) {
	f := open(t, "text,label\nlost my card,cards|fraud\nsend a card,cards\nwas this me,fraud\nhello there,\nrefund the fee,\nnot done yet,\n", dataset.Options{})
	m, err := f.Merge(section(header+"x,None,,,random,"+keyOf("hello there")+"\ny,Fraud; fees,,,unsure,"+keyOf("refund the fee")+"\n"), "batch.csv")
	if err != nil {
		t.Fatal(err)
	}
	text := written(t, f, m.Answers)
	set, err := dataset.Read(strings.NewReader(text), "merged.csv", dataset.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, row := range set.Rows() {
		got = append(got, row.Want[dataset.Answer])
	}
	if diff := cmp.Diff([]string{`["cards","fraud"]`, `["cards"]`, `["fraud"]`, `[]`, `["fees","fraud"]`}, got); diff != "" {
		t.Error(diff)
	}
	for key, again := range open(t, text, dataset.Options{}).Answers {
		if !sameLabels(again.Labels, m.Answers[key].Labels) {
			t.Errorf("wrote %q, and read %q", m.Answers[key].Labels, again.Labels)
		}
	}
}

func TestACorrectionAloneAddsNoColumn(t *testing.T) {
	f := open(t, "text,label\nmy card is lost,a\nwhere is my refund,b\nmy card is lost,a\n", dataset.Options{})
	got := written(t, f, Answers{keyOf("my card is lost"): {Labels: []string{"c"}}})
	if want := "text,label\nmy card is lost,c\nwhere is my refund,b\nmy card is lost,c\n"; got != want {
		t.Errorf("%q", got)
	}
}
