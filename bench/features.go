package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/store"
	"github.com/hoptrail/hoptrail/internal/synth"
)

// The files in a workload's folder that features make.
const (
	kbDir      = "kb"
	scratchDir = "scratch.kb" // for changes that must not reach the other features
	graphFile  = kbDir + "/" + store.GraphFile
	qaFile     = kbDir + "/qa.safetensors"
	linkFile   = kbDir + "/link.safetensors"
	facesFile  = kbDir + "/faces.safetensors"
)

// feature is something to time.
type feature struct {
	name string
	via  []string
	// needs lists the files that it reads, and makes is one that it leaves for others.
	needs       []string
	makes       string
	needsPhotos bool
	// calls also does whatever must come before them and is not timed.
	calls func(context.Context, workload) ([]call, error)
	judge func(outcome) (map[string]float64, error)
}

var local = []string{viaLibrary, viaCommand}

var features = append(importFeatures(),
	feature{name: "open", via: local[:1], needs: []string{graphFile}, calls: openCalls},
	feature{name: "stats", via: local, needs: []string{graphFile}, calls: statsCalls, judge: fields("delta")},
	feature{name: "add", via: local, needs: []string{graphFile, "added.tsv"}, calls: changeCalls("import", "added.tsv", hoptrail.Import)},
	feature{name: "remove", via: local, needs: []string{graphFile, "removed.tsv"}, calls: changeCalls("remove", "removed.tsv", hoptrail.Remove)},
	feature{name: "train-qa", via: local, needs: []string{graphFile, "train.json"}, makes: qaFile, calls: trainQACalls, judge: fields("examples_per_second")},
	feature{name: "eval-qa", via: local, needs: []string{qaFile, "test.json"}, calls: evalQACalls, judge: fields("hits1", "f1")},
	feature{name: "ask", via: interfaces, needs: []string{qaFile, "test.json"}, calls: askCalls, judge: hits(1)},
	feature{name: "train-link", via: local, needs: []string{graphFile}, makes: linkFile, calls: trainLinkCalls, judge: fields("examples_per_second")},
	feature{name: "eval-link", via: local, needs: []string{linkFile, "held.tsv"}, calls: evalLinkCalls, judge: fields("hits10", "tail.hits10")},
	feature{name: "predict", via: interfaces, needs: []string{linkFile, "held.tsv"}, calls: predictCalls, judge: hits(10)},
	feature{name: "faces-add", via: local, needs: []string{graphFile}, makes: facesFile, needsPhotos: true, calls: enrolCalls},
	feature{name: "faces-identify", via: interfaces, needs: []string{facesFile}, needsPhotos: true, calls: identifyCalls, judge: hits(1)},
)

func featureNames() (names []string) {
	for _, f := range features {
		names = append(names, f.name)
	}
	return names
}

// featureNamed returns the zero feature for a name that none has.
func featureNamed(name string) feature {
	if i := slices.Index(featureNames(), name); i >= 0 {
		return features[i]
	}
	return feature{}
}

// importFeatures has one for each format. The first makes the knowledge base that all others use.
func importFeatures() (imports []feature) {
	for i, format := range synth.Formats {
		file, dir := "facts."+format, scratchDir
		f := feature{name: "import-" + format, via: local, needs: []string{file}}
		if i == 0 {
			dir, f.makes = kbDir, graphFile
		}
		f.judge = judgeImport(dir, i == 0)
		f.calls = func(ctx context.Context, w workload) ([]call, error) {
			return []call{changeCall(ctx, "import", w.path(dir), w.path(file), hoptrail.Import)}, os.RemoveAll(filepath.Join(w.path(dir), store.GraphFile))
		}
		imports = append(imports, f)
	}
	return imports
}

type changer func(context.Context, string, []string, hoptrail.ImportOptions) (*hoptrail.Change, error)

func changeCall(ctx context.Context, verb, dir, file string, change changer) call {
	return call{
		onFolder: func() (any, error) { return change(ctx, dir, []string{file}, hoptrail.ImportOptions{}) },
		args:     []string{verb, file, "--kb", dir},
	}
}

// changeCalls changes a copy of the graph.
func changeCalls(verb, file string, change changer) func(context.Context, workload) ([]call, error) {
	return func(ctx context.Context, w workload) ([]call, error) {
		dir := w.path(scratchDir)
		if err := os.RemoveAll(dir); err != nil {
			return nil, err
		}
		if err := os.Mkdir(dir, 0o777); err != nil {
			return nil, err
		}
		// A link will do, as a change never writes into the old file.
		return []call{changeCall(ctx, verb, dir, w.path(file), change)}, os.Link(w.path(graphFile), filepath.Join(dir, store.GraphFile))
	}
}

func openCalls(_ context.Context, w workload) ([]call, error) {
	return slices.Repeat([]call{{onFolder: func() (any, error) {
		kb, err := hoptrail.Open(w.path(kbDir))
		if err != nil {
			return nil, err
		}
		return nil, kb.Close()
	}}}, 9), nil
}

