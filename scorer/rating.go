package scorer

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/llm"
)

// resultOf reads a judge's reply.
func resultOf(reply llm.Reply, mode Mode, on scale) Result {
	if reply.Finish == llm.TooLong {
		return Result{Unscored: true, Feedback: "The case is too long for the judge's context."}
	}
	text := value.ASCIIDigits(replytext.Answer(reply.Text))
	rating, at, ok := findRating(text, on, reply.Finish == llm.Cut)
	if !ok {
		return Result{Unscored: true, Feedback: fmt.Sprintf("The judge gave no rating from %d to %d: %q.", on.low, on.top, excerpt(text, 80))}
	}
	if mode == ModeWeighted && rating == math.Trunc(rating) {
		if mean, ok := meanDigit(tokenAt(reply.Tokens, text, at), on); ok {
			rating = mean
		}
	}
	rated := fmt.Sprintf("The judge rated it %g of %d.", math.Round(rating*10)/10, on.top)
	return Result{Score: rating / float64(on.top), Feedback: joinFeedback(rated, reason(text))}
}

// reason returns a reply as feedback, or "" if it is little more than a rating.
func reason(reply string) string {
	const limit = 400
	text := replytext.Answer(reply)
	if len(plainWords(ratingWords.ReplaceAllString(text, ""))) == 0 {
		return ""
	}
	return excerpt(text, limit)
}

const (
	number = `(-?\d+(?:[.,]\d+)?)`
	// over stands between a rating and the top of its scale.
	over = `(?:[/／]|out of|of|von|de|sur|su|van|av|af|из|z|na|من)`
	// beforeTop may hold one word for what is counted, as in "4 stars out of 5".
	beforeTop = `^[\s*"\](]*(?:[分点점]|\pL+ )??[\s(]*` + over
)

var (
	ratingWords = regexp.MustCompile(`(?i)score|rating|out of|\d`)
	// scaleNamed matches the mention of a scale, such as "1 to 10" or "1 (poor) to 10".
	scaleNamed = regexp.MustCompile(`(?i)(?:\b[01]\s*(?:\([^()]*\)\s*)?(?:to|-|–|and|bis|à|a|到|至|から)|满分为?|滿分為?)\s*(\d+)\b分?`)
	// outOf matches what may follow a rating to name the top of its scale.
	outOf = regexp.MustCompile(`(?i)` + beforeTop + `\s*(\d+)`)
	// outOfWord matches the same with a word for the top, in a language whose numbers are not known.
	outOfWord = regexp.MustCompile(`(?i)` + beforeTop + `\s+\pL+(?: \pL+)?[)*.!]*[ \t]*(?:\n|$)`)
	// notWhole matches what follows a number that is a share, a range or part of a word.
	notWhole = regexp.MustCompile(`^(?:\s*%|\s*(?:-|–|to|or)\s*\d|[a-zA-Z]|[.,]\d)`)

	// ratingForms are the ways to state a rating, the most explicit first.
	ratingForms = []*regexp.Regexp{
		regexp.MustCompile(`(?i)"(?:score|rating)"\s*:\s*"?` + number),
		regexp.MustCompile(`(?i)\b(?:final|overall|total) (?:score|rating)[\s*]*(?:[:=]|is|of)?[\s*\[]*` + number),
		regexp.MustCompile(`(?i)(?:\b(?:score|rating)[\s*]*(?:[:=]|is|of)|\[\[|\[(?:result|score|rating)\]:?|<(?:score|rating|result)>)[\s*\[]*` + number),
		regexp.MustCompile(`(?i)` + number + `[\s*]*(?:[/／]|out of)\s*(?:5|9|10|100)\b`),
		regexp.MustCompile(`(?i)[:：][\s*]*` + number + `[\s*]*` + over + `\s*\d`),
		regexp.MustCompile(`(?:[给給打评評得][了出分为]*[:：]?)\s*` + number + `\s*分`),
		regexp.MustCompile(`^[\s*#"\[]*` + number + `[*"\].]*[ \t]*(?:\r?\n|$|[-–—:,(] ?\pL)`),
		regexp.MustCompile(`(?i)\b(?:give|rate|score)[sd]? (?:it|this|that|the)(?: answer| response| output)?(?: an?| as)? [*"]*` + number),
		regexp.MustCompile(`(?m)^[ \t*]*` + number + `[*.]*\s*\z`),
		regexp.MustCompile(`^[^\d{]*(?:[:：]|\b(?:an?|is|say) )[\s*]*` + number + `(?:\s*[分点점]|\s*` + over + `\s*\d+)?[^\pL\d]*$`),
		regexp.MustCompile(`^\D*?` + number + `\s*` + over + `\s*10\s*(?i:punkte|punt|point|pont|$|[.!])`),
		regexp.MustCompile(`^` + number + `[.。分点점]\s*\D*$`),
	}
)

// findRating returns the rating on a scale that text states, and its offset.
// A text that states none, or several, or one on another scale, has no rating.
// Nor has a cut text that ends in prose and a number, which may have gone on.
func findRating(text string, on scale, cut bool) (rating float64, at int, ok bool) {
	otherScale, top := false, on.top
	text = scaleNamed.ReplaceAllStringFunc(text, func(mention string) string {
		otherScale = otherScale || scaleNamed.FindStringSubmatch(mention)[1] != strconv.Itoa(top)
		return strings.Repeat(" ", len(mention))
	})
	for i, form := range ratingForms {
		matches := form.FindAllStringSubmatchIndex(text, -1)
		if len(matches) == 0 {
			continue
		}
		at, end := matches[0][2], matches[0][3]
		for _, other := range matches {
			if text[other[2]:other[3]] != text[at:end] {
				return 0, 0, false
			}
		}
		rest := inDigits(text[end:])
		stated := outOf.FindStringSubmatch(rest)
		switch {
		case stated != nil && stated[1] != strconv.Itoa(top),
			stated == nil && i > 0 && (otherScale || outOfWord.MatchString(rest)),
			notWhole.MatchString(rest),
			cut && at > 0 && rest == "":
			return 0, 0, false
		}
		rating, err := strconv.ParseFloat(strings.Replace(text[at:end], ",", ".", 1), 64)
		return rating, at, err == nil && rating >= float64(on.low) && rating <= float64(top)
	}
	return 0, 0, false
}

// tokenAt returns the token that holds the byte at offset at of text. The tokens
// may spell more than text, such as the model's thinking before it.
func tokenAt(tokens []llm.Token, text string, at int) llm.Token {
	var spelt strings.Builder
	for _, token := range tokens {
		spelt.WriteString(token.Text)
	}
	start := strings.LastIndex(spelt.String(), text)
	if start < 0 {
		return llm.Token{}
	}
	at += start
	for _, token := range tokens {
		if at -= len(token.Text); at < 0 {
			return token
		}
	}
	return llm.Token{}
}

// meanDigit returns the mean of the digits of a scale among a token's alternatives,
// weighted by their probabilities.
func meanDigit(token llm.Token, on scale) (float64, bool) {
	var sum, mass float64
	for _, alternative := range token.Top {
		if digit := strings.TrimSpace(alternative.Text); len(digit) == 1 && digit >= strconv.Itoa(on.low) && digit <= strconv.Itoa(on.top) {
			p := math.Exp(min(alternative.Logprob, 0))
			sum += p * float64(digit[0]-'0')
			mass += p
		}
	}
	return min(max(sum/mass, float64(on.low)), float64(on.top)), mass > 0
}
