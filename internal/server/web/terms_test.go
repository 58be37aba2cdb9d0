package web

import "testing"

func TestMessagesNameOnlyWhatThePagesHave(t *testing.T) {
	for message, want := range map[string]string{
		"no use was made of notes; for an answer pass --label-column or --fields, and for an input --content-column": "no use was made of notes; for an answer set “Answer”, and for an input “Input”",
		"the row has several labels: keep one, or pass --task multilabel":                                            "the row has several labels: keep one, or set “Task” to multilabel",
		"nothing is held out: add rows, or give --test a file":                                                       "nothing is held out: add rows",
		"none is left: give --test other rows, or leave it out":                                                      "none is left: leave it out",
		"-1 was read as a label; to leave it out, name the others with --classes":                                    "-1 was read as a label",
		"it was found (--embed-host names another server); it is small":                                              "it was found; it is small",
		"--context-size cannot be negative":                                                                          "the setting for context size cannot be negative",
		`the label "--task" is odd; a--b too`:                                                                        `the label "--task" is odd; a--b too`,
	} {
		if got := inPageTerms(message); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
