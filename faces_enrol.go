package hoptrail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hoptrail/hoptrail/internal/face"
	"github.com/hoptrail/hoptrail/internal/kernel"
	"github.com/hoptrail/hoptrail/internal/store"
)

// Portrait is a photo of a person, to enrol.
type Portrait struct {
	Entity string // an id, or a name that one entity has
	Path   string
	Face   int // the person's position from the left, counted from 1; 0 picks the photo's subject
}

// EnrolOptions adjusts AddFaces.
type EnrolOptions struct {
	FaceOptions
	// SkipBad leaves out the portraits that cannot be used, where otherwise one of them stops the whole call.
	SkipBad bool
	// Progress, if set, is called after each photo, by one goroutine at a time.
	Progress func()
}

// Enrolment reports what AddFaces did.
type Enrolment struct {
	Added    int `json:"added"`
	People   int `json:"people"`   // of whom a face was added
	Repeated int `json:"repeated"` // faces that the gallery already held
	// Skipped says why each portrait was left out. Notices tells of choices made, and of faces that look misfiled.
	Skipped []string `json:"skipped,omitempty"`
	Notices []string `json:"notices,omitempty"`
}

// candidate is a portrait on its way into the gallery.
type candidate struct {
	Portrait
	id   string
	seen face.Sighting
	err  error
}

// AddFaces enrols the portraits, all or none. The gallery keeps a vector and the file's name for each, and no pixels.
func (kb *KB) AddFaces(ctx context.Context, portraits []Portrait, options EnrolOptions) (*Enrolment, error) {
	gallery, err := kb.gallery()
	if err != nil {
		return nil, err
	}
	models, err := kb.faceModels(gallery, options.FaceOptions)
	if err != nil {
		return nil, err
	}
	candidates := make([]candidate, len(portraits))
	for i, p := range portraits {
		c := &candidates[i]
		c.Portrait = p
		if c.id, c.err = kb.person(p.Entity); c.err != nil && !options.SkipBad {
			return nil, c.err
		}
	}
	models.examine(ctx, candidates, options.Progress)
	// Photos of one face go first, so that they can pick their person out of the others.
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(min(len(a.seen.Faces), 2), min(len(b.seen.Faces), 2)) })
	report := &Enrolment{}
	err = kb.changeGallery(ctx, func(gallery *face.Gallery) error {
		if err := models.suit(gallery); err != nil {
			return err
		}
		gallery.Origin = models.origin
		return kb.enrol(gallery, candidates, options, report)
	})
	if err != nil {
		return nil, err
	}
	return report, nil
}

// changeGallery reads, changes and writes the gallery as its only writer.
func (kb *KB) changeGallery(ctx context.Context, change func(*face.Gallery) error) error {
	unlock, err := store.Lock(ctx, kb.dir, nil)
	if err != nil {
		return err
	}
	defer unlock()
	store.EraseLeftovers(kb.galleryPath())
	gallery, err := face.ReadGallery(kb.galleryPath())
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	if err := change(gallery); err != nil {
		return err
	}
	defer kb.forget("gallery")
	return gallery.Write(kb.galleryPath())
}

// person resolves an id or name to one entity's id.
func (kb *KB) person(name string) (string, error) {
	found, problem := kb.names().Named(name), "%q names several entities: give one of the ids %s"
	if len(found) == 1 {
		return kb.graph.ID(found[0]), nil
	}
	if len(found) == 0 {
		found, problem = kb.names().Near(name, 3), "the graph has no entity %q: did you mean %s?"
	}
	if len(found) == 0 {
		return "", fmt.Errorf("the graph has no entity %q: import a fact about them first", name)
	}
	var choices []string
	for _, e := range found[:min(len(found), 5)] {
		choice := strconv.Quote(kb.graph.ID(e))
		if label := kb.graph.Label(e); label != kb.graph.ID(e) {
			choice += " (" + label + ")"
		}
		choices = append(choices, choice)
	}
	return "", fmt.Errorf(problem, name, strings.Join(choices, ", "))
}

// examine looks at the photos, one on each core.
func (m faceModels) examine(ctx context.Context, candidates []candidate, progress func()) {
	var reporting sync.Mutex
	kernel.Parallel(kernel.Threads(), len(candidates), func(_, i int) {
		c := &candidates[i]
		if c.err = cmp.Or(c.err, ctx.Err()); c.err == nil {
			c.seen, c.err = m.lookAtFile(c.Path, max(1, kernel.Threads()/len(candidates)))
		}
		if progress != nil {
			reporting.Lock()
			defer reporting.Unlock()
			progress()
		}
	})
}

func (m faceModels) lookAtFile(path string, threads int) (face.Sighting, error) {
	if isFolder(path) {
		return face.Sighting{}, errNoPhotos
	}
	file, err := os.Open(path)
	if err != nil {
		return face.Sighting{}, errors.Unwrap(err) // the caller names the file
	}
	defer file.Close()
	photo, err := face.Decode(file)
	if err != nil {
		return face.Sighting{}, err
	}
	return m.look(photo, threads)
}

func (kb *KB) enrol(gallery *face.Gallery, candidates []candidate, options EnrolOptions, report *Enrolment) error {
	var failures []error
	people := map[string]bool{}
	for _, c := range candidates {
		added, err := kb.enrolOne(gallery, c, options.threshold(), report)
		switch {
		case err != nil:
			failures = append(failures, fmt.Errorf("%s: %w", c.Path, err))
			report.Skipped = append(report.Skipped, fmt.Sprintf("%s: %v", c.Path, err))
		case added:
			report.Added++
			people[c.id] = true
		default:
			report.Repeated++
		}
	}
	report.People = len(people)
	if len(failures) == 0 || options.SkipBad && len(failures) < len(candidates) {
		return nil
	}
	listed := errors.Join(failures[:min(len(failures), 10)]...)
	if len(failures) == len(candidates) {
		return listed
	}
	return fmt.Errorf("%w\nnothing was added, as %d of %d photos cannot be used; --skip-bad adds the others", listed, len(failures), len(candidates))
}

func (kb *KB) enrolOne(gallery *face.Gallery, c candidate, threshold float64, report *Enrolment) (added bool, err error) {
	const identical = 0.9999
	if c.err != nil {
		return false, c.err
	}
	subject, err := c.seen.Subject(gallery, c.id, c.Face, threshold)
	if err != nil {
		return false, err
	}
	notice := func(format string, args ...any) {
		report.Notices = append(report.Notices, c.Path+": "+fmt.Sprintf(format, args...))
	}
	vector := c.seen.Vectors[subject]
	own, enrolled := gallery.Resembles(c.id, vector)
	if own >= identical {
		return false, nil
	}
	if len(c.seen.Faces) > 1 && c.Face == 0 {
		notice("it shows %d faces; took number %d from the left", len(c.seen.Faces), subject+1)
	}
	if best, _ := gallery.Nearest(vector); best.ID != c.id && best.Cosine >= threshold {
		notice("this face looks like %s (similarity %.2f); a face that is close to both will be unknown", kb.personLabel(best.ID), best.Cosine)
	} else if enrolled && own < threshold {
		notice("this face is unlike the others of %s (similarity %.2f); check that it is the same person", kb.personLabel(c.id), own)
	}
	gallery.Entries = append(gallery.Entries, face.Entry{ID: c.id, Photo: filepath.Base(c.Path), Vector: vector})
	return true, nil
}
