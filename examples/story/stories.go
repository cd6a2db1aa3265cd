package main

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
)

// question comes with the statements before it.
type question struct {
	story        []string
	text, answer string
}

func readFile(path string) ([]question, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var text io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		text, err = gzip.NewReader(file)
	}
	var questions []question
	if err == nil {
		questions, err = parse(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return questions, nil
}

// parse reads bAbI's layout: numbered lines, of which 1 starts a story, and a tab between a question and its answer.
// The supporting facts that may follow are not used.
func parse(text io.Reader) (questions []question, _ error) {
	var story []string
	lines := bufio.NewScanner(text)
	for lines.Scan() {
		number, line, _ := strings.Cut(lines.Text(), " ")
		if number == "1" {
			story = nil
		}
		if cells := strings.Split(line, "\t"); len(cells) > 1 {
			questions = append(questions, question{story, strings.TrimSpace(cells[0]), strings.TrimSpace(cells[1])})
		} else if line != "" {
			story = append(story, line)
		}
	}
	if lines.Err() == nil && len(questions) == 0 {
		return nil, errors.New("there are no questions: each is a numbered line with a tab before its answer")
	}
	return questions, lines.Err()
}

// generate returns questions of the figure's three kinds, each about a story of its own. A thing that is asked
// about has been put down as often as not.
func generate(seed uint64, count int) (questions []question) {
	rng := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	for len(questions) < count {
		var story []string
		visits, holder, place := map[string][]string{}, map[string]string{}, map[string]string{}
		for range 4 + rng.IntN(10) {
			person, thing, room := pick("Joe", "Fred", "Ann"), pick("milk", "key"), pick("kitchen", "office", "bathroom", "garden", "hall")
			been := visits[person]
			switch acts := len(been) > 0 && rng.IntN(2) == 0; {
			case acts && holder[thing] == person:
				story, holder[thing] = append(story, fmt.Sprintf("%s %s the %s.", person, pick("left", "dropped"), thing)), ""
			case acts && holder[thing] == "" && (place[thing] == "" || place[thing] == been[len(been)-1]):
				story, holder[thing] = append(story, fmt.Sprintf("%s %s the %s.", person, pick("picked up", "took"), thing)), person
			case !slices.Contains(been, room):
				story, visits[person] = append(story, fmt.Sprintf("%s %s to the %s.", person, pick("went", "travelled"), room)), append(been, room)
			}
			for thing, person := range holder {
				if person != "" {
					place[thing] = visits[person][len(visits[person])-1]
				}
			}
		}
		person, thing := pick("Joe", "Fred", "Ann"), pick("milk", "key")
		switch been, kind := visits[person], len(questions)%4; {
		case kind == 0 && holder[thing] != "", kind == 3 && holder[thing] == "" && place[thing] != "":
			questions = append(questions, question{story, "Where is the " + thing + " now?", place[thing]})
		case kind == 1 && len(been) > 0:
			questions = append(questions, question{story, "Where is " + person + "?", been[len(been)-1]})
		case kind == 2 && len(been) > 1:
			i := 1 + rng.IntN(len(been)-1)
			questions = append(questions, question{story, "Where was " + person + " before the " + been[i] + "?", been[i-1]})
		}
	}
	return questions
}
