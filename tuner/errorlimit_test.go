package tuner_test

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/tuner"
)

func TestTheRateThatIsNamedIsTheLowestThatCanBePromised(t *testing.T) {
	w := newWorld(150, 3)
	tuneFor := func(percent int) tuner.Result {
		return tuneAll(t, tuner.Multiclass(colours), w.model(1), thirds(w.rows), tuner.Settings{MaxIterations: 3, MaxError: float64(percent) / 100})
	}
	asked := tuneFor(1)
	named := regexp.MustCompile(`1% cannot be promised from these rows; (\d+)% can\..* at least 230 rows with no mistake, or about \d+ rows like the \d+ here`).FindStringSubmatch(strings.Join(asked.Notes, " "))
	if named == nil || !asked.Prompt.NeverSure() {
		t.Fatalf("notes %q", asked.Notes)
	}
	lowest, _ := strconv.Atoi(named[1])
	if tuneFor(lowest).Prompt.NeverSure() || !tuneFor(lowest-1).Prompt.NeverSure() {
		t.Errorf("%d%% is not the lowest", lowest)
	}
}

func TestInputsThatNoVersionCanAnswerCountAgainstTheLimit(t *testing.T) {
	w := newWorld(150, 3)
	for share, neverSure := range map[float64]bool{0: false, 0.29: true, 0.4: true} {
		result := tuneAll(t, tuner.Multiclass(colours), w.model(1), thirds(w.rows), tuner.Settings{MaxIterations: 2, MaxError: 0.3, Unanswerable: share})
		if result.Prompt.NeverSure() != neverSure {
			t.Errorf("%v: notes %q", share, result.Notes)
		}
	}
}
