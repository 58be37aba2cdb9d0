// Package labelling picks the rows of a file that are most worth labelling, and
// writes people's answers back. It keeps no state: the caller holds the [Answers].
package labelling

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/prompt"
)

// The ways in which a row is picked. Only random picks are a fair sample.
const (
	Random  = columns.PickRandom
	Typical = columns.PickTypical
	Unsure  = columns.PickUnsure
)

// A Row is a text that can be labelled. Of several copies in a file, it is the first.
type Row struct {
	Key          string
	Line         int
	Input        map[string]string
	Conversation *prompt.Conversation
}

// An Answer is what is known of a row's labels.
type Answer struct {
	// Labels are those that a person gave or confirmed. They are nil for an
	// unlabelled row, and empty where a row may have several and none applies.
	Labels []string
	// Pick is "" for a row that was never picked.
	Pick string
	// Suggestion is a guess, and never the truth.
	Suggestion []string
}

// Answers holds answers by their rows' keys.
type Answers map[string]Answer

// Count returns how many rows are labelled, and how many of those were picked at random.
func (a Answers) Count() (labelled, random int) {
	for _, answer := range a {
		if answer.Labels != nil {
			if labelled++; answer.Pick == Random {
				random++
			}
		}
	}
	return labelled, random
}

// LabelCounts returns the number of rows with each label.
func (a Answers) LabelCounts() map[string]int {
	counts := map[string]int{}
	for _, answer := range a {
		for _, label := range answer.Labels {
			counts[label]++
		}
	}
	return counts
}

// Key identifies a row by its texts, whatever their spacing, and is "" if it has none.
// It starts with a letter, so that no spreadsheet takes it for a number.
func Key(input map[string]string) string {
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(input)) {
		texts = append(texts, tidy(input[name]))
	}
	if strings.Join(texts, "") == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(strings.Join(texts, "\n")))
	return "r" + hex.EncodeToString(sum[:8])
}

// lot returns a number from 0 to 1 that is fixed for a key and a purpose, and has nothing to do with the row's meaning.
func lot(key, purpose string) float64 {
	sum := sha256.Sum256([]byte(purpose + "\n" + key))
	return float64(binary.BigEndian.Uint64(sum[:])) / (math.MaxUint64 + 1)
}

func sameLabels(a, b []string) bool {
	return (a == nil) == (b == nil) && slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