func statsCalls(context.Context, workload) ([]call, error) {
	return []call{{onKB: func(kb *hoptrail.KB) (any, error) { return kb.Stats(), nil }, args: []string{"stats"}}}, nil
}

func (w workload) training() hoptrail.TrainOptions {
	return hoptrail.TrainOptions{Budget: w.Budget, Seed: 1}
}

func (w workload) questions(name string) ([]hoptrail.Question, error) {
	return hoptrail.ReadQuestions([]string{w.path(name)}, hoptrail.QuestionOptions{})
}

func (w workload) heldOut(ctx context.Context) ([]hoptrail.Fact, error) {
	return hoptrail.ReadFacts(ctx, []string{w.path("held.tsv")}, hoptrail.ReadOptions{})
}

func trainQACalls(ctx context.Context, w workload) ([]call, error) {
	given, err := w.questions("train.json")
	return []call{{
		onKB: func(kb *hoptrail.KB) (any, error) {
			return kb.TrainQA(ctx, hoptrail.QAOptions{TrainOptions: w.training(), Questions: given})
		},
		args: []string{"train", "qa", "--questions", w.path("train.json"), "--budget", w.Budget.String()},
	}}, err
}

func evalQACalls(ctx context.Context, w workload) ([]call, error) {
	test, err := w.questions("test.json")
	return []call{{
		onKB: func(kb *hoptrail.KB) (any, error) { return kb.EvalQA(ctx, test, hoptrail.AskOptions{}) },
		args: []string{"eval", "qa", "--test", w.path("test.json")},
	}}, err
}

func askCalls(ctx context.Context, w workload) (calls []call, err error) {
	test, err := w.questions("test.json")
	for _, q := range test {
		calls = append(calls, call{
			onKB: func(kb *hoptrail.KB) (any, error) {
				return kb.Ask(ctx, hoptrail.Question{Text: q.Text}, hoptrail.AskOptions{Top: 10})
			},
			args:  []string{"ask", q.Text, "--top", "10"},
			route: "/v1/ask", body: encode(map[string]any{"question": q.Text, "top": 10}),
			right: q.Answers,
		})
	}
	return calls, err
}

func trainLinkCalls(ctx context.Context, w workload) ([]call, error) {
	return []call{{
		onKB: func(kb *hoptrail.KB) (any, error) {
			return kb.TrainLink(ctx, hoptrail.LinkOptions{TrainOptions: w.training()})
		},
		args: []string{"train", "link", "--budget", w.Budget.String()},
	}}, nil
}

func evalLinkCalls(ctx context.Context, w workload) ([]call, error) {
	test, err := w.heldOut(ctx)
	return []call{{
		onKB: func(kb *hoptrail.KB) (any, error) { return kb.EvalLink(ctx, test, hoptrail.EvalLinkOptions{}) },
		args: []string{"eval", "link", "--test", w.path("held.tsv")},
	}}, err
}

func predictCalls(ctx context.Context, w workload) (calls []call, err error) {
	test, err := w.heldOut(ctx)
	for _, f := range test[:min(len(test), questions)] {
		q := hoptrail.LinkQuery{Head: f.Head, Relation: f.Relation}
		calls = append(calls, call{
			onKB:  func(kb *hoptrail.KB) (any, error) { return kb.Predict(ctx, q, hoptrail.PredictOptions{}) },
			args:  []string{"predict", "--head", q.Head, "--relation", q.Relation},
			route: "/v1/predict", body: encode(q),
			right: []string{f.Tail},
		})
	}
	return calls, err
}

func enrolCalls(ctx context.Context, w workload) (calls []call, err error) {
	portraits, _, err := w.portraits()
	if err != nil {
		return nil, err
	}
	for _, p := range portraits {
		calls = append(calls, call{
			onKB: func(kb *hoptrail.KB) (any, error) {
				return kb.AddFaces(ctx, []hoptrail.Portrait{p}, hoptrail.EnrolOptions{FaceOptions: w.Faces})
			},
			args: []string{"faces", "add", p.Entity, p.Path, "--detector", w.Faces.Detector, "--embedder", w.Faces.Embedder},
		})
	}
	return calls, os.RemoveAll(w.path(facesFile))
}

func identifyCalls(ctx context.Context, w workload) (calls []call, err error) {
	_, portraits, err := w.portraits()
	for _, p := range portraits {
		photo, err := os.ReadFile(p.Path)
		if err != nil {
			return nil, err
		}
		calls = append(calls, call{
			onKB: func(kb *hoptrail.KB) (any, error) {
				return kb.Identify(ctx, bytes.NewReader(photo), hoptrail.FaceOptions{})
			},
			args:  []string{"faces", "identify", p.Path},
			route: "/v1/identify", body: photo,
			right: []string{p.Entity},
		})
	}
	return calls, err
}
