package teach

import (
	"strings"
	"testing"
)

func TestAPromptsListCompletesTheLabelsOfAFewRows(t *testing.T) {
	for text, want := range map[string]string{
		"Say which team gets the ticket: billing, shipping or login.":        "billing shipping login",
		`Pick a team ("Billing", "shipping", or "login"). Be brief, please.`: "Billing shipping login",
		"Billing comes first, always. Ticket: {content}":                     "",
		"Sort the ticket.": "",
	} {
		if got := strings.Join(listedBeside(text, []string{"billing", "shipping"}), " "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
