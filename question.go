package hoptrail

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/hoptrail/hoptrail/internal/format"
	"github.com/hoptrail/hoptrail/internal/qa"
	"github.com/hoptrail/hoptrail/internal/text"
)

// Limits on a question.
const (
	MaxQuestionBytes = format.MaxQuestionBytes
	MaxQuestionWords = qa.MaxWords
	MaxScene         = qa.MaxScene
	MaxTopics        = 8
	MaxHops          = qa.MaxHops
)

// ErrBadQuestion means that a [Question] is empty or past a limit.
var ErrBadQuestion = errors.New("bad question")

// Question is a question in plain words.
type Question struct {
	Text string `json:"question"`
	// Topics, if given, are the ids or names of what it is about. Otherwise they are found in the text.
	Topics []string `json:"topics,omitempty"`
	// Scene has the ids of the people in a photo, from left to right. An empty id is someone unknown.
	Scene []string `json:"scene,omitempty"`
	// Image is the path of a photo. Only [KB.Recognise] opens it.
	Image string `json:"image,omitempty"`
	// Answers are the right ones, for training and scoring: ids, names, a number, or yes or no.
	Answers []string `json:"answers,omitempty"`
	// Types are tags by which [KB.EvalQA] breaks its score down.
	Types []string `json:"types,omitempty"`
}

// Check returns an [ErrBadQuestion] if q cannot be asked.
func (q Question) Check() error {
	var fault string
	switch {
	case strings.TrimSpace(q.Text) == "":
		fault = "it is empty"
	case len(q.Text) > MaxQuestionBytes || len(q.Text) > MaxQuestionWords && len(text.Tokenize(q.Text)) > MaxQuestionWords:
		fault = fmt.Sprintf("it is longer than %d words or %d bytes", MaxQuestionWords, MaxQuestionBytes)
	case len(q.Scene) > MaxScene:
		fault = fmt.Sprintf("its photo has more than %d people", MaxScene)
	case len(q.Topics) > MaxTopics:
		fault = fmt.Sprintf("it has more than %d topics", MaxTopics)
	case q.Image != "" && len(q.Scene) == 0:
		fault = "the people in its image have not been recognised"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", ErrBadQuestion, fault)
}

func questionOf(q format.Question) Question {
	return Question{Text: q.Text, Topics: q.Topics, Scene: q.Scene, Image: q.Image, Answers: q.Answers, Types: q.Types}
}

// ParseQuestion reads a JSON record, or plain text in which [brackets] may mark topics.
func ParseQuestion(line string) (Question, error) {
	q, err := format.ParseQuestion(line)
	if err != nil {
		err = fmt.Errorf("%w: %w", ErrBadQuestion, err)
	}
	return questionOf(q), err
}

// QuestionOptions say how to read a question file. All but the encoding concern KVQA's dataset.json only.
type QuestionOptions = format.QuestionOptions

// ReadQuestions reads files of questions with their answers.
func ReadQuestions(paths []string, options QuestionOptions) (questions []Question, err error) {
	for _, path := range paths {
		read, err := format.ReadQuestions(path, options)
		if err != nil {
			return nil, err
		}
		for _, q := range read {
			questions = append(questions, questionOf(q))
		}
	}
	return questions, nil
}

// Scene returns the photo's people as [Question.Scene] lists them.
func (p *Photo) Scene() []string {
	scene := make([]string, len(p.Faces))
	for i, face := range p.Faces {
		scene[i] = face.ID
	}
	return scene
}

// Recognise sets the Scene of a question that has an Image and no Scene, from the face gallery.
func (kb *KB) Recognise(ctx context.Context, q *Question, o FaceOptions) error {
	if q.Image == "" || len(q.Scene) > 0 {
		return nil
	}
	file, err := os.Open(q.Image)
	if err != nil {
		return err
	}
	defer file.Close()
	photo, err := kb.Identify(ctx, file, o)
	if err != nil {
		return fmt.Errorf("%s: %w", q.Image, err)
	}
	q.Scene = photo.Scene()
	return nil
}

// resolve numbers a question's entities. It also returns the first topic that the graph lacks, if any.
func (kb *KB) resolve(q Question) (resolved qa.Question, unknownTopic string) {
	resolved = qa.Question{Text: q.Text, Answers: q.Answers}
	for _, topic := range q.Topics {
		named := kb.names().Named(topic)
		if len(named) == 0 && unknownTopic == "" {
			unknownTopic = topic
		}
		resolved.Topics = append(resolved.Topics, named[:min(len(named), 4)]...)
	}
	for _, id := range q.Scene {
		person := qa.Unknown
		if named := kb.names().Named(id); id != "" && len(named) == 1 {
			person = named[0]
		}
		resolved.Scene = append(resolved.Scene, person)
	}
	return resolved, unknownTopic
}
