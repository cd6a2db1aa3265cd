package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/cli"
)

func init() {
	for _, build := range []func(*app) *cobra.Command{facesAddCommand, facesListCommand, facesRemoveCommand, facesIdentifyCommand} {
		registerUnder("faces", build)
	}
}

func facesIdentifyCommand(a *app) *cobra.Command {
	var options hoptrail.FaceOptions
	cmd := &cobra.Command{
		Use:   "identify PHOTO",
		Short: "Name the enrolled people in a photo, from left to right",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			kb, err := a.Open()
			if err != nil {
				return err
			}
			photo, err := a.Identify(cmd, kb, args[0], options)
			if err != nil {
				return err
			}
			if a.JSON {
				return a.PrintJSON(photo)
			}
			for i, f := range photo.Faces {
				a.Printf("%d. %s  similarity %.2f  %d×%d at %d,%d", i+1, withDetail(f.Label, cmp.Or(f.ID, f.Reason)), f.Similarity, f.Box.Width, f.Box.Height, f.Box.X, f.Box.Y)
			}
			return nil
		},
	}
	cli.FaceFlags(cmd, &options)
	return cmd
}

func withDetail(label, detail string) string {
	if detail == label {
		return label
	}
	return label + " (" + detail + ")"
}

func facesAddCommand(a *app) *cobra.Command {
	var options hoptrail.EnrolOptions
	var position uint16
	cmd := &cobra.Command{
		Use:   "add ENTITY PHOTO... | FOLDER",
		Short: "Enrol a person from photos, or many people from a folder that has a folder for each",
		Example: `  hoptrail faces add "Ada Lovelace" ada1.jpg ada2.png
  hoptrail faces add people/        # people/Ada Lovelace/*.jpg, people/Q7259/*.jpg, ...`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			portraits, err := listPortraits(args)
			if err != nil {
				return err
			}
			for i := range portraits {
				portraits[i].Face = int(position)
			}
			return a.addFaces(cmd, portraits, options)
		},
	}
	cli.FaceFlags(cmd, &options.FaceOptions)
	cmd.Flags().Uint16Var(&position, "face", 0, "in a photo of several people, take face `N` from the left")
	cmd.Flags().BoolVar(&options.SkipBad, "skip-bad", false, "leave out the photos that cannot be used, and add the others")
	return cmd
}

func listPortraits(args []string) ([]hoptrail.Portrait, error) {
	if len(args) > 1 {
		return hoptrail.PortraitsOf(args[0], args[1:]...)
	}
	if info, err := os.Stat(args[0]); err != nil || !info.IsDir() {
		return nil, cli.Usagef("%s is not a folder: give an entity and its photos, or a folder that has a folder for each entity", args[0])
	}
	return hoptrail.PortraitsIn(args[0])
}

func (a *app) addFaces(cmd *cobra.Command, portraits []hoptrail.Portrait, options hoptrail.EnrolOptions) error {
	kb, err := a.Open()
	if err != nil {
		return err
	}
	const slow = 50 // photos
	bar := progressbar.NewOptions(len(portraits), progressbar.OptionSetWriter(a.Stderr), progressbar.OptionClearOnFinish(),
		progressbar.OptionShowCount(), progressbar.OptionSetVisibility(len(portraits) >= slow && cli.IsTerminal(a.Stderr)))
	options.Progress = func() { _ = bar.Add(1) }
	report, err := kb.AddFaces(cmd.Context(), portraits, options)
	if err != nil {
		return err
	}
	for _, line := range report.Skipped {
		a.Notef("skipped %s", line)
	}
	for _, line := range report.Notices {
		a.Notef("%s", line)
	}
	if a.JSON {
		return a.PrintJSON(report)
	}
	summary := "Added " + cli.Count(report.Added, "face")
	if report.People > 1 {
		summary += fmt.Sprintf(" of %d people", report.People)
	}
	if report.Repeated > 0 {
		summary += fmt.Sprintf("; %d already enrolled", report.Repeated)
	}
	if len(report.Skipped) > 0 {
		summary += fmt.Sprintf("; %d skipped", len(report.Skipped))
	}
	a.Printf("%s.", summary)
	return nil
}

func facesListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Show who is enrolled",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			kb, err := a.Open()
			if err != nil {
				return err
			}
			gallery, err := kb.Faces()
			if err != nil {
				return err
			}
			if a.JSON {
				return a.PrintJSON(gallery)
			}
			a.printGallery(gallery)
			return nil
		},
	}
	acceptFaceFlags(cmd)
	return cmd
}

// acceptFaceFlags lets a script pass the same flags to every faces command, also those that run no model.
func acceptFaceFlags(cmd *cobra.Command) {
	for _, name := range []string{"detector", "embedder"} {
		cmd.Flags().String(name, "", "")
		_ = cmd.Flags().MarkHidden(name)
	}
}

func (a *app) printGallery(gallery *hoptrail.Gallery) {
	if len(gallery.People) == 0 {
		a.Notef("Nobody is enrolled: add a photo of each person with `hoptrail faces add ENTITY PHOTO`.")
		return
	}
	for _, p := range gallery.People {
		gone := ""
		if !p.InGraph {
			gone = ", no longer in the graph"
		}
		a.Printf("%s%s: %s", withDetail(p.Label, p.ID), gone, strings.Join(p.Photos, ", "))
	}
	a.Notef("Embedder: %s, SHA-256 %.12s, input %s", cmp.Or(gallery.Embedder, "the fetched model"), gallery.EmbedderSHA256, gallery.EmbedderInput)
}

func facesRemoveCommand(a *app) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "remove ENTITY | --all",
		Short: "Erase a person's faces from the gallery",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if all == (len(args) == 1) {
				return cli.Usagef("give one entity, or --all")
			}
			kb, err := a.Open()
			if err != nil {
				return err
			}
			var removed int
			if all {
				removed, err = kb.RemoveAllFaces(cmd.Context())
			} else {
				removed, err = kb.RemoveFaces(cmd.Context(), args[0])
			}
			if err != nil {
				return err
			}
			if a.JSON {
				return a.PrintJSON(map[string]int{"removed": removed})
			}
			a.Printf("Erased %s.", cli.Count(removed, "face"))
			return nil
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "erase the whole gallery")
	acceptFaceFlags(cmd)
	return cmd
}
