package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/format"
)

// asker holds the settings of the ask command.
type asker struct {
	*App
	base    *hoptrail.KB
	options hoptrail.AskOptions
	faces   hoptrail.FaceOptions
	// about holds the topics and the scene that the flags give to every question.
	about hoptrail.Question
}

// NewAsk returns the ask command.
func NewAsk(a *App, engine Engine) *cobra.Command {
	cmd := &cobra.Command{
		Use:   `ask ["QUESTION"] | --batch FILE`,
		Short: "Answer a question, with the trail of facts behind each answer",
		Long: `Answer a question, with the trail of facts behind each answer.

Names are found in the question; [brackets] or --topic settle which is meant. With no question, a terminal gets a
prompt. A question that the graph cannot answer is declined, with the reason, and the exit status is 1.`,
		Example: `  hoptrail ask "Where was the father of Ada Lovelace born?"
  hoptrail ask --image photo.jpg "Where was the person on the left born?"
  hoptrail ask --batch questions.txt --json`,
	}
	k, input, flags := &asker{App: a}, format.Input{Stdin: a.Stdin}, cmd.Flags()
	batch := flags.String("batch", "", "a `file` with a question or a JSON record a line; - is standard input")
	image := flags.String("image", "", "a photo `file` whose people the question is about")
	flags.StringArrayVar(&k.about.Topics, "topic", nil, "the `id` or name of an entity that the question is about")
	flags.StringSliceVar(&k.about.Scene, "scene", nil, "the `ids` of the people in a photo, left to right, in place of --image")
	flags.BoolVar(&k.options.Infer, "infer", false, "let the link model supply a fact that the graph lacks")
	flags.BoolVar(&k.options.Explain, "explain", false, "add each stage's attention to the JSON")
	flags.IntVar(&k.options.Top, "top", 0, "the most answers to give (default all)")
	flags.IntVar(&k.options.Trails, "trails", hoptrail.DefaultAskTrails, "the most trails to show for each answer")
	flags.StringVar(&k.options.Model, "model", "", "a model `file` to use in place of the knowledge base's own")
	flags.StringVar(&input.Encoding, "encoding", "", "the batch's text encoding (default: UTF-8, or as a byte-order mark says)")
	FaceFlags(cmd, &k.faces)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(k.about.Topics) > 0 && len(args) > 1 && strings.Contains(args[0], " ") { // "QUESTION" --topic A B
			args, k.about.Topics = args[:1], append(k.about.Topics, args[1:]...)
		}
		switch {
		case k.options.Top < 0 || k.options.Trails < 0:
			return Usagef("--top and --trails cannot be negative")
		case *batch != "" && len(args) > 0, *batch == "" && len(args) == 0 && !IsTerminal(a.Stdin):
			return Usagef("give either a question or --batch")
		case *image != "" && len(k.about.Scene) > 0:
			return Usagef("give either --image or --scene")
		}
		k.options.Trails = cmp.Or(k.options.Trails, -1)
		if k.base, err = a.Open(); err != nil {
			return err
		}
		if err := k.look(cmd, *image); err != nil {
			return err
		}
		switch {
		case *batch != "":
			if _, err := k.base.AskBatch(cmd.Context(), nil, k.options); err != nil {
				return err
			}
			return engine.Ask(cmd.Context(), k.base, k.questionBatch(*batch, input), k.options)
		case len(args) == 0:
			return k.prompt(cmd.Context())
		}
		return k.askOne(cmd.Context(), strings.Join(args, " "))
	}
	return cmd
}

// look recognises the people in a photo.
func (k *asker) look(cmd *cobra.Command, image string) error {
	if image == "" {
		return nil
	}
	photo, err := k.Identify(cmd, k.base, image, k.faces)
	if err != nil {
		return err
	}
	var labels []string
	for _, face := range photo.Faces {
		labels = append(labels, face.Label)
	}
	k.about.Scene = photo.Scene()
	k.Notef("In the photo, left to right: %s", strings.Join(labels, ", "))
	return nil
}

