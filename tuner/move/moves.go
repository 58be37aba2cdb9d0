// Package move holds the ways to change a prompt or a program, and the order in which each kind of task tries them.
// A move sees only a [climb.State]. To add one, write its file, and give it its title and its place in moves.go.
package move

import (
	"cmp"
	"slices"

	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
)

var titles = map[string]string{
	"baseline":  "score the starting prompt",
	"enforce":   "require the answer's format",
	"describe":  "write definitions",
	"induce":    "write an instruction",
	"brevity":   "ask for a bare answer",
	"redefine":  "mend definitions",
	"calling":   "say when to call",
	"merge":     "merge two versions",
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
	"edit":      "your edit",
	"refit":     "retrain on all rows",
	"restore":   "go back to the start",
	"per-field": "ask for each field separately", // only in stored runs

	"test":     "score the test rows",
	"eval":     "score the rows",
	"embed":    "embed the rows",
	"escalate": "try the larger model",
}

// Title says in plain words what a move, or a pass over the rows, does: "train a classifier"
// for "fit". Any other name, such as that of your own move, comes back as it is.
func Title(name string) string { return cmp.Or(titles[name], name) }

// Common returns the moves that every task has. They go first.
func Common(s *climb.State) []climb.Move {
	return slices.Concat(alwaysReasonMove(s), correctMove(s), feedbackMove(s))
}

// ForProgram returns the moves for a program, of which only the texts are known.
func ForProgram(s *climb.State) []climb.Move {
	if s.Settings.Classic {
		return []climb.Move{Rewrite()}
	}
	return slices.Concat(feedbackMove(s), textMoves(s), shortenMove(s))
}

// ForLabel returns the moves for a prompt that gives each row one label.
func ForLabel(s *climb.State) []climb.Move {
	var moves []climb.Move
	switch {
	case s.Settings.Classic:
		return []climb.Move{Rewrite()}
	case prompts.Calibrated(s.Best) && prompts.IsSlow(s.Best) && len(s.Feedback) == 0:
		// Retrieved examples or reasoning decide the answer, and make every other try slow.
		moves = classifierFirst(s, calibrateMove(s), shortenMove(s))
	case len(s.Best.Labels) > manyLabels:
		moves = classifierFirst(s, calibrateMove(s), retrieveMove(s), examplesMove(s), textMoves(s), shortenMove(s))
	default:
		moves = classifierFirst(s, calibrateMove(s), examplesMove(s), retrieveMove(s), textMoves(s), shortenMove(s))
	}
	return reasonLast(s, textFirst(s, moves))
}

// ForLabels returns the moves for a prompt that gives each row any number of labels.
func ForLabels(s *climb.State) []climb.Move {
	if s.Settings.Classic {
		return []climb.Move{Rewrite()}
	}
	return textFirst(s, classifierFirst(s, examplesMove(s), retrieveMove(s), describeMove(s), rewriteMove(s, mainInstruction(s.Texts)), shortenMove(s)))
}

// ForFields returns the moves for a prompt that extracts fields.
func ForFields(s *climb.State) []climb.Move {
	if s.Settings.Classic {
		return []climb.Move{Rewrite()}
	}
	return textFirst(s, classifierFirst(s, examplesMove(s), describeMove(s), retrieveMove(s), rewriteMove(s, mainInstruction(s.Texts)), shortenMove(s)))
}

// ForText returns the moves for a prompt that writes free text.
func ForText(s *climb.State) []climb.Move {
	if s.Settings.Classic {
		return []climb.Move{Rewrite()}
	}
	// Cutting waits for one try of plain examples, with which a capable model may do better.
	// It then goes next: if it is kept, all that other moves found before it is lost.
	examples := examplesMove(s)
	if cut := cutMove(s); cut != nil && (examples == nil || s.Tries(examples[0].Name) > 0) {
		return textFirst(s, cut)
	}
	return textFirst(s, slices.Concat(examples, retrieveMove(s), textMoves(s), shortenMove(s)))
}

// textFirst puts the moves on words before a task's others in a plain search. Where the text is the user's own, or the
// settings ask, they have the search to themselves while they pay, for some steps: a fitted prompt hides what words can gain.
func textFirst(s *climb.State, others []climb.Move) []climb.Move {
	if s.Settings.Plain {
		return slices.Concat(enforceMove(s), textMoves(s), others)
	}
	const most = 10                               // it depends on no limit, so that a run resumed with a higher one takes the same steps
	ownText := s.OwnText && s.Best.Traffic == nil // the app of a log keeps its own prompt, and only wants the answers
	if !ownText && !s.Settings.WordsFirst || prompts.Calibrated(s.Best) || len(s.Best.Stages) > 0 {
		return others
	}
	if moves := textMoves(s); s.Due(moves) && len(s.Steps) <= most {
		for i := range others {
			others[i].Last = true
		}
		return slices.Concat(enforceMove(s), moves, others)
	}
	return slices.Concat(enforceMove(s), others)
}

// textMoves returns the moves on words. Each instruction has moves of its own, so turns go to the one that pays.
// A calibration already corrects most of what a rule would, so a calibrated prompt gets fewer.
func textMoves(s *climb.State) []climb.Move {
	if prompts.Calibrated(s.Best) && len(s.Feedback) == 0 {
		return slices.Concat(describeMove(s), rewriteMove(s, mainInstruction(s.Texts)))
	}
	var first, guesses, rewrites, small []climb.Move
	for _, text := range slices.Backward(s.Texts.OfKind(climb.Instruction)) {
		first, rewrites, small = append(first, brevityMove(s, text)...), append(rewrites, rewriteMove(s, text)...), append(small, ruleMove(text)...)
		if isVague(s, text) {
			guesses = append(guesses, induceMove(s, text)...)
		} else {
			small = append(small, induceMove(s, text)...)
		}
	}
	return slices.Concat(first, describeMove(s), guesses, rewrites, redefineMove(s, s.Texts.Definitions()), mergeMove(s), small)
}

// classifierFirst puts the moves that train a classifier before those on the model, which
// wait for them, and have no use while the best prompt does not ask the model.
func classifierFirst(s *climb.State, modelMoves ...[]climb.Move) []climb.Move {
	moves := classifierMoves(s)
	if s.Due(moves) || !s.Best.AsksModel() {
		return moves
	}
	if moves = slices.Concat(modelMoves...); prompts.IgnoresModel(s.Best) && len(s.Feedback) == 0 {
		// The model has added nothing so far. Examples may change that, and other wording hardly ever does.
		return slices.DeleteFunc(moves, func(m climb.Move) bool {
			return m.Name != "examples" || len(s.Best.Examples) > 0 || s.Tries(m.Name) > 0
		})
	}
	return moves
}
