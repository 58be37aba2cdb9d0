package data_test

import (
	"testing"

	"github.com/prompttune/prompttune/internal/app/data"
)

func TestDefaultName(t *testing.T) {
	for path, want := range map[string]string{
		"data/tickets.csv":          "tickets",
		"data/sms-spam/train.csv":   "sms-spam",
		"data/train_2024.jsonl":     "train_2024",
		"My Tickets (1) @home.xlsx": "My-Tickets-1-home",
		"отзывы.csv":                "отзывы",
		"-":                         "prompt",
		"train.csv":                 "data",
	} {
		if got := (data.Source{Name: path}).DefaultName(); got != want {
			t.Errorf("DefaultName(%q) = %q, want %q", path, got, want)
		}
	}
}
