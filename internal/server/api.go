package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/hoptrail/hoptrail"
)

func (s *Server) addAPI(mux *http.ServeMux) {
	config := huma.DefaultConfig("hoptrail", s.Version)
	config.Info.Description = "Answers and predictions from a knowledge graph, with the trail of facts behind each."
	config.DocsPath = ""                             // that page loads its script from elsewhere
	config.SchemasPath, config.CreateHooks = "", nil // a $schema field would set the JSON apart from the command line's
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Transformers = []huma.Transformer{foldFaults}
	api := humago.New(mux, config)

	post[questionRecord](s, api, "/v1/ask", "Answer a question")
	post[predictRequest](s, api, "/v1/predict", "Rank the entities that may complete a fact")
	s.addIdentify(api)
	get[searchRequest](s, api, "/v1/search", "Find entities by name")
	get[completeRequest](s, api, "/v1/complete", "Complete the name at the end of a question")
	get[neighboursRequest](s, api, "/v1/neighbours", "List an entity's facts")
	get[neighbourhoodRequest](s, api, "/v1/neighbourhood", "Get a tree of the entities around one")
	get[gapsRequest](s, api, "/v1/gaps", "Predict the facts that an entity seems to lack")
	get[schemaRequest](s, api, "/v1/schema", "Describe the relations, and say which models there are")
	get[examplesRequest](s, api, "/v1/examples", "Compose questions that the model answers")
	get[trainingRequest](s, api, "/v1/training", "Get the models' learning curves")

	type health struct {
		Status string `json:"status" enum:"ok"`
	}
	huma.Register(api, huma.Operation{OperationID: "health", Method: http.MethodGet, Path: "/healthz", Summary: "Check that the server is up"},
		func(context.Context, *struct{}) (*body[health], error) { return &body[health]{health{"ok"}}, nil })
}

type body[T any] struct{ Body T }

func (s *Server) operation(method, route, summary string) huma.Operation {
	op := huma.Operation{OperationID: path.Base(route), Method: method, Path: route, Summary: summary}
	if s.Token != "" {
		op.Security = []map[string][]string{{"token": {}}}
	}
	return op
}

// get adds a route whose request is in the query string.
func get[In request[Out], Out any](s *Server, api huma.API, route, summary string) {
	huma.Register(api, s.operation(http.MethodGet, route, summary), func(ctx context.Context, in *In) (*body[Out], error) {
		return respond(ctx, s, *in)
	})
}

// post adds a route whose request is a JSON body.
func post[In request[Out], Out any](s *Server, api huma.API, route, summary string) {
	op := s.operation(http.MethodPost, route, summary)
	op.MaxBodyBytes, op.BodyReadTimeout = maxBodyBytes, s.Timeout
	op.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		r, _ := humago.Unwrap(ctx)
		r.Header.Set("Content-Type", "application/json") // curl -d and urllib call any body a form
		next(ctx)
	}}
	huma.Register(api, op, func(ctx context.Context, in *body[In]) (*body[Out], error) { return respond(ctx, s, in.Body) })
}

func respond[Out any](ctx context.Context, s *Server, q request[Out]) (*body[Out], error) {
	out, err := run(ctx, s.runner, q)
	if err != nil {
		return nil, s.problem(err)
	}
	return &body[Out]{out}, nil
}

// statusClientGone is nginx's status for a request that its client gave up. Only logs and metrics see it.
const statusClientGone = 499

var statuses = []struct {
	status int
	errors []error
}{
	{http.StatusUnprocessableEntity, []error{hoptrail.ErrBadQuestion, hoptrail.ErrBadQuery, hoptrail.ErrNoFace}},
	{http.StatusNotFound, []error{hoptrail.ErrNotFound}},
	{http.StatusUnsupportedMediaType, []error{hoptrail.ErrBadPhoto}},
	{http.StatusRequestEntityTooLarge, []error{hoptrail.ErrPhotoTooLarge}},
	{http.StatusServiceUnavailable, []error{hoptrail.ErrNoModel, hoptrail.ErrNoGallery, hoptrail.ErrNoFaceModels, hoptrail.ErrOtherEmbedder}},
	{statusClientGone, []error{context.Canceled}},
}

// problem gives an error of the root package its HTTP status.
func (s *Server) problem(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		late := huma.Error503ServiceUnavailable(fmt.Sprintf("the request was not done within %v: try again shortly, or raise --timeout", s.Timeout))
		return huma.ErrorWithHeaders(late, http.Header{"Retry-After": {"1"}})
	}
	for _, kind := range statuses {
		for _, known := range kind.errors {
			if errors.Is(err, known) {
				return huma.NewError(kind.status, err.Error())
			}
		}
	}
	s.Log.Error("request failed", "error", err)
	return huma.Error500InternalServerError(err.Error())
}

// foldFaults puts the first faults of a malformed request into the problem's detail. Left in their list, each would
// repeat the whole request.
func foldFaults(_ huma.Context, _ string, v any) (any, error) {
	const mostFaults = 3
	problem, ok := v.(*huma.ErrorModel)
	if !ok || len(problem.Errors) == 0 {
		return v, nil
	}
	var faults []string
	for _, fault := range problem.Errors[:min(len(problem.Errors), mostFaults)] {
		faults = append(faults, strings.TrimPrefix(fmt.Sprintf("%.80s: %s", fault.Location, fault.Message), ": "))
	}
	return huma.NewError(problem.Status, problem.Detail+": "+strings.Join(faults, "; ")+" (/openapi.json describes each request)"), nil
}
