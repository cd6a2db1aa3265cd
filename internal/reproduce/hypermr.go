package reproduce

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail"
)

// HyperMR is the experiments of the HyperMR paper on PathQuestion: its Tables 3 and 5.
var HyperMR = Table{
	Name: "hypermr", Title: "HyperMR",
	Method: "Percent of test questions whose top answer is a listed one. Each seed splits the questions 8:1:1 anew. " +
		"The paper's random split leaves paraphrases of most test questions in training; in the topic-disjoint split no test topic is trained on.",
	Columns: []Column{{"hits1", "Hits@1", "%.1f"}},
	Rows:    hyperMRRows(),
}

func hyperMRRows() (rows []Row) {
	sets := []struct {
		name string
		pathQuestions
		paper float64
		// ablations has the paper's figures for the ablations below, if they are run on this set.
		ablations []float64
	}{
		{"PQ-2H", paperQuestions(2, "2H-kb", "PQ-2H"), 96.2, []float64{93.2, 94.2, 84.8, 96.4}},
		{"PQ-3H", paperQuestions(3, "3H-kb", "PQ-3H"), 90.5, nil},
		{"PQ-M", paperQuestions(3, "2H-kb 3H-kb", "PQ-2H PQ-3H"), 89.5, nil},
		{"PQL-2H", paperQuestions(2, "PQL2-KB", "PQL-2H").wider(-1), 96.3, []float64{94.2, 95.1, 94.4, 90.5}},
		{"PQL-3H", paperQuestions(3, "PQL3-KB", "PQL-3H").wider(0.2), 83.7, nil},
		{"PQL-M", paperQuestions(3, "PQL2-KB PQL3-KB", "PQL-2H PQL-3H").wider(0.2), 98.9, nil},
	}
	ablations := []struct{ name, about, geometry, curvature string }{
		{"fixed", "one space, fixed curvature", "", "fixed"},
		{"shared", "one space, trained curvature", "", "shared"},
		{"hyperboloid", "hyperboloid", "hyperboloid", ""},
		{"euclidean", "Euclidean (Hypergraph Transformer)", "euclidean", ""},
	}
	for _, s := range sets {
		rows = append(rows, Row{strings.ToLower(s.name), s.name, figures{"hits1": s.paper}, s.pathQuestions})
	}
	for _, s := range sets {
		if s.ablations == nil {
			continue
		}
		add := func(name, about string, paper figures, q pathQuestions) {
			rows = append(rows, Row{strings.ToLower(s.name) + "-" + name, s.name + ", " + about, paper, q})
		}
		for i, a := range ablations {
			q := s.pathQuestions
			q.network.Geometry, q.network.Curvature = a.geometry, a.curvature
			add(a.name, a.about, figures{"hits1": s.ablations[i]}, q)
		}
		q := s.pathQuestions
		q.byTopic = true
		add("topic", "topic-disjoint", nil, q)
		q.preset, q.network = hoptrail.PresetDefault, hoptrail.NetworkOptions{}
		add("default", "topic-disjoint, default preset", nil, q)
		q.network.Stages = -1
		add("default-no-stages", "the same without the hyperbolic stages", nil, q)
	}
	return rows
}

// pathQuestions trains and scores on a split of some of PathQuestion's files.
type pathQuestions struct {
	// graphFiles and questionFiles list names without ".txt", parted by spaces.
	graphFiles, questionFiles string
	preset                    string
	network                   hoptrail.NetworkOptions
	byTopic                   bool
}

func paperQuestions(hops int, graphs, questions string) pathQuestions {
	return pathQuestions{graphs, questions, hoptrail.PresetPaper, hoptrail.NetworkOptions{Hops: hops}, false}
}

// wider gives the network the authors' feed-forward layers for PQL.
func (p pathQuestions) wider(dropout float64) pathQuestions {
	p.network.Feed, p.network.Dropout = 4, dropout
	return p
}

func (pathQuestions) set() string { return "pathquestion" }

func (p pathQuestions) graphs(dir string) ([]string, error) { return textFiles(dir, p.graphFiles), nil }

func textFiles(dir, names string) (files []string) {
	for _, name := range strings.Fields(names) {
		files = append(files, filepath.Join(dir, name+".txt"))
	}
	return files
}

func (p pathQuestions) run(ctx context.Context, kb *hoptrail.KB, dir string, o hoptrail.TrainOptions) (report hoptrail.TrainReport, _ figures, err error) {
	files := textFiles(dir, p.questionFiles)
	questions, err := hoptrail.ReadQuestions(files, hoptrail.QuestionOptions{})
	if err != nil {
		return report, nil, err
	}
	keys := make([]string, len(questions))
	for i := range keys {
		keys[i] = fmt.Sprint(i)
	}
	if p.byTopic {
		if keys, err = topics(files, len(questions)); err != nil {
			return report, nil, err
		}
	}
	parts := partition(questions, keys, o.Seed)
	o.Preset = p.preset
	if report, err = kb.TrainQA(ctx, hoptrail.QAOptions{TrainOptions: o, Questions: parts[0], Valid: parts[1], KeepValidOut: true, Network: p.network}); err != nil {
		return report, nil, err
	}
	score, err := kb.EvalQA(ctx, parts[2], hoptrail.AskOptions{})
	return report, figures{"hits1": 100 * score.Hits1}, err
}

// topics returns where each question's gold path starts. It serves the split alone.
func topics(files []string, questions int) (topics []string, _ error) {
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(text)) {
			if topic, _, found := strings.Cut(line[strings.LastIndexByte(line, '\t')+1:], "#"); found {
				topics = append(topics, topic)
			}
		}
	}
	if len(topics) != questions {
		return nil, fmt.Errorf("%s: %d questions have %d paths, so this is not PathQuestion's layout", files[0], questions, len(topics))
	}
	return topics, nil
}

// partition splits the questions 8:1:1, keeping those with one key together.
func partition(questions []hoptrail.Question, keys []string, seed uint64) (parts [3][]hoptrail.Question) {
	distinct, partOf := slices.Compact(slices.Sorted(slices.Values(keys))), map[string]int{}
	for i, k := range rand.New(rand.NewPCG(seed, 0)).Perm(len(distinct)) {
		partOf[distinct[k]] = max(0, 10*i/len(distinct)-7)
	}
	for i, q := range questions {
		parts[partOf[keys[i]]] = append(parts[partOf[keys[i]]], q)
	}
	return parts
}
