package server

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hoptrail/hoptrail"
)

// The tags of these requests give both protocols their schemas, against which each request is checked.
// Those that others embed are exported, as the schemas leave out what is not.

// Detail is how much of an answer to give.
type Detail struct {
	Trails  *int `json:"trails,omitempty" minimum:"0" maximum:"10" doc:"The most trails for each answer; 2 unless given."`
	Explain bool `json:"explain,omitempty" doc:"Add what the network attended to."`
}

// trails follows the root package, where 0 is the default and a negative number is none.
func (d Detail) trails() int {
	if d.Trails == nil {
		return 0
	}
	return cmp.Or(*d.Trails, -1)
}

// mostAnswers is the maximum in the tags below.
const mostAnswers = 1000

// AskRequest is a question, and how to answer it.
type AskRequest struct {
	Question string   `json:"question" example:"Where was the father of Ada Lovelace born?" doc:"A question in plain words that names its entities."`
	Topics   []string `json:"topics,omitempty" doc:"The ids or names of what it is about. Otherwise they are found in its text."`
	Scene    []string `json:"scene,omitempty" doc:"The ids of the people in a photo, left to right; an empty id is someone unknown."`
	Top      int      `json:"top,omitempty" minimum:"0" maximum:"1000" doc:"The most answers. The result's total counts them all."`
	Infer    bool     `json:"infer,omitempty" doc:"Let the link model supply a fact that the graph lacks. It is marked as inferred."`
	Detail
}

func (q AskRequest) answer(ctx context.Context, kb *hoptrail.KB) (hoptrail.Result, error) {
	return kb.Ask(ctx, hoptrail.Question{Text: q.Question, Topics: q.Topics, Scene: q.Scene},
		hoptrail.AskOptions{Top: cmp.Or(q.Top, mostAnswers), Trails: q.trails(), Infer: q.Infer, Explain: q.Explain})
}

// questionRecord lets a line of a question file be posted as it is.
type questionRecord struct {
	AskRequest
	Answers any    `json:"answers,omitempty" doc:"Ignored."`
	Types   any    `json:"types,omitempty" doc:"Ignored."`
	Image   string `json:"image,omitempty" doc:"Refused: the server reads no file or URL. Post the photo to /v1/identify, and pass on its scene."`
}

func (q questionRecord) answer(ctx context.Context, kb *hoptrail.KB) (hoptrail.Result, error) {
	if q.Image != "" {
		return hoptrail.Result{}, fmt.Errorf(`%w: the server reads no file or URL; post the photo to /v1/identify, and send the "scene" that it returns in place of "image"`, hoptrail.ErrBadQuestion)
	}
	return q.AskRequest.answer(ctx, kb)
}

type predictRequest struct {
	Head     string `json:"head,omitempty" maxLength:"4096" example:"Ada Lovelace" doc:"The id or name of the head, to predict tails."`
	Relation string `json:"relation" maxLength:"4096" example:"born_in" doc:"The id or name of the relation."`
	Tail     string `json:"tail,omitempty" maxLength:"4096" doc:"The id or name of the tail, to predict heads."`
	Top      int    `json:"top,omitempty" minimum:"0" maximum:"1000" doc:"The most answers; 10 unless given."`
	Detail
}

func (q predictRequest) answer(ctx context.Context, kb *hoptrail.KB) (hoptrail.Prediction, error) {
	return kb.Predict(ctx, hoptrail.LinkQuery{Head: q.Head, Relation: q.Relation, Tail: q.Tail},
		hoptrail.PredictOptions{Top: q.Top, Trails: q.trails(), Explain: q.Explain})
}

type searchRequest struct {
	Text  string `query:"q" json:"text" doc:"An id, a name or its beginning. With none, the best-connected entities are listed."`
	Limit int    `query:"limit" json:"limit,omitempty" minimum:"1" maximum:"100" default:"10" doc:"The most matches."`
}

