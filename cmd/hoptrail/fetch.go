package main

import (
	"io"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail"
	"github.com/hoptrail/hoptrail/internal/cli"
)

func init() { register(newFetch) }

func newFetch(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fetch [NAME]",
		Short: "Download a public data set or the face models, and print the folder",
		Long:  "Download a public data set or the face models into your cache, or into $HOPTRAIL_CACHE, and print the folder.\nWithout a name, list what there is.",
		Args:  cobra.MaximumNArgs(1),
	}
	options := hoptrail.FetchOptions{Progress: a.downloadBar}
	cmd.Flags().StringVar(&options.Mirror, "mirror", "", "a `URL` to use in place of https://raw.githubusercontent.com (default $HOPTRAIL_MIRROR)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sets := hoptrail.DataSets()
		if len(args) == 0 {
			return a.listDataSets(sets)
		}
		i := slices.IndexFunc(sets, func(set hoptrail.DataSet) bool { return strings.EqualFold(set.Name, args[0]) })
		if i < 0 {
			return cli.Usagef("there is no %q to fetch: `hoptrail fetch` lists the names", args[0])
		}
		a.Notef("%s.\n%s", sets[i].Summary, sets[i].Terms)
		dir, err := hoptrail.Fetch(cmd.Context(), args[0], options)
		if err != nil {
			return err
		}
		if a.JSON {
			return a.PrintJSON(map[string]string{"name": sets[i].Name, "terms": sets[i].Terms, "dir": dir})
		}
		a.Printf("%s", dir)
		return nil
	}
	return cmd
}

func (a *app) listDataSets(sets []hoptrail.DataSet) error {
	if a.JSON {
		return a.PrintJSON(sets)
	}
	for _, set := range sets {
		a.Printf("%-13s %s", set.Name, set.Summary)
	}
	return nil
}

func (a *app) downloadBar(file string, size int64) io.WriteCloser {
	return lenientBar{a.bytesBar(file, size, true)}
}

func (a *app) bytesBar(title string, size int64, wanted bool) *progressbar.ProgressBar {
	return progressbar.NewOptions64(size, progressbar.OptionSetWriter(a.Stderr), progressbar.OptionSetDescription(title),
		progressbar.OptionShowBytes(true), progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetVisibility(wanted && cli.IsTerminal(a.Stderr)))
}

// lenientBar keeps a bar's complaints, such as about an empty file, from failing the download.
type lenientBar struct{ *progressbar.ProgressBar }

func (b lenientBar) Write(p []byte) (int, error) {
	_ = b.Add(len(p))
	return len(p), nil
}
