package hoptrail_test

import (
	"path/filepath"
	"testing"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/testenv"
)

func trainedOn(b *testing.B, graph, questions string, steps int) (*hoptrail.KB, []hoptrail.Question, hoptrail.TrainReport) {
	dir := filepath.Join(b.TempDir(), "kb")
	if _, err := hoptrail.Import(b.Context(), dir, []string{testenv.Data(b, graph)}, hoptrail.ImportOptions{}); err != nil {
		b.Fatal(err)
	}
	kb, err := hoptrail.Open(dir)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = kb.Close() })
	all, err := hoptrail.ReadQuestions([]string{testenv.Data(b, questions)}, hoptrail.QuestionOptions{})
	if err != nil {
		b.Fatal(err)
	}
	for i := range all {
		all[i].Topics = nil
	}
	held := len(all) / 10
	report, err := kb.TrainQA(b.Context(), hoptrail.QAOptions{TrainOptions: hoptrail.TrainOptions{Seed: 1, Steps: steps}, Questions: all[held:]})
	if err != nil {
		b.Fatal(err)
	}
	return kb, all[:held], report
}

// BenchmarkAsk times one question at a time on an open knowledge base, with linking and trails.
func BenchmarkAsk(b *testing.B) {
	for _, set := range [][3]string{
		{"pq-2h", "pathquestion/2H-kb.txt", "pathquestion/PQ-2H.txt"},
		{"pq-3h", "pathquestion/3H-kb.txt", "pathquestion/PQ-3H.txt"},
		{"pql-2h", "pathquestion/PQL2-KB.txt", "pathquestion/PQL-2H.txt"},
		{"pql-3h", "pathquestion/PQL3-KB.txt", "pathquestion/PQL-3H.txt"},
	} {
		b.Run(set[0], func(b *testing.B) {
			kb, questions, report := trainedOn(b, set[1], set[2], 2000)
			for i := 0; b.Loop(); i++ {
				if _, err := kb.Ask(b.Context(), questions[i%len(questions)], hoptrail.AskOptions{}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(report.ExamplesPerSecond, "trained/s")
		})
	}
}
