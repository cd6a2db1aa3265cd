// Command story answers questions about ordered statements with the hops of the Hierarchical Memory Network, as in
// Figure 1 of its paper.
//
//	go run ./examples/story                trains on generated stories, and answers the figure's questions
//	go run ./examples/story TRAIN TEST     trains and scores on two files of a bAbI task
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
)

const figure = `1 Joe went to the kitchen.
2 Fred went to the kitchen.
3 Joe picked up the milk.
4 Joe travelled to the office.
5 Joe left the milk.
6 Joe went to the bathroom.
7 Where is the milk now?	office
8 Where is Joe?	bathroom
9 Where was Joe before the office?	kitchen
`

func main() {
	log.SetFlags(0)
	if err := run(context.Background(), os.Stdout, os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, files []string) error {
	var training, test, shown []question
	var err, testErr error
	switch len(files) {
	case 0:
		training, test = generate(1, 8000), generate(2, 1000)
		shown, err = parse(strings.NewReader(figure))
	case 2:
		training, err = readFile(files[0])
		test, testErr = readFile(files[1])
	default:
		err = errors.New("usage: story [TRAIN TEST], where both are files of a bAbI task")
	}
	if err := errors.Join(err, testErr); err != nil {
		return err
	}
	m, err := learn(ctx, training)
	if err != nil {
		return err
	}
	for _, q := range shown {
		m.explain(out, q)
	}
	_, err = fmt.Fprintf(out, "%.1f%% right on %d test questions\n", 100*m.accuracy(test), len(test))
	return err
}
