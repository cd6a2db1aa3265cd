package cli

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/format"
)

// questionFiles reads the files of questions that a command's flags name.
type questionFiles struct {
	cmd     *cobra.Command
	options hoptrail.QuestionOptions
	faces   hoptrail.FaceOptions
	wording string
	detect  bool
}

var wordings = map[string]format.Wording{"original": format.Original, "paraphrased": format.Paraphrased, "both": format.BothWordings}

func newQuestionFiles(a *App, cmd *cobra.Command, wording string) *questionFiles {
	f, flags := &questionFiles{cmd: cmd}, cmd.Flags()
	f.options.Stdin = a.Stdin
	flags.StringVar(&f.options.Encoding, "encoding", "", "the files' text encoding (default: UTF-8, or as a byte-order mark says)")
	flags.IntVar(&f.options.Fold, "fold", 1, "the split to use of KVQA's dataset.json, from 1 to 5")
	flags.StringVar(&f.wording, "wording", wording, "KVQA's questions: original, paraphrased or both")
	flags.BoolVar(&f.detect, "detect", false, "recognise the people in each image, even where the file lists them")
	FaceFlags(cmd, &f.faces)
	return f
}

func (f *questionFiles) read(kb *hoptrail.KB, part format.Part, paths ...string) ([]hoptrail.Question, error) {
	wording, ok := wordings[f.wording]
	if !ok {
		return nil, Usagef("--wording is original, paraphrased or both, not %q", f.wording)
	}
	f.options.Part, f.options.Wording = part, wording
	questions, err := hoptrail.ReadQuestions(paths, f.options)
	for i := range questions {
		q := &questions[i]
		if f.detect && q.Image != "" {
			q.Scene = nil
		}
		if i > 0 && len(q.Scene) == 0 && q.Image != "" && q.Image == questions[i-1].Image && f.detect {
			q.Scene = questions[i-1].Scene
		}
		if err := kb.Recognise(f.cmd.Context(), q, f.faces); errors.Is(err, hoptrail.ErrNoFace) {
			q.Scene = []string{""} // someone unknown, so that its questions are declined
		} else if err != nil {
			return nil, err
		}
	}
	return questions, err
}

// readTraining also returns the validation part of files that have one, unless valid names others.
func (f *questionFiles) readTraining(kb *hoptrail.KB, paths, valid []string) (training, validation []hoptrail.Question, err error) {
	if training, err = f.read(kb, format.TrainPart, paths...); err != nil {
		return nil, nil, err
	}
	if len(valid) == 0 && !slices.Contains(paths, format.Stdin) {
		valid, f.options.OnlyParts = paths, true
	}
	validation, err = f.read(kb, format.ValidPart, valid...)
	return training, validation, err
}

// NewTrainQA returns the train qa command.
func NewTrainQA(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "qa [--questions FILE...]",
		Short: "Train the model that answers questions",
		Long: `Train the model that answers questions.

It needs no questions: it composes its own from the graph's relation names. Questions with answers teach it your
wording, and a few dozen already help.`,
		Example: "  hoptrail train qa\n  hoptrail train qa --questions questions.jsonl --budget 2m",
	}
	var o hoptrail.QAOptions
	trainFlags(cmd, &o.TrainOptions)
	files, flags := newQuestionFiles(a, cmd, "both"), cmd.Flags()
	paths := flags.StringArray("questions", nil, "`files` of questions with their answers")
	valid := flags.StringArray("valid", nil, "a `file` of questions to validate on (default: some are held out)")
	flags.BoolVar(&o.KeepValidOut, "keep-valid-out", false, "do not learn from the validation questions after scoring on them")
	phrases := flags.String("phrases", "", "a `file` of rows with a relation and other ways to word it")
	flags.StringVar(&o.Vectors, "vectors", "", "a text `file` of GloVe, word2vec or fastText vectors")
	flags.IntVar(&o.Network.Hops, "hops", 0, "the longest path to follow, up to 6 (default 3)")
	flags.IntVar(&o.Network.Stages, "stages", 0, "HyperMR stages; 0 leaves the step scorer alone (default 2, or the paper's 3)")
	flags.StringVar(&o.Network.Geometry, "geometry", "poincare", "poincare, hyperboloid or euclidean")
	flags.StringVar(&o.Network.Curvature, "curvature", "stages", "stages (one trained for each), shared or fixed")
	flags.StringVar(&o.Network.Decoder, "decoder", "", "the paper preset's: output (default) or similarity")
	flags.IntVar(&o.Network.Feed, "feed", 1, "width of the feed-forward layers, as a multiple of the network's")
	flags.Float64Var(&o.Network.Dropout, "dropout", 0.1, "the network's dropout")
	cmd.RunE = func(cmd *cobra.Command, more []string) error {
		if len(more) > 0 && len(*paths) == 0 {
			return Usagef("name files of questions with --questions")
		}
		if flags.Changed("stages") {
			o.Network.Stages = cmp.Or(o.Network.Stages, -1)
		}
		o.Network.Dropout = cmp.Or(o.Network.Dropout, -1)
		if err := o.Network.Check(o.Preset); err != nil {
			return Usagef("%w", err)
		}
		read := func(kb *hoptrail.KB) (err error) {
			o.Questions, o.Valid, err = files.readTraining(kb, append(*paths, more...), *valid)
			if err == nil && *phrases != "" {
				o.Phrases, err = hoptrail.ReadPhrases(cmd.Context(), *phrases, hoptrail.ReadOptions{Input: files.options.Input})
			}
			return err
		}
		return a.train(&o.TrainOptions, read, func(kb *hoptrail.KB) error {
			return a.trainHere(&o.TrainOptions, func() (hoptrail.TrainReport, error) { return kb.TrainQA(cmd.Context(), o) })
		})
	}
	return cmd
}

// NewEvalQA returns the eval qa command.
func NewEvalQA(a *App, engine Engine) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "qa --test FILE",
		Short:   "Score the question model on questions with known answers",
		Example: "  hoptrail eval qa --test test.jsonl",
		Args:    cobra.NoArgs,
	}
	var o hoptrail.AskOptions
	files, test := newQuestionFiles(a, cmd, "original"), cmd.Flags().String("test", "", "the `file` of questions with their answers")
	cmd.Flags().StringVar(&o.Model, "model", "", "a model `file` to use in place of the knowledge base's own")
	cmd.Flags().BoolVar(&o.Infer, "infer", false, "let the link model supply facts that the graph lacks")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *test == "" {
			return Usagef("name the questions with --test")
		}
		kb, err := a.Open()
		if err != nil {
			return err
		}
		questions, err := files.read(kb, format.TestPart, *test)
		if err != nil {
			return err
		}
		return engine.EvalQA(cmd.Context(), kb, questions, o)
	}
	return cmd
}

// PrintQAScore prints the outcome of eval qa.
func (a *App) PrintQAScore(score hoptrail.QAScore) error {
	if a.JSON {
		return a.PrintJSON(score)
	}
	a.Printf("%-20s %9s %7s %7s %9s", "", "questions", "Hits@1", "F1", "declined")
	row := func(name string, m hoptrail.QAMetrics) {
		a.Printf("%-20s %9d %7.4f %7.4f %9.4f", name, m.Questions, m.Hits1, m.F1, m.Declined)
	}
	row("all", score.QAMetrics)
	for _, tag := range slices.Sorted(maps.Keys(score.Types)) {
		row(tag, score.Types[tag])
	}
	a.Printf("Expected calibration error of the top answer: %.4f", score.CalibrationError)
	return nil
}
