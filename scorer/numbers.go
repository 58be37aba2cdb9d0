package scorer

import (
	"cmp"
	"regexp"
	"slices"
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

var (
	// numeral matches a number, or several that mean something only in their order: a date, a time, a fraction or a range.
	numeral = regexp.MustCompile(`([-+–]?)(\p{Sc}?)(\d+(?:[-–/:年月.,]\d+)*|\.\d+)`)
	figure  = regexp.MustCompile(`[\d.,]+`)
	// meaningfulMark matches the marks that change what a word or a number means, as in x < 5, 5%, €5, A- and C#.
	meaningfulMark = regexp.MustCompile(`!?[^\P{Sm}|~]|[%‰％]|[^\P{Sc}$]|\pL([-#])(?:$|[\s.,;)*])`)
	// afterName matches a number with a point that follows a word and has no unit joined to it, as a version does.
	afterName = regexp.MustCompile(`\pL\s+(\d+\.\d+)(?:$|[^\d\pL%])`)
)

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
			n = figure.ReplaceAllStringFunc(strings.ReplaceAll(sign+digits, "–", "-"), func(part string) string {
				n, _ := value.Number(part)
				return cmp.Or(n, part)
			})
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

// keepingNumbers returns a split that makes one word of each number, with its sign and its fraction, and one of
// each mark that has a meaning. Brackets around a number alone have one: in accounts, they make it negative.
func keepingNumbers(split func(string) []string) func(string) []string {
	return func(s string) (all []string) {
		opened := false
		eachNumber(s, func(text string) {
			if opened && strings.HasPrefix(text, ")") {
				all = append(all, "()")
			}
			opened = strings.HasSuffix(strings.TrimRightFunc(text, func(r rune) bool { return unicode.Is(unicode.Sc, r) }), "(")
			done := 0
			for _, at := range meaningfulMark.FindAllStringSubmatchIndex(text, -1) {
				if at[2] >= 0 {
					at = at[2:]
				}
				all, done = append(append(all, split(text[done:at[0]])...), text[at[0]:at[1]]), at[1]
			}
			all = append(all, split(text[done:])...)
		}, func(n string) { all = append(all, n) })
		return all
	}
}

// sameVersions reports whether two texts spell alike the numbers that may be versions: Python 3.10 is not Python 3.1.
func sameVersions(a, b string) bool {
	inA, inB := afterName.FindAllStringSubmatch(a, -1), afterName.FindAllStringSubmatch(b, -1)
	return len(inA) != len(inB) || slices.EqualFunc(inA, inB, func(x, y []string) bool { return x[1] == y[1] })
}

// holdsNumber reports whether n is among the numbers of s.
func holdsNumber(s, n string) (found bool) {
	eachNumber(s, func(string) {}, func(other string) { found = found || other == n })
	return found
}
