package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail"
)

// FaceFlags gives a command the flags that choose the face models.
func FaceFlags(cmd *cobra.Command, options *hoptrail.FaceOptions) {
	flags := cmd.Flags()
	flags.StringVar(&options.Detector, "detector", "", "a YuNet or RetinaFace ONNX `file` (default: the gallery's, or the fetched one)")
	flags.StringVar(&options.Embedder, "embedder", "", "an ArcFace-style ONNX `file` (default: the gallery's, or the fetched one)")
	flags.StringVar(&options.EmbedderInput, "embedder-input", "", "the embedder's pixel `convention`: arcface, imagenet, raw, or ORDER:MEAN:DEVIATION")
	flags.Float64Var(&options.Threshold, "threshold", 0, "the least `similarity` at which a face is named (default 0.45)")
	cmd.PreRunE = func(*cobra.Command, []string) error { return options.Validate() }
}

// Identify names the faces in a photo file, or in standard input for "-".
func (a *App) Identify(cmd *cobra.Command, kb *hoptrail.KB, path string, options hoptrail.FaceOptions) (*hoptrail.Photo, error) {
	if path == "-" {
		return kb.Identify(cmd.Context(), a.Stdin, options)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	photo, err := kb.Identify(cmd.Context(), file, options)
	if errors.Is(err, hoptrail.ErrNoFace) || errors.Is(err, hoptrail.ErrBadPhoto) || errors.Is(err, hoptrail.ErrPhotoTooLarge) {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return photo, err
}
