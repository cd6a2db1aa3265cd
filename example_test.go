package hoptrail_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/hoptrail/hoptrail"
)

// people is a trained knowledge base of people, the towns they were born in, and their countries.
const people = "testdata/v1.kb"

// From facts to an answer: import, train, ask. No labelled questions are needed.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "hoptrail")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	var options hoptrail.ImportOptions
	options.Stdin = strings.NewReader(`head,relation,tail
Ada Lovelace,father,Lord Byron
Ada Lovelace,birthplace,London
Lord Byron,birthplace,London
Irène Curie,father,Pierre Curie
Pierre Curie,birthplace,Paris
Mary Shelley,father,William Godwin
Mary Shelley,birthplace,London
William Godwin,birthplace,Wisbech`)
	if _, err := hoptrail.Import(ctx, dir, []string{"-"}, options); err != nil {
		log.Fatal(err)
	}
	kb, err := hoptrail.Open(dir)
	if err != nil {
		log.Fatal(err)
	}
	defer kb.Close()
	if _, err := kb.TrainQA(ctx, hoptrail.QAOptions{TrainOptions: hoptrail.TrainOptions{Steps: 300, Seed: 1}}); err != nil {
		log.Fatal(err)
	}

	result, err := kb.Ask(ctx, hoptrail.Question{Text: "What is the birthplace of Mary Shelley's father?"}, hoptrail.AskOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, answer := range result.Answers {
		fmt.Println(answer.Label)
		for _, fact := range answer.Trails[0].Facts {
			fmt.Printf("  %s, %s, %s\n", fact.Head, fact.Relation, fact.Tail)
		}
	}
	// Output:
	// Wisbech
	//   Mary Shelley, father, William Godwin
	//   William Godwin, birthplace, Wisbech
}

func open(dir string) *hoptrail.KB {
	kb, err := hoptrail.Open(dir)
	if err != nil {
		log.Fatal(err)
	}
	return kb
}

// A question that the graph cannot answer is no error. Infer lets the link model fill the gap.
func ExampleKB_Ask() {
	kb := open(people)
	defer kb.Close()
	question := hoptrail.Question{Text: "What is Zoë Quill a citizen of?"}

	declined, err := kb.Ask(context.Background(), question, hoptrail.AskOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(declined.Reason)

	guessed, err := kb.Ask(context.Background(), question, hoptrail.AskOptions{Infer: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(guessed.Answers[0].Label, "inferred:", guessed.Answers[0].Trails[0].Facts[0].Inferred)
	// Output:
	// the graph lacks the fact (Zoë Quill, citizen_of, ?)
	// land2 inferred: true
}

func ExampleKB_Predict() {
	kb := open(people)
	defer kb.Close()
	query := hoptrail.LinkQuery{Head: "Zoë Quill", Relation: "citizen_of"}
	prediction, err := kb.Predict(context.Background(), query, hoptrail.PredictOptions{Top: 1})
	if err != nil {
		log.Fatal(err)
	}
	best := prediction.Answers[0]
	fmt.Println(best.Label, "because of", best.Trails[0].Facts[0].Relation, best.Trails[0].Facts[0].Tail)
	// Output: land2 because of born_in town5
}

func ExampleKB_Search() {
	kb := open(people)
	defer kb.Close()
	matches, err := kb.Search(context.Background(), "zoe q", 5)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(matches[0].ID, matches[0].Label, matches[0].Aliases)
	// Output: person23 Zoë Quill [The Scribe]
}

func ExampleKB_Neighbours() {
	kb := open(people)
	defer kb.Close()
	town, err := kb.Neighbours(context.Background(), "town5", hoptrail.NeighbourOptions{Limit: 1})
	if err != nil {
		log.Fatal(err)
	}
	for _, group := range town.Groups {
		fmt.Println(group.Relation.Label, group.Incoming, group.Total, group.Entities[0].Label)
	}
	// Output:
	// country false 1 land2
	// born_in true 4 person5
}

func ExampleKB_Vectors() {
	kb := open(people)
	defer kb.Close()
	vectors, err := kb.Vectors(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	byID := map[string][]float32{}
	for vector := range vectors {
		byID[vector.ID] = vector.Values
	}
	fmt.Println(len(byID), "vectors")
	// Output: 35 vectors
}

func ExampleOpen() {
	_, err := hoptrail.Open("no such folder")
	fmt.Println(errors.Is(err, hoptrail.ErrNoKB))
	// Output: true
}

// A service keeps one Live, and wraps each request in Use.
func ExampleLive() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	live, err := hoptrail.OpenLive(people)
	if err != nil {
		log.Fatal(err)
	}
	defer live.Close()
	go live.Watch(ctx, func(err error) { log.Println("reloaded; error:", err) })

	err = live.Use(func(kb *hoptrail.KB) error {
		result, err := kb.Ask(ctx, hoptrail.Question{Text: "Where was The Scribe born?"}, hoptrail.AskOptions{})
		for _, answer := range result.Answers {
			fmt.Println(answer.Label)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: town5
}
