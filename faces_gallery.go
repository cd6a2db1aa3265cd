package hoptrail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hoptrail/hoptrail/internal/face"
	"github.com/hoptrail/hoptrail/internal/store"
)

// Gallery lists who is enrolled, and by which embedder.
type Gallery struct {
	People []Person `json:"people"`
	// Embedder is the model's path, or empty for the fetched one.
	Embedder       string `json:"embedder,omitempty"`
	EmbedderSHA256 string `json:"embedder_sha256,omitempty"`
	EmbedderInput  string `json:"embedder_input,omitempty"`
}

// Person is an enrolled entity.
type Person struct {
	ID     string   `json:"id"`
	Label  string   `json:"label"`
	Photos []string `json:"photos"` // the files' names
	// InGraph is false once all facts about the person have been removed.
	InGraph bool `json:"in_graph"`
}

// Faces returns the enrolled people, ordered by label.
func (kb *KB) Faces() (*Gallery, error) {
	gallery, err := kb.gallery()
	if err != nil {
		return nil, err
	}
	list, photos := &Gallery{People: []Person{}}, map[string][]string{}
	if made := gallery.Origin; len(gallery.Entries) > 0 {
		list.Embedder, list.EmbedderSHA256, list.EmbedderInput = made.Embedder, made.EmbedderDigest, made.Input.String()
	}
	for _, e := range gallery.Entries {
		photos[e.ID] = append(photos[e.ID], e.Photo)
	}
	for id, names := range photos {
		_, inGraph := kb.graph.Lookup(id)
		list.People = append(list.People, Person{id, kb.personLabel(id), names, inGraph})
	}
	slices.SortFunc(list.People, func(a, b Person) int { return cmp.Or(cmp.Compare(a.Label, b.Label), cmp.Compare(a.ID, b.ID)) })
	return list, nil
}

// RemoveFaces erases a person from the gallery, and returns how many faces that was. The entity is an id or a name.
func (kb *KB) RemoveFaces(ctx context.Context, entity string) (removed int, err error) {
	err = kb.changeGallery(ctx, func(gallery *face.Gallery) error {
		if removed = gallery.Remove(entity); removed > 0 { // by id, even one that has left the graph
			return nil
		}
		if found := kb.names().Named(entity); len(found) > 0 {
			id, err := kb.person(entity)
			if removed = gallery.Remove(id); err != nil || removed > 0 {
				return err
			}
		}
		return fmt.Errorf("%q is not enrolled: `hoptrail faces list` shows the ids of those who are", entity)
	})
	return removed, err
}

// RemoveAllFaces erases the gallery, even a damaged one, and returns how many faces it could read in it.
func (kb *KB) RemoveAllFaces(ctx context.Context) (removed int, err error) {
	unlock, err := store.Lock(ctx, kb.dir, nil)
	if err != nil {
		return 0, err
	}
	defer unlock()
	defer kb.forget("gallery")
	if gallery, err := kb.gallery(); err == nil {
		removed = len(gallery.Entries)
	}
	return removed, store.Erase(kb.galleryPath())
}

// photoExtensions includes formats that cannot be read, so that such a photo is reported and not passed over.
var photoExtensions = strings.Fields(".jpg .jpeg .jpe .jfif .png .webp .heic .heif .avif .tif .tiff .bmp .gif")

func isPhoto(name string) bool {
	return slices.Contains(photoExtensions, strings.ToLower(filepath.Ext(name)))
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// PortraitsOf lists the photos of one entity: each path is a photo, or a folder with photos at any depth.
// Hidden files are left out. A folder without photos is listed itself, for AddFaces to report.
func PortraitsOf(entity string, paths ...string) (portraits []Portrait, err error) {
	for _, path := range paths {
		var photos []string
		if isFolder(path) {
			if photos, err = photosIn(path); err != nil {
				return nil, fmt.Errorf("cannot read the folder %s: %w", path, err)
			}
		}
		if len(photos) == 0 {
			photos = []string{path}
		}
		for _, photo := range photos {
			portraits = append(portraits, Portrait{Entity: entity, Path: photo})
		}
	}
	return portraits, nil
}

func photosIn(dir string) (photos []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(relative string, entry fs.DirEntry, err error) error {
		if err != nil || relative == "." {
			return err
		}
		switch hidden := strings.HasPrefix(entry.Name(), "."); {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && isPhoto(relative):
			photos = append(photos, filepath.Join(dir, relative))
		}
		return nil
	})
	return photos, err
}

// PortraitsIn lists the photos in a folder that holds a folder, or a single photo, named for each entity.
func PortraitsIn(dir string) (portraits []Portrait, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		switch name, path := entry.Name(), filepath.Join(dir, entry.Name()); {
		case strings.HasPrefix(name, "."):
		case isFolder(path):
			found, err := PortraitsOf(name, path)
			if err != nil {
				return nil, err
			}
			portraits = append(portraits, found...)
		case isPhoto(name):
			portraits = append(portraits, Portrait{Entity: strings.TrimSuffix(name, filepath.Ext(name)), Path: path})
		}
	}
	if len(portraits) == 0 {
		return nil, fmt.Errorf("%s: %w", dir, errNoPhotos)
	}
	return portraits, nil
}

var errNoPhotos = errors.New("the folder holds no JPEG, PNG or WebP photo")
