package hoptrail

import (
	"context"
	"slices"

	"github.com/hoptrail/hoptrail/internal/fetch"
)

type (
	// DataSet is a public data set, or a group of models, that [Fetch] can download.
	DataSet = fetch.Set
	// FetchOptions say where [Fetch] downloads from and to. Its Dir method gives a set's folder.
	FetchOptions = fetch.Options
)

// DataSets lists what [Fetch] can download.
func DataSets() []DataSet { return slices.Clone(fetch.Sets) }

// Fetch puts the named set into the user's cache and returns its folder. Files are pinned by
// checksum, and one that the cache already has is not downloaded again.
func Fetch(ctx context.Context, name string, options FetchOptions) (dir string, err error) {
	set, err := fetch.Find(name)
	if err != nil {
		return "", err
	}
	return set.Fetch(ctx, options)
}
