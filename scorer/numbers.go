package scorer

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/internal/text/words"
)

// wholeNumber returns the value of a text that is one number, perhaps in bold or with a full stop.
func wholeNumber(s string) (string, bool) {
	return value.Number(strings.Trim(strings.TrimRight(s, " \t\r\n*`\".。"), " \t\r\n*`\""))
}

var numeral = regexp.MustCompile(`([-+–]?)(\p{Sc}?)(\d+(?:[.,]\d+)*|\.\d+)`)

// eachNumber passes the numbers of s to onNumber, each in the one spelling of its value,
// and the text around them to onText. Digits within a word, as in "mp3" and "3rd", are text.
func eachNumber(s string, onText, onNumber func(string)) {
	s = value.ASCIIDigits(s)
	done := 0
	for _, at := range numeral.FindAllStringSubmatchIndex(s, -1) {
		start, sign, currency, digits := at[0], s[at[2]:at[3]], s[at[4]:at[5]], s[at[6]:at[7]]
		before, _ := utf8.DecodeLastRuneInString(s[:start])
		after, _ := utf8.DecodeRuneInString(s[at[1]:])
		attached := spacedWord(before)
		switch {
		case (attached || before == '.') && digits[0] == '.' && at[6] == start: // the end of a sentence
			start, digits = start+1, digits[1:]
		case unicode.IsDigit(before) && sign != "": // a range or a date
			start, sign = at[3], ""
		case attached && currency == "", sign == "" && spacedWord(after) && !strings.ContainsAny(digits, ".,"):
			continue
		}
		n, ok := value.Number(sign + digits)
		if !ok {
			n = sign + digits
		}
		onText(s[done:start] + currency)
		onNumber(n)
		done = at[1]
	}
	onText(s[done:])
}

func spacedWord(r rune) bool { return inWord(r) && !words.Unspaced(r) }

// byValue returns s with each number in the one spelling of its value.
func byValue(s string) string {
	var b strings.Builder
	write := func(part string) { b.WriteString(part) }
	eachNumber(s, write, write)
	return b.String()
}

// keepingNumbers returns a split that makes one word of each number, with its sign and its fraction.
func keepingNumbers(split func(string) []string) func(string) []string {
	return func(s string) (all []string) {
		eachNumber(s, func(text string) { all = append(all, split(text)...) }, func(n string) { all = append(all, n) })
		return all
	}
}

// holdsNumber reports whether n is among the numbers of s.
func holdsNumber(s, n string) (found bool) {
	eachNumber(s, func(string) {}, func(other string) { found = found || other == n })
	return found
}
