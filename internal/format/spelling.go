package format

import (
	"regexp"
	"strings"
	"time"

	"github.com/hoptrail/hoptrail/internal/text"
)

// spelt is a fact whose tail may be a date or a number in a local spelling.
type spelt struct {
	Triple
	line int
	// typed says that a whole number must become a literal, lest it be taken for an id.
	typed bool
}

// A convention is a choice between two ways to read a spelling, which holds for a whole file.
type convention struct {
	seen     [2]bool // a cell that can only be read this way
	chosen   int     // by an option: 1 or 2
	usual    int     // when no cell tells: 1 or 2, or 0 to refuse
	question string
	waiting  []ambiguous
}

type ambiguous struct {
	spelt
	readings [2]string
}

// spellings rewrites the dates and numbers of a table as ISO dates and plain numbers. A cell with
// two readings waits for the end of the file, by when other cells have mostly shown which is meant.
type spellings struct {
	*fileReader
	dates, numbers convention
	// ownNumbers has a convention for each relation, outside semicolon-separated files: there
	// a stray "1,2" in one column must not turn another's 1.250 into 1250.
	ownNumbers map[string]*convention
	all        []*convention
	noted      bool // that a year has two digits
	// numeric says that the table is text, whose numbers a locale may have spelt.
	numeric bool
}

func newSpellings(f *fileReader, t *table) *spellings {
	s := &spellings{fileReader: f, numeric: t.dialect.separator != 0}
	s.dates = convention{chosen: map[string]int{"dmy": 1, "mdy": 2}[f.Dates], question: "--dates dmy or --dates mdy"}
	s.numbers = convention{chosen: map[string]int{"point": 1, "comma": 2}[f.Decimal], question: "--decimal point or --decimal comma"}
	if t.dialect.separator != ';' { // which spreadsheets use where the decimal mark is a comma
		s.numbers.usual, s.ownNumbers = 1, map[string]*convention{}
	}
	s.all = []*convention{&s.dates, &s.numbers}
	return s
}

func (s *spellings) add(fact spelt) {
	readings, c := dateReadings(fact.Tail), &s.dates
	if readings == [2]string{} && s.numeric {
		if readings = numberReadings(fact.Tail); readings != [2]string{} {
			c = s.numbersOf(fact.Relation)
		} else if !s.noted && isDigit(fact.Tail[0]) && len(fact.Tail) <= len("31-Jan-24") && shortDate.MatchString(fact.Tail) {
			s.noted = true
			s.notef("line %d: %q is kept as text, not as a date, because its century is unknown: save dates with four-digit years", fact.line, fact.Tail)
		}
	}
	switch {
	case readings == [2]string{}:
		s.emit(fact, fact.Tail)
	case readings[0] == readings[1]:
		s.emit(fact, readings[0])
	case readings[0] == "" || readings[1] == "":
		c.seen[0], c.seen[1] = c.seen[0] || readings[0] != "", c.seen[1] || readings[1] != ""
		s.emit(fact, readings[0]+readings[1])
	case c.chosen != 0:
		s.emit(fact, readings[c.chosen-1])
	default:
		c.waiting = append(c.waiting, ambiguous{fact, readings})
	}
}

var shortDate = regexp.MustCompile(`^\d\d?(/\d\d?/|[- ][A-Za-z]{3}[- ]|\.\d\d\.)\d\d$`)

func (s *spellings) numbersOf(relation string) *convention {
	if s.ownNumbers == nil {
		return &s.numbers
	}
	if s.ownNumbers[relation] == nil {
		own := s.numbers
		s.ownNumbers[relation], s.all = &own, append(s.all, &own)
	}
	return s.ownNumbers[relation]
}

func (s *spellings) emit(fact spelt, tail string) {
	if fact.typed && isDigits(tail) {
		tail = literalID(tail, xsd+"integer", "")
	}
	s.fact(fact.Head, fact.Relation, tail)
}

// finish settles the cells that have two readings.
func (s *spellings) finish() error {
	for _, c := range s.all {
		way := c.usual
		if c.seen[0] != c.seen[1] {
			way = map[bool]int{true: 1, false: 2}[c.seen[0]]
		}
		for _, cell := range c.waiting {
			if way == 0 {
				return s.fail(cell.line, "%q could be %s or %s: say which with %s", cell.Tail, cell.readings[0], cell.readings[1], c.question)
			}
			s.emit(cell.spelt, cell.readings[way-1])
		}
	}
	return nil
}

var timeOfDay = regexp.MustCompile(`[ T]\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?$`)

// dateReadings returns a cell as an ISO date if the day comes first, and if the month does.
func dateReadings(cell string) (readings [2]string) {
	clock := ""
	if strings.IndexByte(cell, ':') > 0 {
		at := timeOfDay.FindStringIndex(cell)
		if at == nil {
			return readings
		}
		if cell, clock = cell[:at[0]], isoClock(cell[at[0]+1:]); clock == "" {
			return readings
		}
		clock = strings.TrimSuffix(clock, "T00:00:00") // a spreadsheet's way to say that there is no time
	}
	dayFirst, monthFirst := text.ParseDate(cell)
	if !dayFirst.IsZero() && strings.Count(cell, ".") == 2 { // only those who put the day first write dots
		monthFirst = dayFirst
	}
	for i, date := range []time.Time{dayFirst, monthFirst} {
		if !date.IsZero() {
			readings[i] = date.Format(time.DateOnly) + clock
		}
	}
	return readings
}

func isoClock(clock string) string {
	for _, layout := range []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM"} {
		if t, err := time.Parse(layout, strings.ToUpper(strings.ReplaceAll(clock, " ", ""))); err == nil {
			return t.Format("T15:04:05.999999999")
		}
	}
	return ""
}

var (
	pointNumber = regexp.MustCompile(`^[-+]?(\d+|[1-9]\d{0,2}(,\d{3})+|[1-9]\d{0,2}(['’\x{a0}\x{202f}]\d{3})+)(\.\d+)?$`)
	commaNumber = regexp.MustCompile(`^[-+]?(\d+|[1-9]\d{0,2}(\.\d{3}){1,2}|[1-9]\d{0,2}(['’\x{a0}\x{202f}]\d{3})+)(,\d+)?$`)
	fromPoint   = strings.NewReplacer(",", "", "'", "", "’", "", "\u00a0", "", "\u202f", "")
	fromComma   = strings.NewReplacer(",", ".", ".", "", "'", "", "’", "", "\u00a0", "", "\u202f", "")
)

// numberReadings returns a cell as a plain number if its decimal mark is a point, and if it is a
// comma. Four groups with points are left alone: they are more often a network address.
func numberReadings(cell string) (readings [2]string) {
	if last := cell[len(cell)-1]; last < '0' || last > '9' || cell[0] > '9' || isDigits(cell) {
		return readings
	}
	if pointNumber.MatchString(cell) {
		readings[0] = fromPoint.Replace(cell)
	}
	if commaNumber.MatchString(cell) {
		readings[1] = fromComma.Replace(cell)
	}
	return readings
}
