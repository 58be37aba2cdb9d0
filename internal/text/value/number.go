package value

import (
	"regexp"
	"strings"
	"unicode"
)

// ASCIIDigits writes the digits of any script, and the signs that go with them, as ASCII does.
func ASCIIDigits(s string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case '−', '－', '﹣':
			return '-'
		case '＋':
			return '+'
		case '．', '٫':
			return '.'
		case '٬':
			return ','
		}
		return ASCIIDigit(r)
	}, s)
}

// ASCIIDigit turns a digit of any script into one from 0 to 9, and leaves any other character as it is.
func ASCIIDigit(r rune) rune {
	if r <= unicode.MaxASCII || !unicode.IsDigit(r) {
		return r
	}
	zero := r // each script's digits stand in a row, from zero
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return '0' + (r-zero)%10
}

var (
	// Each of these matches a number whose whole part has separators, and gives that part and the fraction.
	groupedForms = []*regexp.Regexp{
		regexp.MustCompile(`^([1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.(\d+))?$`),
		regexp.MustCompile(`^([1-9]\d{0,2}(?:[ '’\x{a0}\x{202f}\x{2009}]\d{3})+)(?:[.,](\d+))?$`),
		regexp.MustCompile(`^([1-9]\d{0,2}(?:\.\d{3})+),(\d+)$`),
		regexp.MustCompile(`^([1-9]\d{0,2}(?:\.\d{3}){2,})()$`),
		regexp.MustCompile(`^(\d+),(\d+)$`),
	}
	notDigit = regexp.MustCompile(`\D`)
)

// Number returns the one spelling that all numbers of the same value as s share, if s is a number as
// people write one: 3.50, +3,5, −22.5, 1,234.5 or 1.234,5. A single comma before three digits
// separates thousands, and a single point never does. A code with leading zeros, such as 007, is no number.
func Number(s string) (string, bool) {
	s = ASCIIDigits(strings.TrimSpace(s))
	sign := ""
	if rest, ok := strings.CutPrefix(s, "–"); ok {
		sign, s = "-", rest
	} else if rest, ok := strings.CutPrefix(s, "-"); ok {
		sign, s = "-", rest
	} else {
		s = strings.TrimPrefix(s, "+")
	}
	if s == "" || s[0] != '.' && (s[0] < '0' || s[0] > '9') {
		return "", false
	}
	for _, form := range groupedForms {
		if match := form.FindStringSubmatch(s); match != nil {
			s = strings.TrimSuffix(notDigit.ReplaceAllString(match[1], "")+"."+match[2], ".")
			break
		}
	}
	if s[0] == '.' {
		s = "0" + s
	}
	if !decimal.MatchString(s) {
		return "", false
	}
	return number(sign + s), true
}
