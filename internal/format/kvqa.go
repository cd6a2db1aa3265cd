package format

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Part is a part of a fold, numbered as in KVQA's dataset.json.
type Part int

// The parts of a fold.
const (
	AllParts Part = iota
	TrainPart
	ValidPart
	TestPart
)

// Wording chooses between the two wordings that KVQA has of each question.
type Wording int

// The wordings.
const (
	Original Wording = iota
	Paraphrased
	BothWordings
)

func isKVQA(images map[string]any) bool {
	for _, image := range images {
		if record, ok := image.(map[string]any); ok && record["Questions"] != nil {
			return true
		}
	}
	return false
}

func appendKVQA(dst []Question, images map[string]any, line int, options QuestionOptions) ([]Question, error) {
	byNumber := func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
	for _, key := range slices.SortedFunc(maps.Keys(images), byNumber) {
		record, _ := images[key].(map[string]any)
		var err error
		if dst, err = kvqaImage(record).appendQuestions(dst, line, options); err != nil {
			return nil, fmt.Errorf("image %s: %w", excerpt(key), err)
		}
	}
	return dst, nil
}

type kvqaImage map[string]any

func (k kvqaImage) list(key string) []any {
	list, _ := k[key].([]any)
	return list
}

func (k kvqaImage) texts(key string) []string {
	if k[key] == nil {
		return nil
	}
	texts, _ := textsOf(k[key])
	return texts
}

func (k kvqaImage) appendQuestions(dst []Question, line int, options QuestionOptions) ([]Question, error) {
	if options.Part != AllParts {
		folds, fold := k.texts("split"), max(options.Fold, 1)
		if fold > len(folds) {
			return nil, fmt.Errorf(`"split" has %d folds, and fold %d is wanted`, len(folds), fold)
		}
		if folds[fold-1] != strconv.Itoa(int(options.Part)) {
			return dst, nil
		}
	}
	answers, types := k.list("Answers"), k.list("Type of Question")
	shared := Question{Image: strings.Join(k.texts("imgPath"), ""), Scene: k.texts("Qids"), Line: line}
	for wording, key := range []string{"Questions", "ParaQuestions"} {
		if options.Wording != BothWordings && options.Wording != Wording(wording) {
			continue
		}
		if len(k.list(key)) != len(answers) {
			return nil, fmt.Errorf(`it has %d %q and %d "Answers"`, len(k.list(key)), key, len(answers))
		}
		for i, value := range k.list(key) {
			q := shared
			text, _ := scalar(value)
			q.Text, q.Answers = strings.TrimSpace(text), k.answers(answers[i], q.Scene)
			if i < len(types) {
				q.Types, _ = textsOf(types[i])
			}
			if err := checkQuestion(q.Text); err != nil {
				return nil, err
			}
			dst = append(dst, q)
		}
	}
	return dst, nil
}

// answers turns an answer that is a place in the image, or the name of someone in it, into that person's id.
func (k kvqaImage) answers(value any, scene []string) []string {
	answers, _ := textsOf(value)
	answers = withoutGaps(answers)
	places := map[string]int{"person in the left": 0, "person in the center": len(scene) / 2, "person in the right": len(scene) - 1}
	names := k.texts("NamedEntities")
	for i, answer := range answers {
		place, ok := places[strings.ToLower(strings.TrimSpace(answer))]
		if !ok {
			place = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, answer) })
		}
		if place >= 0 && place < len(scene) && (ok || len(names) == len(scene)) {
			answers[i] = scene[place]
		}
	}
	return answers
}