// complete adds what the flags say to a question, and recognises the people in its image.
func (k *asker) complete(ctx context.Context, q *hoptrail.Question) error {
	q.Topics = append(q.Topics, k.about.Topics...)
	if len(q.Scene) == 0 && q.Image == "" {
		q.Scene = k.about.Scene
	}
	return k.base.Recognise(ctx, q, k.faces)
}

func (k *asker) askOne(ctx context.Context, line string) error {
	q, err := hoptrail.ParseQuestion(line)
	if err == nil {
		err = k.complete(ctx, &q)
	}
	if err != nil {
		return err
	}
	result, err := k.base.Ask(ctx, q, k.options)
	switch {
	case err != nil:
		return err
	case k.JSON:
		err = k.PrintJSON(result)
	case result.Reason == "":
		k.printResult(result, k.options.Top)
	}
	if result.Reason != "" {
		return errors.New(k.declined(result))
	}
	return err
}

// declined gives the reason, and what to do about it.
func (k *asker) declined(r hoptrail.Result) string {
	message := "no answer: " + r.Reason
	if len(r.Reached) > 0 {
		message += "\n    " + drawTrail(r.Reached, "")
	}
	switch {
	case r.Cause == hoptrail.MissingFact && !k.options.Infer:
		message += "\nAdd the fact with `hoptrail import`, or predict it with --infer."
	case r.Cause == hoptrail.NotRecorded:
		message += "\n`hoptrail stats` lists the relations; `hoptrail train qa --phrases FILE` teaches other words for them."
	case r.Cause == hoptrail.UnknownFace:
		message += "\nEnrol them with `hoptrail faces add ENTITY PHOTO`."
	}
	return message
}

// printResult shows a screenful of answers, unless the user has set how many.
func (a *App) printResult(r hoptrail.Result, top int) {
	const screenful = 12
	shown := r.Answers[:min(len(r.Answers), cmp.Or(top, screenful))]
	a.printAnswers(shown)
	if more := r.Total - len(shown); more > 0 {
		a.Printf("… and %d more (--top %d shows all)", more, r.Total)
	}
}

// QuestionLine is a line of a batch, with the people in its photo recognised, or why it is no question.
type QuestionLine struct {
	Question hoptrail.Question
	Fault    string
}

func (k *asker) questionBatch(path string, input format.Input) Batch[QuestionLine] {
	read := func(emit func(QuestionLine) error) error {
		return format.ReadQuestionLines(path, input, func(q format.Question, fault error) error {
			return emit(QuestionLine{hoptrail.Question{Text: q.Text, Topics: q.Topics, Scene: q.Scene, Image: q.Image}, faultText(fault)})
		})
	}
	return func(ctx context.Context, handle func([]QuestionLine) error) error {
		return inBatches(ctx, linesAtOnce, read, func(lines []QuestionLine) error {
			for i := range lines {
				if line := &lines[i]; line.Fault == "" {
					line.Fault = faultText(k.complete(ctx, &line.Question))
				}
			}
			return handle(lines)
		})
	}
}

// AskLines prints the answers to some lines of a batch.
func (a *App) AskLines(ctx context.Context, kb *hoptrail.KB, lines []QuestionLine, o hoptrail.AskOptions) error {
	for some := range slices.Chunk(lines, linesAtOnce) {
		if err := a.askAtOnce(ctx, kb, some, o); err != nil {
			return err
		}
	}
	return nil
}

func (a *App) askAtOnce(ctx context.Context, kb *hoptrail.KB, lines []QuestionLine, o hoptrail.AskOptions) error {
	questions := make([]hoptrail.Question, len(lines))
	for i, line := range lines {
		if line.Fault == "" {
			questions[i] = line.Question
		}
	}
	results, err := kb.AskBatch(ctx, questions, o)
	for i, result := range results {
		result.Reason = cmp.Or(lines[i].Fault, result.Reason)
		if !a.JSON {
			a.PrintAsked(lines[i].Question.Text, result, o.Top)
		} else if err := a.PrintJSON(result); err != nil {
			return err
		}
	}
	return err
}

// PrintAsked shows a question above its answers.
func (a *App) PrintAsked(question string, result hoptrail.Result, top int) {
	a.Printf("%s", question)
	if a.printResult(result, top); result.Reason != "" {
		a.Printf("No answer: %s", result.Reason)
	}
	a.Printf("")
}
