package face

import (
	"fmt"
	"math"
	"slices"

	"github.com/hoptrail/hoptrail/internal/onnx"
)

// Both detectors predict from grids with cells of these sizes.
var cellSizes = [3]int{8, 16, coarsestCell}

var (
	yuNetInput      = Convention{BGR: true, Deviation: rawRGB.Deviation}
	retinaFaceInput = Convention{BGR: true, Mean: [3]float32{104, 117, 123}, Deviation: rawRGB.Deviation}
)

func grid(width, height, cell int) (columns, cells int) {
	columns = (width + cell - 1) / cell
	return columns, columns * ((height + cell - 1) / cell)
}

// placed reads a box and landmarks that are given relative to a point: offsets in units of shift, and the box's
// size as a logarithm, to be multiplied by growth.
func placed(score float64, box, landmarks []float32, origin Point, shift, size, growth float64) Detection {
	at := func(offset []float32) Point {
		return Point{origin.X + float64(offset[0])*shift, origin.Y + float64(offset[1])*shift}
	}
	d := Detection{Score: score, Box: boxAround(at(box), size*math.Exp(growth*float64(box[2])), size*math.Exp(growth*float64(box[3])))}
	for i := range d.Landmarks {
		d.Landmarks[i] = at(landmarks[2*i:])
	}
	return d
}

// yuNet holds, for each grid, the numbers of its class, object, box and landmark outputs.
type yuNet [3][4]int

func yuNetOutputs(ports []onnx.Port) (order yuNet, ok bool) {
	for level, cell := range cellSizes {
		for i, kind := range []string{"cls", "obj", "bbox", "kps"} {
			name := fmt.Sprintf("%s_%d", kind, cell)
			if order[level][i] = slices.IndexFunc(ports, func(p onnx.Port) bool { return p.Name == name }); order[level][i] < 0 {
				return order, false
			}
		}
	}
	return order, true
}

func (order yuNet) decode(outputs []onnx.Tensor, width, height int) (found []Detection, err error) {
	for level, cell := range cellSizes {
		at := order[level]
		class, object, boxes, landmarks := outputs[at[0]].Data, outputs[at[1]].Data, outputs[at[2]].Data, outputs[at[3]].Data
		columns, cells := grid(width, height, cell)
		if len(class) != cells || len(object) != cells || len(boxes) != 4*cells || len(landmarks) != 10*cells {
			return nil, errNoDetector
		}
		for i := range cells {
			if square := float64(class[i] * object[i]); square >= minScore*minScore {
				corner := Point{float64(i % columns * cell), float64(i / columns * cell)}
				found = append(found, placed(math.Sqrt(square), boxes[4*i:], landmarks[10*i:], corner, float64(cell), float64(cell), 1))
			}
		}
	}
	return found, nil
}

// RetinaFace has two square anchors in each cell.
var anchorSizes = [3][2]float64{{16, 32}, {64, 128}, {256, 512}}

func decodeRetinaFace(outputs []onnx.Tensor, width, height int) (found []Detection, err error) {
	anchors := 0
	for _, cell := range cellSizes {
		_, cells := grid(width, height, cell)
		anchors += 2 * cells
	}
	slices.SortFunc(outputs, func(a, b onnx.Tensor) int { return len(a.Data) - len(b.Data) })
	scores, boxes, landmarks := outputs[0].Data, outputs[1].Data, outputs[2].Data
	if len(scores) != 2*anchors || len(boxes) != 4*anchors || len(landmarks) != 10*anchors {
		return nil, errNoDetector
	}
	anchor := 0
	for level, cell := range cellSizes {
		columns, cells := grid(width, height, cell)
		for i := range 2 * cells {
			if score, size := float64(scores[2*anchor+1]), anchorSizes[level][i%2]; score >= minScore {
				centre := Point{(float64(i/2%columns) + 0.5) * float64(cell), (float64(i/2/columns) + 0.5) * float64(cell)}
				found = append(found, placed(score, boxes[4*anchor:], landmarks[10*anchor:], centre, 0.1*size, size, 0.2))
			}
			anchor++
		}
	}
	return found, nil
}
