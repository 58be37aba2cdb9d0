package labelling

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/dataset"
)

func TestACorrectedLabelIsNoLongerTheModels(t *testing.T) {
	const text = "text,label,labelled_by_model\nit broke,billing,big\npay me,billing,big\nit died,bug,\n"
	f, err := Open(io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))), "a.csv", dataset.Options{})
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "b.csv")
	err = f.Write(path, Answers{f.Rows[0].Key: {Labels: []string{"bug"}}})
	if got, _ := os.ReadFile(path); err != nil || string(got) != strings.Replace(text, "billing,big", "bug,corrected by a person", 1) {
		t.Errorf("got %q, %v", got, err)
	}
}
