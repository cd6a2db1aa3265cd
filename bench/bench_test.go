package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hoptrail/hoptrail/internal/testenv"
)

func TestMain(m *testing.M) {
	if os.Getenv(jobVariable) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func runTiny(t *testing.T, args ...string) (results []result, log string) {
	var out, notices bytes.Buffer
	cmd := newCommand()
	cmd.SetOut(&out)
	cmd.SetErr(&notices)
	cmd.SetArgs(append(args, "--facts", "2000", "--json"))
	if err := cmd.ExecuteContext(t.Context()); err != nil {
		t.Fatal(&notices)
	}
	if err := json.Unmarshal(out.Bytes(), &results); err != nil {
		t.Fatal(err)
	}
	return results, notices.String()
}

func TestEveryFeatureRunsThroughItsInterfaces(t *testing.T) {
	results, log := runTiny(t, "--budget", "1s", "--shapes", "hub")
	want := 0
	for _, f := range features {
		if !f.needsPhotos {
			want += len(f.via)
		}
	}
	if len(results) != want || !strings.Contains(log, "faces-identify is skipped") {
		t.Errorf("%d results of %d:\n%s", len(results), want, log)
	}
	for _, r := range results {
		if r.Seconds <= 0 || r.Slowest < r.Seconds || (featureNamed(r.Feature).judge != nil) != (len(r.Figures) > 0) {
			t.Errorf("%+v", r)
		}
	}
}

func TestFacesAreNamed(t *testing.T) {
	dir := testenv.Data(t, "faces")
	results, _ := runTiny(t, "--features", "faces-identify", "--photos", filepath.Join(dir, "photos"),
		"--detector", filepath.Join(dir, "models", "yunet_n_dynamic.onnx"), "--embedder", filepath.Join(dir, "models", "mobilefacenet_foamliu.onnx"))
	for _, r := range results {
		if len(results) != len(interfaces) || r.Figures["hits1"] != 1 {
			t.Errorf("%+v", results)
		}
	}
}

func TestTable(t *testing.T) {
	var table strings.Builder
	err := writeTable(&table, []result{
		{Graph: "small", Feature: "ask", Via: viaHTTP, Calls: 9, Seconds: 0.000123, Slowest: 0.9996, Figures: map[string]float64{"hits1": 0.5}},
		{Graph: "large", Feature: "ask", Via: viaHTTP, Calls: 1, Seconds: 1234, Cores: 1.94, Peak: 2_500_000_000},
	})
	want := "| Feature | Through | small | large |\n|---|---|---|---|\n| ask | http | 123 µs (slowest 1 s), hits1 0.5 | 1234 s on 1.9 cores, 2.5 GB |\n"
	if err != nil || table.String() != want {
		t.Errorf("got %q, %v", &table, err)
	}
}
