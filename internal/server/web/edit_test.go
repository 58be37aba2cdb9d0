package web

import "testing"

func TestEditInBrowser(t *testing.T) {
	s, _ := newWorkshop(t)
	s.await(s.post(s.upload("tickets.csv", ticketFile(60))+"/tune", tuneForm), hasVerdict)
	v := visitor{t, newTab(t), s}
	v.visit("/prompts/tickets")
	v.press("Edit")
	v.MustElement("[name=text]").MustSelectAllText().MustInput("Route <b>{tiket}</b>.")
	v.press("Save and test")
	v.says("{tiket} cannot be filled in")
	v.look("edit")
	v.MustElement("[name=text]").MustSelectAllText().MustInput("Say which team gets it.")
	v.press("Save and test")
	v.visit(s.await(v.MustInfo().URL[len(s.URL):], "with your edit"))
	v.says("Say which team gets it.")
	v.look("run-edit")
}
