package cli

import (
	"github.com/spf13/cobra"

	"github.com/hoptrail/hoptrail"
)

// memoryFlags adds the flags for the memory network's ablations.
func memoryFlags(cmd *cobra.Command, o *hoptrail.MemoryOptions) {
	flags := cmd.Flags()
	flags.StringVar(&o.Start, "start", "", "the memory's embedding `model`: transe, rotate or complex (default: transe under --preset paper, else complex)")
	flags.BoolVar(&o.Off, "no-memory", false, "ablation: give the walker all the time, and train no memory")
	flags.BoolVar(&o.StartOnly, "start-only", false, "ablation: score by the embedding model, with no memory network")
	flags.IntVar(&o.Layers, "layers", 0, "ablation: layers of the memory, from 2 to 4 (default 3)")
	flags.BoolVar(&o.Flat, "flat", false, "ablation: one layer, which every query scans")
	flags.BoolVar(&o.Independent, "independent", false, "ablation: no hop of attention builds on the one before")
	flags.BoolVar(&o.TiedKeys, "tied-keys", false, "ablation: address the memory's slots by their values")
}
