package link

import (
	"os"
	"strconv"
)

func knob(name string, d float64) float64 {
	if v, err := strconv.ParseFloat(os.Getenv("K_"+name), 64); err == nil {
		return v
	}
	return d
}
