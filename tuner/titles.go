package tuner

import "cmp"

var moveTitles = map[string]string{
	"baseline":  "score the starting prompt",
	"enforce":   "require the answer's format",
	"describe":  "write definitions",
	"induce":    "write an instruction",
	"rule":      "edit a rule",
	"rewrite":   "rewrite the text",
	"feedback":  "add your feedback",
	"examples":  "add examples",
	"correct":   "correct the examples",
	"retrieve":  "show similar rows",
	"cut":       "ask what to cut",
	"reason":    "reason before answering",
	"shorten":   "shorten the prompt",
	"calibrate": "calibrate the model",
	"fit":       "train a classifier",
	"join":      "combine it with the model",
	"refit":     "retrain on all rows",
	"restore":   "go back to the start",
	"per-field": "ask for each field separately", // only in stored runs

	"test":     "score the test rows",
	"eval":     "score the rows",
	"embed":    "embed the rows",
	"escalate": "try the larger model",
}

// MoveTitle says in plain words what a [Step.Move] or a [Progress.Stage] does: "train a classifier"
// for "fit". Any other name, such as that of your own move, comes back as it is.
func MoveTitle(name string) string { return cmp.Or(moveTitles[name], name) }
