package hmn

import (
	"os"
	"strconv"
)

func Knob(name string, v float64) float64 {
	if s := os.Getenv("HMN_" + name); s != "" {
		v, _ = strconv.ParseFloat(s, 64)
	}
	return v
}
