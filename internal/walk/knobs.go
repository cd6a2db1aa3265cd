package walk

import (
	"math"
	"os"
	"strconv"
)

func knob(name string, d float64) float64 {
	if v, err := strconv.ParseFloat(os.Getenv("K_"+name), 64); err == nil {
		return v
	}
	return d
}

func pw(name string, d float64) *[numLevels]float32 {
	p := knob(name, d)
	t := tabulate(func(c float64) float64 { return math.Pow(c, -p) })
	return &t
}

var dropOwn, dropCtx, dropGain = float32(knob("DOWN", 0)), float32(knob("DCTX", 0)), float32(knob("DGAIN", 0))

var K = struct{ Recv, Send, Pull, PullRecv *[numLevels]float32 }{pw("RECV", 0.25), pw("SEND", 0.25), pw("PULL", 0.5), pw("PULLRECV", 0.5)}
