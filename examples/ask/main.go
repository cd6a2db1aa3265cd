// Command ask goes from a graph file to an answer, training a model the first time.
//
//	go run ./examples/ask myths.kb internal/demo/myths.tsv "Who is the mother of the father of Achilles?"
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/hoptrail/hoptrail"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: ask FOLDER FACTS QUESTION")
	}
	if err := ask(context.Background(), os.Args[1], os.Args[2], hoptrail.Question{Text: os.Args[3]}); err != nil {
		log.Fatal(err)
	}
}

func ask(ctx context.Context, dir, facts string, question hoptrail.Question) error {
	if _, err := hoptrail.Import(ctx, dir, []string{facts}, hoptrail.ImportOptions{}); err != nil {
		return err
	}
	kb, err := hoptrail.Open(dir)
	if err != nil {
		return err
	}
	defer kb.Close()

	result, err := kb.Ask(ctx, question, hoptrail.AskOptions{})
	if errors.Is(err, hoptrail.ErrNoModel) {
		log.Print("training…")
		if _, err = kb.TrainQA(ctx, hoptrail.QAOptions{TrainOptions: hoptrail.TrainOptions{Budget: 20 * time.Second}}); err == nil {
			result, err = kb.Ask(ctx, question, hoptrail.AskOptions{})
		}
	}
	if err != nil {
		return err
	}
	if result.Reason != "" {
		return fmt.Errorf("no answer: %q", result.Reason)
	}
	for _, answer := range result.Answers {
		fmt.Printf("%q (%.2f)\n", answer.Label, answer.Probability)
		for _, trail := range answer.Trails {
			for _, fact := range trail.Facts {
				fmt.Printf("    %q %q %q\n", fact.Head, fact.Relation, fact.Tail)
			}
		}
	}
	return nil
}
