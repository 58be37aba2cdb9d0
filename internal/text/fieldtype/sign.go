package fieldtype

import "regexp"

// A Sign is what the marks around a number's digits say about it.
type Sign int

// The signs that a number can have.
const (
	Unsigned Sign = iota
	// MaybeMinus is a mark that makes a number negative in some texts, as in (120) and 120-.
	MaybeMinus
	Minus
)

const anyCurrency = `(?: ?(?:[A-Z]{0,2}\p{Sc}|[A-Z]{3}) ?)?`

var (
	minusBefore = regexp.MustCompile(`[-−－﹣](?:(?:[A-Z]{0,2}\p{Sc}|[A-Z]{3}) ?)?$`)
	// hyphenAfter matches what makes the next dash part of a code or a range, as in A-12 and 5%-10%.
	hyphenAfter = regexp.MustCompile(`(?:[\p{Latin}\p{Cyrillic}\p{Greek}-]|\pN[\pL\p{Sc}%°]?)$`)
	dashBefore  = regexp.MustCompile(`(?:^|\PN)(?:–|[−▲△] ?)` + anyCurrency + `$`)
	dashAfter   = regexp.MustCompile(`^` + anyCurrency + `[-−–－](?:$|[\s.,;)])`)
	opensBefore = regexp.MustCompile(`[(（]` + anyCurrency + `$`)
	closesAfter = regexp.MustCompile(`^` + anyCurrency + `[)）]`)
)

// SignOf returns the sign of the number whose digits are text[start:end].
func SignOf(text string, start, end int) Sign {
	const reach = 16
	before, after := text[max(0, start-reach):start], text[end:min(len(text), end+reach)]
	if at := minusBefore.FindStringIndex(before); at != nil && !hyphenAfter.MatchString(before[:at[0]]) {
		if at[0] > 0 && before[at[0]-1] == '\n' { // it may start an item of a list
			return MaybeMinus
		}
		return Minus
	}
	if dashBefore.MatchString(before) || dashAfter.MatchString(after) || opensBefore.MatchString(before) && closesAfter.MatchString(after) {
		return MaybeMinus
	}
	return Unsigned
}
