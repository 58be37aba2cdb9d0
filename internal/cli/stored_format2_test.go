package cli

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// format2Dir holds a catalog, its export and a run log that commit caad714 wrote,
// and in commands.jsonl what that commit's program then made of them.
const format2Dir = "testdata/caad714"

var format2Program = flag.String("format2-program", "", "write "+format2Dir+" anew with this build of that commit")

// TestWhatFormat2Stored has each version answer as it did: read from the old file, after that is migrated, and imported from the old export.
func TestWhatFormat2Stored(t *testing.T) {
	if *format2Program != "" {
		writeFormat2Files(t)
	}
	f := newStoredFolder(t, "prompttune")
	f.server.SetEmbedder("mini", synonymVectors)
	f.check(os.CopyFS(f.dir, os.DirFS(format2Dir)))
	recorded, err := os.ReadFile(filepath.Join(format2Dir, "commands.jsonl"))
	f.check(err)
	for _, before := range [][]string{{"list"}, {"tag", "words@1", "migrated"}, {"import", "prompts.json", "--catalog", "imported.db"}} {
		if got, stderr := f.run(t.Context(), before...); got.Exit != 0 {
			t.Fatalf("%q: %s", before, stderr)
		}
		for line := range bytes.Lines(recorded) {
			var want storedCommand
			f.check(json.Unmarshal(line, &want))
			if before[0] == "import" && want.Args[0] == "runs" {
				continue
			} else if before[0] == "import" {
				want.Args = append(want.Args, "--catalog", "imported.db")
			}
			got, stderr := f.run(t.Context(), want.Args...)
			if lost := lostFrom("output", want.Output, got.Output); lost != "" {
				t.Errorf("after %s, %q: %s\n%s", before[0], want.Args, lost, stderr)
			}
		}
	}
	if got, stderr := f.run(t.Context(), "runs", "delete", "words"); got.Exit != 0 {
		t.Errorf("a run of format 2 cannot be deleted: %s", stderr)
	}
}

func writeFormat2Files(t *testing.T) {
	f := newStoredFolder(t, *format2Program)
	f.server.SetEmbedder("mini", synonymVectors)
	data := t.TempDir()
	several, fields := "text,labels\n", "text,city,guests,dishes\n"
	for i := range 60 {
		city, dish := []string{"Oslo", "Rome", "Lima", "Bern", "Kyiv"}[i%5], []string{"soup", "rice", "fish"}[i%3]
		several += fmt.Sprintf("my %s w%x,%s\n", []string{"invoice", "parcel", "invoice and parcel"}[i%3], i*7919, []string{"billing", "shipping", "billing|shipping"}[i%3])
		fields += fmt.Sprintf("w%x table for %d in %s with %s w%x,%[3]s,%[2]d,\"[\"\"%[4]s\"\"]\"\n", i*7919, i%7+2, city, dish, i*104729)
	}
	f.check(writeTickets(filepath.Join(data, "words.csv"), 60))
	f.check(writeSynonyms(filepath.Join(data, "embedded.csv"), 60))
	f.check(os.WriteFile(filepath.Join(data, "several.csv"), []byte(several), 0o600))
	f.check(os.WriteFile(filepath.Join(data, "fields.csv"), []byte(fields), 0o600))

	var recorded bytes.Buffer
	record := func(only []string, args ...string) {
		c, stderr := f.run(t.Context(), args...)
		if c.Exit != 0 {
			t.Fatalf("%q: %s", args, stderr)
		}
		kept := map[string]any{}
		for _, key := range only {
			if value, ok := c.Output.(map[string]any)[key]; ok {
				kept[key] = value
			}
		}
		if len(only) > 0 {
			f.check(json.NewEncoder(&recorded).Encode(storedCommand{Args: args, Output: kept}))
		}
	}
	for _, c := range []struct{ name, flags, text string }{
		{"words", "--embed-model none --tag production", "my parcel w1 w2"},
		{"embedded", "--max-error 0.2", "saaaa w1"},
		{"several", "--embed-model none", "my invoice and parcel w1"},
		{"fields", "--fields city,guests,dishes", "w1 table for 4 in Rome with fish w2"},
	} {
		name := c.name + ".csv"
		f.check(os.Rename(filepath.Join(data, name), filepath.Join(f.dir, name)))
		record(nil, append([]string{"tune", name, "--model", "test", "--max-iterations", "3"}, strings.Fields(c.flags)...)...)
		f.check(os.Remove(filepath.Join(f.dir, name)))
		record([]string{"version", "label", "labels", "fields", "stage"}, "run", c.name, c.text)
		record([]string{"version", "tags", "scores", "text"}, "show", c.name)
		record([]string{"version", "tag", "verdict", "best", "baseline", "steps"}, "runs", c.name)
	}
	record(nil, "cache", "clear")
	export, err := exec.Command(*format2Program, "export", "--catalog", filepath.Join(f.dir, "prompts.db")).Output()
	f.check(err)
	f.check(os.WriteFile(filepath.Join(f.dir, "prompts.json"), export, 0o600))
	f.check(os.WriteFile(filepath.Join(f.dir, "commands.jsonl"), recorded.Bytes(), 0o600))
	f.check(os.RemoveAll(format2Dir))
	f.check(os.CopyFS(format2Dir, os.DirFS(f.dir)))
}
