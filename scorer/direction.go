package scorer

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	saysRising  = regexp.MustCompile(`(?i)\b(?:higher (?:\pL+ )?(?:is|are|means?) better|worst to best)\b`)
	saysFalling = regexp.MustCompile(`(?i)\b(?:(?:lower|smaller) (?:\pL+ )?(?:is|are|means?) better|higher (?:\pL+ )?(?:is|are|means?) worse|the lower,? the better|best to worst)\b`)
	// quality matches a word of praise, one of blame, or one that may turn either round.
	quality = regexp.MustCompile(`(?i)\b(?:(best|good|excellent|perfect|great|correct|helpful)|(worst|bad|poor|terrible|awful|wrong|incorrect|irrelevant|useless|unhelpful)|no|not|nothing|never)(?:ly)?\b`)
)

// checkDirection refuses a template in which the lowest rating is, or may be, the best.
// One that does not say what the ends of its scale mean is taken to rise.
func checkDirection(text string, on scale) error {
	rises, falls := saysRising.MatchString(text), saysFalling.MatchString(text)
	text = rangeMention.ReplaceAllStringFunc(text, func(mention string) string {
		if strings.Contains(mention, "(") {
			return mention
		}
		return " "
	})
	low, top := meaningOf(text, on.low), meaningOf(text, on.top)
	lowIs, topIs := worth(low), worth(top)
	switch {
	case falls || lowIs > 0 || topIs < 0:
		return fmt.Errorf("%w: the judge's template seems to make %d the best rating, but a higher rating counts as a better answer: reword it so that %d is the worst and %d the best", ErrSettings, on.low, on.low, on.top)
	case !rises && lowIs == 0 && topIs == 0 && (low != "" && top != "" || strings.IndexAny(low+top, "(（=") == 0):
		return fmt.Errorf("%w: it is not clear whether %d or %d is the best rating in the judge's template: make %d the best, and add the sentence \"Higher is better.\"", ErrSettings, on.low, on.top, on.top)
	}
	return nil
}

// meaningOf returns the words that follow a rating where a text explains it, as in "1 (poor)" or "1 is poor".
func meaningOf(text string, rating int) string {
	explained := regexp.MustCompile(fmt.Sprintf(`(?:^|[^\d./])%d(?:\.0)?[* \t]*([(（=:：–—-]?[* \t]*\pL[^\d\n.;)]*)`, rating))
	for _, match := range explained.FindAllStringSubmatch(text, -1) {
		if !countsText.MatchString(match[1]) {
			return match[1]
		}
	}
	return ""
}

// worth returns 1 for words that praise, -1 for words that blame, and 0 if that cannot be told.
func worth(meaning string) int {
	switch match := quality.FindStringSubmatch(meaning); {
	case match != nil && match[1] != "":
		return 1
	case match != nil && match[2] != "":
		return -1
	}
	return 0
}
