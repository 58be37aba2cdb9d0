package web

import (
	"strings"
	"testing"
)

func TestADownloadIsTheUploadWithItsCorrections(t *testing.T) {
	s, _ := newWorkshop(t)
	own := "Tickets of March\r\n\r\n" + strings.NewReplacer(",", ";", "\n", "\r\n").Replace(ticketFile(60))
	file := s.upload("tickets.txt", own)
	run := s.await(s.post(file+"/tune", tuneForm), hasVerdict)
	s.post(run+"/labels", "key="+mislabelledKey+"&label=login")
	if got, want := s.get(file+"/file"), strings.Replace(own, mislabelled+";billing", mislabelled+";login", 1); got != want || want == own {
		t.Errorf("the download is %q", got)
	}
	wantText(t, s.get(file), "login 31 billing 29")
}
