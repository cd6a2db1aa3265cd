package face

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Convention is how a network wants its pixels: (value from 0 to 255 − Mean) / Deviation, in its order of channels.
type Convention struct {
	BGR       bool       `json:"bgr"`
	Mean      [3]float32 `json:"mean"`
	Deviation [3]float32 `json:"deviation"`
}

var (
	rawRGB   = Convention{Deviation: [3]float32{1, 1, 1}}
	arcFace  = Convention{Mean: [3]float32{127.5, 127.5, 127.5}, Deviation: [3]float32{127.5, 127.5, 127.5}}
	imageNet = Convention{Mean: [3]float32{123.675, 116.28, 103.53}, Deviation: [3]float32{58.395, 57.12, 57.375}}

	namedConventions = map[string]Convention{"raw": rawRGB, "arcface": arcFace, "imagenet": imageNet}
)

// ParseConvention reads arcface, imagenet, raw, or ORDER:MEAN:DEVIATION, as in bgr:104,117,123:1.
func ParseConvention(s string) (Convention, error) {
	s = strings.ToLower(s)
	if c, ok := namedConventions[s]; ok {
		return c, nil
	}
	if parts := strings.Split(s, ":"); len(parts) == 3 && (parts[0] == "rgb" || parts[0] == "bgr") {
		mean, ok1 := parseChannels(parts[1])
		deviation, ok2 := parseChannels(parts[2])
		if ok1 && ok2 && min(deviation[0], deviation[1], deviation[2]) > 0 {
			return Convention{parts[0] == "bgr", mean, deviation}, nil
		}
	}
	return Convention{}, fmt.Errorf("%q is no input convention: give arcface, imagenet, raw, or the order, mean and deviation, as in rgb:127.5:128", s)
}

// parseChannels reads one number for all channels, or one for each.
func parseChannels(s string) (values [3]float32, ok bool) {
	parts := strings.Split(s, ",")
	for i := range values {
		value, err := strconv.ParseFloat(strings.TrimSpace(parts[i%len(parts)]), 32)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return values, false
		}
		values[i] = float32(value)
	}
	return values, len(parts) == 1 || len(parts) == 3
}

// String returns what ParseConvention reads.
func (c Convention) String() string {
	for name, named := range namedConventions {
		if c == named {
			return name
		}
	}
	order := "rgb"
	if c.BGR {
		order = "bgr"
	}
	return fmt.Sprintf("%s:%g,%g,%g:%g,%g,%g", order, c.Mean[0], c.Mean[1], c.Mean[2], c.Deviation[0], c.Deviation[1], c.Deviation[2])
}

// after returns the colours that give the network's input, from those that give RGB.
func (c Convention) after(toRGB colours) *colours {
	if c.BGR {
		toRGB[0], toRGB[2] = toRGB[2], toRGB[0]
	}
	for i := range toRGB {
		toRGB[i][3] -= c.Mean[i]
		for j := range toRGB[i] {
			toRGB[i][j] /= c.Deviation[i]
		}
	}
	return &toRGB
}
