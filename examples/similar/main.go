// Command similar lists the entities whose vectors are nearest to one entity's.
//
//	hoptrail demo
//	go run ./examples/similar hoptrail.kb Poseidon
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"slices"

	"github.com/hoptrail/hoptrail"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: similar FOLDER NAME")
	}
	if err := similar(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func similar(ctx context.Context, dir, name string) error {
	kb, err := hoptrail.Open(dir)
	if err != nil {
		return err
	}
	defer kb.Close()
	entity, err := kb.Neighbours(ctx, name, hoptrail.NeighbourOptions{})
	if err != nil {
		return err
	}
	all, err := kb.Vectors(ctx)
	if err != nil {
		return err
	}
	vectors := slices.Collect(all)
	at := slices.IndexFunc(vectors, func(v hoptrail.Vector) bool { return v.ID == entity.ID })
	if at < 0 {
		return fmt.Errorf("%q came after training, so it has no vector", name)
	}
	likeness := map[string]float64{}
	for _, v := range vectors {
		likeness[v.ID] = cosine(v.Values, vectors[at].Values)
	}
	vectors = slices.Delete(vectors, at, at+1)
	slices.SortFunc(vectors, func(a, b hoptrail.Vector) int { return cmp.Compare(likeness[b.ID], likeness[a.ID]) })
	for _, v := range vectors[:min(5, len(vectors))] {
		fmt.Printf("%.2f  %q\n", likeness[v.ID], v.Label)
	}
	return nil
}

func cosine(a, b []float32) float64 {
	var ab, aa, bb float32
	for i := range a {
		ab, aa, bb = ab+a[i]*b[i], aa+a[i]*a[i], bb+b[i]*b[i]
	}
	return float64(ab) / math.Sqrt(float64(aa*bb))
}
