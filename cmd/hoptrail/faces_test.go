package main

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFacesCommands(t *testing.T) {
	// To these two toy models a face is a bright square, and a person is a colour.
	models, _ := filepath.Abs("../../internal/face/testdata")
	t.Chdir(t.TempDir())
	t.Setenv("HOPTRAIL_KB", "kb")
	for name, colours := range map[string][]color.RGBA{"rosa.png": {{R: 255, A: 255}}, "two.png": {{B: 255, A: 255}, {R: 255, A: 255}}, "nobody.png": nil} {
		img, file := image.NewRGBA(image.Rect(0, 0, 256, 256)), &bytes.Buffer{}
		for i, c := range colours {
			draw.Draw(img, image.Rect(40, 40, 88, 88).Add(image.Pt(96*i, 0)), image.NewUniform(c), image.Point{}, draw.Src)
		}
		_ = png.Encode(file, img)
		if err := os.WriteFile(name, file.Bytes(), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, step := range []struct {
		line   string
		status int
		says   string
	}{
		{"import -", 0, ""},
		{"faces identify two.png", 1, "hoptrail faces add"},
		{"faces add rosa rosa.png --detector MODELS/detector.onnx --embedder MODELS/embedder.onnx", 0, "Added 1 face."},
		{"faces add rosa rosa.png nobody.png", 1, "nobody.png: no face found"},
		{"faces add rosa rosa.png nobody.png --skip-bad", 0, "Added 0 faces; 1 already enrolled; 1 skipped."},
		{"faces identify two.png", 0, "1. unknown (matches nobody who is enrolled)  similarity 0.00  64×64 at 32,32\n2. Rosa  similarity 1.00  64×64 at 128,32\n"},
		{"faces identify rosa.png --json", 0, `{"width":256,"height":256,"faces":[{"box":{"x":32,"y":32,"width":64,"height":64},"id":"Rosa","label":"Rosa","similarity":1}]}`},
		{"faces identify nobody.png", 1, "nobody.png: no face found"},
		{"faces identify two.png --embedder-input hsv", 2, "no input convention"},
		{"faces add Ben two.png", 1, "--face N"},
		{"faces add Ben two.png --face 1", 0, "Added 1 face."},
		{"faces list", 0, "Ben: two.png\nRosa: rosa.png\n"},
		{"faces remove", 2, "--all"},
		{"faces remove ben", 0, "Erased 1 face."},
		{"faces remove --all --json", 0, `{"removed":1}`},
		{"faces list --json", 0, `{"people":[]}`},
	} {
		args, output := strings.Fields(step.line), &bytes.Buffer{}
		for i := range args {
			args[i] = strings.Replace(args[i], "MODELS", models, 1)
		}
		if status := program.Run(t.Context(), args, strings.NewReader("Rosa\tknows\tBen\n"), output, output); status != step.status || !strings.Contains(output.String(), step.says) {
			t.Fatalf("%s: status %d, and it said\n%s", step.line, status, output)
		}
	}
}
