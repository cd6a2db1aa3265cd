package reproduce

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hoptrail/hoptrail"
)

type figures = map[string]float64

// HMN is the experiments of "Hierarchical Memory Networks for Multi-Hop Reasoning in Large-Scale Knowledge Bases".
var HMN = Table{
	Name: "hmn", Title: "Hierarchical Memory Network",
	Method: "Filtered ranks of the test facts, over both directions; ties share their mean rank. " +
		"The paper does not say which directions it ranks, so the figure for tails alone is given too.",
	Columns: []Column{{"mrr", "MRR", "%.3f"}, {"hits1", "Hits@1", "%.3f"}, {"hits10", "Hits@10", "%.3f"}, {"tail_mrr", "MRR, tails", "%.3f"}},
	Rows: []Row{
		{"fb15k-237", "FB15k-237", figures{"mrr": 0.618, "hits1": 0.528}, paperLinks("fb15k-237", memory{})},
		{"nell-995", "NELL-995", figures{"mrr": 0.584, "hits1": 0.472}, paperLinks("nell-995", memory{})},
		{"wn18rr", "WN18RR", nil, paperLinks("wn18rr", memory{})},
		{"ablation-none", "FB15k-237, the whole network", figures{"hits1": 0.528}, paperLinks("fb15k-237", memory{})},
		{"ablation-flat", "flat memory", figures{"hits1": 0.461}, paperLinks("fb15k-237", memory{Flat: true})},
		{"ablation-independent", "independent attention", figures{"hits1": 0.483}, paperLinks("fb15k-237", memory{Independent: true})},
		{"ablation-tied-keys", "keys tied to values", figures{"hits1": 0.492}, paperLinks("fb15k-237", memory{TiedKeys: true})},
		{"ablation-2-layers", "2 layers", figures{"hits1": 0.504}, paperLinks("fb15k-237", memory{Layers: 2})},
		{"ablation-4-layers", "4 layers", figures{"hits1": 0.521}, paperLinks("fb15k-237", memory{Layers: 4})},
		{"ablation-rotate", "RotatE start", nil, paperLinks("fb15k-237", memory{Start: "rotate"})},
		{"baseline-transe", "FB15k-237, TransE alone", nil, paperLinks("fb15k-237", memory{Start: "transe", StartOnly: true})},
		{"baseline-rotate", "FB15k-237, RotatE alone", nil, paperLinks("fb15k-237", memory{Start: "rotate", StartOnly: true})},
		{"default", "FB15k-237, default preset", nil, links{"fb15k-237", hoptrail.PresetDefault, memory{}}},
		{"default-no-memory", "the same without the memory", nil, links{"fb15k-237", hoptrail.PresetDefault, memory{Off: true}}},
	},
}

type memory = hoptrail.MemoryOptions

// links trains on a set's train.txt, validates on valid.txt, and scores on test.txt.
type links struct {
	folder, preset string
	memory         memory
}

func paperLinks(folder string, o memory) links { return links{folder, hoptrail.PresetPaper, o} }

func (l links) set() string { return l.folder }

func (links) graphs(dir string) ([]string, error) { return split(dir, "train") }

// split returns the file of one part of a data set, which may be compressed.
func split(dir, part string) ([]string, error) {
	for _, ending := range []string{".txt", ".txt.gz"} {
		file := filepath.Join(dir, part+ending)
		if _, err := os.Stat(file); err == nil {
			return []string{file}, nil
		}
	}
	return nil, fmt.Errorf("%s has no %s.txt or %[2]s.txt.gz", dir, part)
}

func (l links) run(ctx context.Context, kb *hoptrail.KB, dir string, o hoptrail.TrainOptions) (report hoptrail.TrainReport, _ figures, err error) {
	facts := map[string][]hoptrail.Fact{}
	for _, part := range []string{"valid", "test"} {
		files, err := split(dir, part)
		if err == nil {
			facts[part], err = hoptrail.ReadFacts(ctx, files, hoptrail.ReadOptions{})
		}
		if err != nil {
			return report, nil, err
		}
	}
	o.Preset = l.preset
	if report, err = kb.TrainLink(ctx, hoptrail.LinkOptions{TrainOptions: o, Valid: facts["valid"], Memory: l.memory}); err != nil {
		return report, nil, err
	}
	score, err := kb.EvalLink(ctx, facts["test"], hoptrail.EvalLinkOptions{Known: facts["valid"]})
	return report, figures{"mrr": score.MRR, "hits1": score.Hits1, "hits10": score.Hits10, "tail_mrr": score.Tail.MRR}, err
}
