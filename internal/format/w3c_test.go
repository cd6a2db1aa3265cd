package format

import (
	"archive/tar"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/hoptrail/hoptrail/internal/graph"
	"github.com/hoptrail/hoptrail/internal/testenv"
)

func untar(t *testing.T, archive string) map[string]string {
	s, err := Input{}.open(archive)
	if err != nil {
		t.Fatal(err)
	}
	defer s.close()
	files, entries := map[string]string{}, tar.NewReader(s.bytes)
	for header, err := entries.Next(); err == nil; header, err = entries.Next() {
		content, _ := io.ReadAll(entries)
		files[path.Clean(header.Name)] = string(content)
	}
	return files
}

// canonical lists a graph's facts and names with each blank node named by what surrounds it.
func canonical(g *graph.Graph) []string {
	names := make([]string, g.NumEntities())
	for e := range names {
		if names[e] = g.ID(int32(e)) + "=" + g.Label(int32(e)); strings.HasPrefix(names[e], "_:") {
			names[e] = "_:"
		}
	}
	for range 30 {
		around := make([]uint64, len(names))
		for f := range g.Facts() {
			around[f.Head] += xxhash.Sum64String(">" + g.RelationID(f.Relation) + names[f.Tail])
			around[f.Tail] += xxhash.Sum64String("<" + g.RelationID(f.Relation) + names[f.Head])
		}
		for e := range names {
			if strings.HasPrefix(names[e], "_:") {
				names[e] = fmt.Sprint("_:", around[e])
			}
		}
	}
	var facts []string
	for f := range g.Facts() {
		facts = append(facts, names[f.Head]+" "+g.RelationID(f.Relation)+" "+names[f.Tail])
	}
	slices.Sort(facts)
	return append(facts, fmt.Sprint(g.NumEntities(), g.NumNamed()))
}

func TestW3CSuites(t *testing.T) {
	const base, manifest = "https://w3c.github.io/rdf-tests/rdf/rdf11/", "http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#"
	files := untar(t, testenv.Data(t, "formats", "w3c-rdf-tests.tar.gz"))
	parse := func(iri string) (*graph.Graph, error) {
		content, ok := files["w3c-rdf-tests/"+strings.TrimPrefix(iri, base)]
		if !ok {
			t.Fatalf("%s is not in the archive", iri)
		}
		b := graph.NewBuilder()
		_, err := readInto(b, content, Options{Format: path.Ext(iri)[1:], Base: iri})
		return b.Build(), err
	}
	for suite, least := range map[string]int{"rdf-n-triples": 68, "rdf-turtle": 291} {
		list, err := parse(base + suite + "/manifest.ttl")
		if err != nil {
			t.Fatal(err)
		}
		value := func(e graph.Entity, property string) string {
			if r, ok := list.LookupRelation(property); ok && list.Follow(e, 2*r) != nil {
				return list.ID(list.Follow(e, 2*r)[0])
			}
			return ""
		}
		ran := 0
		for e := range graph.Entity(list.NumEntities()) {
			action, result := value(e, manifest+"action"), value(e, manifest+"result")
			if action == "" {
				continue
			}
			ran++
			got, err := parse(action)
			if negative := strings.Contains(value(e, rdf+"type"), "Negative"); negative != (err != nil) {
				t.Errorf("%s: %v", action, err)
			} else if result != "" {
				if want, err := parse(result); err != nil || !slices.Equal(canonical(got), canonical(want)) {
					t.Errorf("%s: got %q, want %q, %v", action, canonical(got), canonical(want), err)
				}
			}
		}
		if t.Logf("%s: %d tests", suite, ran); ran < least {
			t.Errorf("%s has %d tests or more", suite, least)
		}
	}
}

func TestSchemaOrgIsTheSameInBothSyntaxes(t *testing.T) {
	var read [2]string
	for i, name := range []string{"schemaorg.nt.gz", "schemaorg.ttl.gz"} {
		g, err := readFiles(t, testenv.Data(t, "formats", "schemaorg", name))
		if err != nil {
			t.Fatal(err)
		}
		read[i] = contents(g)
	}
	if read[0] != read[1] || read[0] == "" {
		t.Error("the graphs differ")
	}
}
