package cli

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"
)

// MaxMemoryFlag adds --max-memory, which takes gigabytes.
func MaxMemoryFlag(cmd *cobra.Command, bytes *int64) {
	cmd.Flags().Func("max-memory", "refuse work that would need more `GB` than this (default: the machine's memory)", func(text string) error {
		const most = 1e9
		gigabytes, err := strconv.ParseFloat(text, 64)
		if err != nil || !(gigabytes >= 0) {
			return errors.New("give a number of gigabytes, such as 16")
		}
		*bytes = int64(min(gigabytes, most) * 1e9)
		return nil
	})
}
