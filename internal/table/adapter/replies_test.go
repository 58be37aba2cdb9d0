package adapter_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/dataset"
)

func TestALoggedReplyCountsOnlyIfWholeAndWithoutItsThinking(t *testing.T) {
	const asked = `{"role":"user","content":"question %[1]d"}`
	for _, c := range []struct{ form, early string }{
		{`{"request":{"messages":[` + asked + `]},"response":{"choices":[{"finish_reason":%[2]q,"message":{"role":"assistant","content":%[3]q}}]}}`, "length"},
		{`{"request":{"messages":[` + asked + `]},"response":{"role":"assistant","stop_reason":%[2]q,"content":[{"type":"text","text":%[3]q}]}}`, "max_tokens"},
		{`{"messages":[` + asked + `,{"role":"assistant","content":%[3]q,"finish_reason":%[2]q}]}`, "content_filter"},
		{`{"messages":[` + asked + `,{"role":"assistant","content":%[3]q}],"done_reason":%[2]q}`, "length"},
	} {
		var file strings.Builder
		for i, end := range []string{"stop", c.early, "stop", "stop", "stop", "stop"} {
			fmt.Fprintf(&file, c.form+"\n", i, end, "[THINK]hm[/THINK]"+[]string{"bug", "billing"}[i%2])
		}
		set, err := dataset.Read(io.NewSectionReader(strings.NewReader(file.String()), 0, int64(file.Len())), "log.jsonl", dataset.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if len(set.Rows()) != 5 || !slices.Equal(slices.Sorted(slices.Values(set.Labels)), []string{"billing", "bug"}) || !strings.Contains(fmt.Sprint(set.Warnings), "cut off") {
			t.Errorf("%s: %d rows, %q, %q", c.form, len(set.Rows()), set.Labels, set.Warnings)
		}
	}
}
