package web

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/llm"
)

func TestGradedRunsInBrowser(t *testing.T) {
	s, models := newWorkshop(t)
	models.Set("small:1b", func(llm.Request) llm.Reply { return llm.Reply{Text: `"3"`} })
	v := visitor{t, newTab(t), s}
	for name, format := range map[string]string{"grades": "%[1]d", "numbers": "%d.%d"} {
		csv := "first,second,grade\n"
		for i := range 60 {
			words := []string{fmt.Sprintf("a%x", i*7919), fmt.Sprintf("b%x", i*104729), fmt.Sprintf("c%x", i*31), fmt.Sprintf("d%x", i*977)}
			csv += fmt.Sprintf("%s,other text %s,%s\n", strings.Join(words, " "), strings.Join(words[:i%5], " "), fmt.Sprintf(format, 1+i%5, i%7))
		}
		upload := s.upload(name+".csv", csv)
		s.post(upload+"/columns", url.Values{"task": {"graded"}, "role": {"input", "input", "answer"}}.Encode())
		v.visit(s.await(s.post(upload+"/tune", "name="+name+"&model=small:1b&steps=3"), hasVerdict))
		v.says("Better: kappa went from", "A grade is off by")
		v.look("run-" + name)
	}
}
