package scorer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/text/value"
)

// A scale is the range of a judge's ratings.
type scale struct{ low, top int }

var (
	// rangeMention matches "1 to 5", "0-10", "1 (poor) to 5" or "1到5". Any one short word may join the two ends.
	rangeMention = regexp.MustCompile(`(?i)(?:^|[^\da-z.,-])([01])(?:\.0)?分?[ \t]*(?:\([^()]*\)[ \t]*)?(?:[-–—~～〜]|\.{2,3}|…|through|\pL{1,5})[ \t]*(\d{1,3})\b`)
	// topMention matches "out of 5", "N/5", "5-point" or "满分5".
	topMention = regexp.MustCompile(`(?i)(?:out of|[\pL_>\]}?]/|满分为?|滿分為?)[ \t]*(\d{1,3})\b|\b(\d{1,3})(?:[- ]point (?:\pL+ )?scale|分制|点満点|段階)`)
	// countsText matches what follows a range that is about length.
	countsText  = regexp.MustCompile(`(?i)^\s*(?:\pL+ )?(?:sentence|word|line|paragraph|bullet|reason|example|s[aä]tz|phrase|frase|句)`)
	aboutRating = regexp.MustCompile(`(?i)\b(?:rat(?:e|ing)|scor|scale|grade|number|integer|stars?\b)`)

	numberWords = []string{"zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"}
	numberWord  = regexp.MustCompile(`(?i)\b(?:(?:zero|one) (?:to|and)|out of) (?:` + strings.Join(numberWords, "|") + `)\b`)
)

// scaleOf returns the scale that a judge's template asks for, or else its criteria.
func scaleOf(template, criteria string) (scale, error) {
	text := inDigits(template)
	found := scalesIn(text)
	if len(found) == 0 {
		aboutIt := inDigits(strings.Join(slices.DeleteFunc(strings.Split(criteria, "\n"), isNotAboutRating), "\n"))
		found, text = scalesIn(aboutIt), text+"\n"+aboutIt
	}
	if len(found) != 1 {
		return scale{}, fmt.Errorf("%w: the judge's template does not say clearly which scale it rates on: add a line such as \"Give a rating from 1 to 5.\", in digits, and name no other scale", ErrSettings)
	}
	return found[0], checkDirection(text, found[0])
}

// inDigits writes the ends of a scale as "1 to 5", whatever the script, and from English words.
func inDigits(text string) string {
	return numberWord.ReplaceAllStringFunc(value.ASCIIDigits(text), func(phrase string) string {
		parts := strings.Fields(strings.ToLower(phrase))
		for i, part := range parts {
			if n := slices.Index(numberWords, part); n >= 0 {
				parts[i] = strconv.Itoa(n)
			}
		}
		return strings.Join(parts, " ")
	})
}

func isNotAboutRating(line string) bool { return !aboutRating.MatchString(line) }

// scalesIn returns the scales that a text names. Of several, those on a line about the rating count.
func scalesIn(text string) []scale {
	lines := strings.Split(text, "\n")
	found := scalesOn(lines)
	if surer := scalesOn(slices.DeleteFunc(lines, isNotAboutRating)); len(surer) > 0 {
		return surer
	}
	return found
}

func scalesOn(lines []string) []scale {
	lows := map[int]int{} // by top
	var found []scale
	note := func(low int, digits string) {
		top, _ := strconv.Atoi(digits)
		if known, ok := lows[top]; top > low && (!ok || low < known) {
			lows[top] = low
		}
	}
	for _, line := range lines {
		for _, at := range rangeMention.FindAllStringSubmatchIndex(line, -1) {
			if !countsText.MatchString(line[at[1]:]) {
				note(int(line[at[2]]-'0'), line[at[4]:at[5]])
			}
		}
		for _, match := range topMention.FindAllStringSubmatch(line, -1) {
			note(1, cmp.Or(match[1], match[2]))
		}
	}
	for top, low := range lows {
		found = append(found, scale{low, top})
	}
	return found
}
