package text

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/hoptrail/hoptrail/internal/graph"
)

// Value is a number or a date. A date is a fractional year, so that it compares with a plain
// year: 1 January 1900 is 1900 and 2 July 1900 about 1900.5.
type Value struct {
	Number float64
	IsDate bool
}

const maxValueBytes = 48

var (
	numberShape = regexp.MustCompile(`^[-+]?(\d+|[1-9]\d{0,2}(,\d{3})+|\d*\.\d+|[1-9]\d{0,2}(,\d{3})+\.\d+)([eE][-+]?\d+)?$`)
	isoShape    = regexp.MustCompile(`^([-+]?\d{4})-(\d\d)(?:-(\d\d)(?:[T ]\d\d:\d\d.*|Z|[-+]\d\d:\d\d)?)?$`)
	eraShape    = regexp.MustCompile(`(?i)^(\d{1,4}) ?(BCE?|AD|CE)$`)
	ordinal     = regexp.MustCompile(`(?i)(\d)(st|nd|rd|th)\b( of)?`)
)

// ParseValue reads a label that is wholly a number, a year or a date. A bare year is a number.
// A date whose day and month could be swapped, such as 01/02/2024, is not read.
func ParseValue(label string) (Value, bool) {
	if lexical, _, ok := graph.SplitLiteral(label); ok {
		label = lexical
	}
	label = strings.TrimSpace(label)
	if len(label) > maxValueBytes || !strings.ContainsAny(label, "0123456789") {
		return Value{}, false
	}
	label = strings.ReplaceAll(strings.ReplaceAll(label, "−", "-"), "_", " ")
	if numberShape.MatchString(label) {
		number, err := strconv.ParseFloat(strings.ReplaceAll(label, ",", ""), 64)
		return Value{Number: number}, err == nil
	}
	if parts := eraShape.FindStringSubmatch(label); parts != nil {
		year := float64(atoi(parts[1]))
		if parts[2][0]|0x20 == 'b' {
			year = -year
		}
		return Value{year, true}, true
	}
	if parts := isoShape.FindStringSubmatch(label); parts != nil {
		day := 1
		if parts[3] != "" {
			day = atoi(parts[3])
		}
		date, ok := dateOf(atoi(parts[1]), atoi(parts[2]), day)
		return dateValue(date), ok
	}
	if date, err := time.Parse("January 2006", label); err == nil {
		return dateValue(date), true
	}
	dayFirst, monthFirst := ParseDate(label)
	switch {
	case monthFirst.IsZero():
		return dateValue(dayFirst), !dayFirst.IsZero()
	case dayFirst.IsZero() || dayFirst.Equal(monthFirst):
		return dateValue(monthFirst), true
	}
	return Value{}, false
}

func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func dateOf(year, month, day int) (time.Time, bool) {
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if int(date.Month()) != month || date.Day() != day {
		return time.Time{}, false
	}
	return date, true
}

// dateValue spaces the days as in a leap year, so that the same day of two years is a whole number of years apart.
func dateValue(date time.Time) Value {
	day := time.Date(2000, date.Month(), date.Day(), 0, 0, 0, 0, time.UTC).YearDay()
	return Value{float64(date.Year()) + float64(day-1)/366, true}
}

// Layouts of a date after its separators have become single spaces.
var (
	plainLayouts      = []string{"2006 1 2", "2 January 2006", "2 Jan 2006", "January 2 2006", "Jan 2 2006", "2006 Jan 2"}
	dateSeparators    = strings.NewReplacer("/", " ", "-", " ", ".", " ", ",", " ", "Sept ", "Sep ")
	weekdayBeforeDate = regexp.MustCompile(`(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? `)
)

// ParseDate reads a whole date with a four-digit year in any common spelling. It returns the
// date for each order of day and month, or the zero time where s is no date in that order. The two
// are equal when the spelling leaves no doubt.
func ParseDate(s string) (dayFirst, monthFirst time.Time) {
	if len(s) < 8 || len(s) > maxValueBytes || !hasYear(s) {
		return
	}
	spelt := ordinal.ReplaceAllString(weekdayBeforeDate.ReplaceAllString(s, ""), "$1")
	spelt = strings.Join(strings.Fields(dateSeparators.Replace(spelt)), " ")
	if !strings.ContainsAny(s, "/-.") && strings.Trim(s, "0123456789, ") == "" {
		return // a list of numbers
	}
	for _, layout := range plainLayouts {
		if date, err := time.Parse(layout, spelt); err == nil {
			return date, date
		}
	}
	dayFirst, _ = time.Parse("2 1 2006", spelt)
	monthFirst, _ = time.Parse("1 2 2006", spelt)
	return dayFirst, monthFirst
}

// hasYear is a quick test that s starts like a date and that its longest run of digits has four.
func hasYear(s string) bool {
	run, longest := 0, 0
	for i := range len(s) {
		if run++; s[i] < '0' || s[i] > '9' {
			run = 0
		}
		longest = max(longest, run)
	}
	const starts = "jan feb mar apr may jun jul aug sep oct nov dec mon tue wed thu fri sat sun"
	return longest == 4 && (startsWithDigit(s) || strings.Contains(starts, strings.ToLower(s[:3])))
}

// ValueMention is a value that tokens From to To of a question spell.
type ValueMention struct {
	From, To int
	Value
}

const maxValueTokens = 5

// Values returns the numbers and dates in a question, taking the longest span at each place.
// tokens must be Tokenize(question).
func Values(question string, tokens []Token) []ValueMention {
	var found []ValueMention
	for from := 0; from < len(tokens); from++ {
		if !startsWithDigit(tokens[from].Text) && (from+1 == len(tokens) || !startsWithDigit(tokens[from+1].Text)) {
			continue
		}
		start := tokens[from].Start
		for _, prefix := range []string{".", "-", "−"} {
			if before, ok := strings.CutSuffix(question[:start], prefix); ok && (before == "" || strings.ContainsAny(before[len(before)-1:], " (-")) {
				start = len(before)
			}
		}
		for to := min(len(tokens), from+maxValueTokens); to > from; to-- {
			span := question[start:tokens[to-1].End]
			if value, ok := ParseValue(span); ok {
				found = append(found, ValueMention{from, to, value})
				from = to - 1
				break
			}
			if date, _ := ParseDate(span); !date.IsZero() { // an ambiguous date is not three numbers
				from = to - 1
				break
			}
		}
	}
	return found
}

func startsWithDigit(word string) bool { return '0' <= word[0] && word[0] <= '9' }
