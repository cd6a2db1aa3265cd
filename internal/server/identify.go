package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/hoptrail/hoptrail"
)

// photoRequest is an image file's bytes.
type photoRequest []byte

type identifyResult struct {
	hoptrail.Photo
	Scene []string `json:"scene" doc:"Pass this to /v1/ask, to ask about the people."`
}

func (q photoRequest) answer(ctx context.Context, kb *hoptrail.KB) (identifyResult, error) {
	photo, err := kb.Identify(ctx, bytes.NewReader(q), hoptrail.FaceOptions{})
	if err != nil {
		return identifyResult{}, err
	}
	return identifyResult{*photo, photo.Scene()}, nil
}

// upload leaves the body unread until the photo's turn comes, and keeps it off the disk.
type upload struct{ request *http.Request }

func (u *upload) Resolve(ctx huma.Context) []error {
	u.request, _ = humago.Unwrap(ctx)
	return nil
}

func (s *Server) addIdentify(api huma.API) {
	op := s.operation(http.MethodPost, "/v1/identify", "Find and name the faces in a photo")
	huma.Register(api, op, func(ctx context.Context, in *upload) (*body[identifyResult], error) {
		if err := s.photos.enter(ctx); err != nil {
			return nil, s.problem(err)
		}
		defer s.photos.leave()
		photo, err := in.read()
		_, tooLarge := errors.AsType[*http.MaxBytesError](err)
		switch {
		case tooLarge:
			return nil, s.problem(fmt.Errorf("%w: the server takes %d MB; scale it down", hoptrail.ErrPhotoTooLarge, maxPhotoBytes>>20))
		case errors.Is(err, os.ErrDeadlineExceeded):
			return nil, huma.NewError(http.StatusRequestTimeout, fmt.Sprintf("the photo did not arrive within %v", s.Timeout))
		case err != nil:
			return nil, huma.Error400BadRequest("send a photo as the body, or as the file of a form", err)
		}
		return respond(ctx, s, photoRequest(photo))
	})
	// Only a copy describes the body, or the library would read it first.
	item, file := api.OpenAPI().Paths[op.Path], &huma.MediaType{Schema: &huma.Schema{Type: "string", Format: "binary"}}
	item.Post = new(*item.Post)
	item.Post.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
		"image/jpeg": file, "image/png": file, "image/webp": file,
		"multipart/form-data": {Schema: &huma.Schema{Type: "object", Properties: map[string]*huma.Schema{"photo": file.Schema}}},
	}}
}

// read returns the body, or the first file in it if it is a form.
func (u *upload) read() ([]byte, error) {
	r := u.request
	if r.ContentLength > maxPhotoBytes {
		return nil, &http.MaxBytesError{Limit: maxPhotoBytes}
	}
	r.Body = http.MaxBytesReader(nil, r.Body, maxPhotoBytes)
	form, err := r.MultipartReader()
	if errors.Is(err, http.ErrNotMultipart) {
		return io.ReadAll(r.Body)
	}
	if err != nil {
		return nil, err
	}
	for {
		part, err := form.NextPart()
		if err != nil {
			return nil, err
		}
		if part.FileName() != "" {
			return io.ReadAll(part)
		}
	}
}