type searchResult struct {
	Matches []hoptrail.Match `json:"matches"`
}

func (q searchRequest) answer(ctx context.Context, kb *hoptrail.KB) (searchResult, error) {
	matches, err := kb.Search(ctx, q.Text, q.Limit)
	return searchResult{matches}, err
}

type completeRequest struct {
	Question string `query:"q" doc:"The question so far."`
	Limit    int    `query:"limit" minimum:"1" maximum:"100" default:"10" doc:"The most matches."`
}

func (q completeRequest) answer(ctx context.Context, kb *hoptrail.KB) (hoptrail.Completion, error) {
	return kb.Complete(ctx, q.Question, q.Limit)
}

type neighboursRequest struct {
	Entity   string `query:"entity" json:"entity" required:"true" doc:"An id or a name."`
	Relation string `query:"relation" json:"relation,omitempty" doc:"The id or name of the only relation to list."`
	Offset   int    `query:"offset" json:"offset,omitempty" minimum:"0" doc:"How many entities of each relation to pass over."`
	Limit    int    `query:"limit" json:"limit,omitempty" minimum:"1" maximum:"1000" default:"20" doc:"The most entities for each relation."`
}

func (q neighboursRequest) answer(ctx context.Context, kb *hoptrail.KB) (hoptrail.Neighbours, error) {
	return kb.Neighbours(ctx, q.Entity, hoptrail.NeighbourOptions{Relation: q.Relation, Offset: q.Offset, Limit: q.Limit})
}

type neighbourhoodRequest struct {
	Entity string `query:"entity" required:"true" doc:"An id or a name."`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"150" doc:"The most entities."`
}

type neighbourhoodResult struct {
	Tree []hoptrail.Branch `json:"tree"`
}

func (q neighbourhoodRequest) answer(ctx context.Context, kb *hoptrail.KB) (neighbourhoodResult, error) {
	tree, err := kb.Neighbourhood(ctx, q.Entity, q.Limit)
	return neighbourhoodResult{tree}, err
}

type gapsRequest struct {
	Entity string `query:"entity" required:"true" doc:"An id or a name."`
	Top    int    `query:"top" minimum:"1" maximum:"100" default:"3" doc:"The most answers for each relation."`
}

type gapsResult struct {
	Gaps []hoptrail.Gap `json:"gaps"`
}

func (q gapsRequest) answer(ctx context.Context, kb *hoptrail.KB) (gapsResult, error) {
	gaps, err := kb.Gaps(ctx, q.Entity, hoptrail.PredictOptions{Top: q.Top})
	return gapsResult{gaps}, err
}

type schemaRequest struct {
	Limit int `query:"limit" json:"limit,omitempty" minimum:"1" maximum:"100000" default:"500" doc:"The most relations, commonest first."`
}

type schemaResult struct {
	hoptrail.Schema
	TotalRelations int `json:"total_relations"`
}

func (q schemaRequest) answer(ctx context.Context, kb *hoptrail.KB) (schemaResult, error) {
	schema, err := kb.Schema(ctx)
	total := len(schema.Relations)
	schema.Relations = schema.Relations[:min(total, q.Limit)]
	return schemaResult{schema, total}, err
}

type examplesRequest struct {
	Limit int `query:"limit" minimum:"1" maximum:"20" default:"6" doc:"The most questions."`
}

type examplesResult struct {
	Questions []string `json:"questions"`
}

func (q examplesRequest) answer(ctx context.Context, kb *hoptrail.KB) (examplesResult, error) {
	questions, err := kb.ExampleQuestions(ctx, q.Limit)
	return examplesResult{append([]string{}, questions...)}, err
}

type trainingRequest struct{}

type trainingResult struct {
	Trainings []hoptrail.Training `json:"trainings"`
}

func (trainingRequest) answer(ctx context.Context, kb *hoptrail.KB) (trainingResult, error) {
	trainings, err := kb.Trainings(ctx)
	return trainingResult{trainings}, err
}
