// Package demo holds a small graph of Greek myths, with a few dozen questions about it.
//
// The facts follow Hesiod, Homer and Apollodorus, taking one version where they differ. They and the questions
// were written by a model for this project.
package demo

import _ "embed"

// Facts has a head, a relation and a tail on each line, separated by tabs.
//
//go:embed myths.tsv
var Facts string

// Questions has a question, a tab and its answers on each line. They teach words that no relation's name has.
//
//go:embed questions.tsv
var Questions string

// Shown are questions to answer after training. None of them is in Questions.
var Shown = []string{
	"Who is the mother of the killer of Hector?",
	"Where was the wife of the father of Hermione born?",
	"What is the symbol of the father of the killer of Medusa?",
	"What is the Roman name of Persephone's husband?",
	"How many children did Cronus have?",
	"Who killed the mother of Achilles?",
}

// Head and Relation ask for a fact that is true, and left out of Facts.
const Head, Relation = "Hestia", "mother"
