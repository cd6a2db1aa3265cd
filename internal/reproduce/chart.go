package reproduce

import (
	"io"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// chart is some named curves over the steps of training.
type chart struct {
	name, title string
	curves      map[string]plotter.XYs
}

// chartsOf returns the validation scores, the losses and the curvatures, where there are any. Runs follow each other.
func chartsOf(result Result) []chart {
	newChart := func(name, title string) chart {
		return chart{name, result.Row + ": " + title, map[string]plotter.XYs{}}
	}
	scores, losses, curvatures := newChart("validation", "validation score"), newChart("loss", "training loss"), newChart("curvature", "curvature")
	before := 0
	for _, run := range result.Runs {
		for _, point := range run.Curve {
			add := func(c chart, curve string, y float64) {
				c.curves[curve] = append(c.curves[curve], plotter.XY{X: float64(before + point.Step), Y: y})
			}
			add(scores, run.Name, point.Score)
			add(losses, run.Name, point.Loss)
			for name, value := range point.Values {
				if strings.HasPrefix(name, "curvature") {
					add(curvatures, name, value)
				}
			}
		}
		before += run.Steps
	}
	return slices.DeleteFunc([]chart{scores, losses, curvatures}, func(c chart) bool { return len(c.curves) == 0 })
}

// draw writes the chart as SVG.
func (c chart) draw(w io.Writer) error {
	p := plot.New()
	p.Title.Text, p.X.Label.Text = c.title, "steps"
	p.Add(plotter.NewGrid())
	for i, name := range slices.Sorted(maps.Keys(c.curves)) {
		line, err := plotter.NewLine(c.curves[name])
		if err != nil {
			return err
		}
		line.Color, line.Width = plotutil.DarkColors[i%len(plotutil.DarkColors)], 1.5
		p.Add(line)
		if len(c.curves) > 1 {
			p.Legend.Add(name+"    ", line) // a viewer that lacks the font sets the name wider
		}
	}
	p.Legend.Padding, p.X.Min = 3, 0
	if len(c.curves) > 1 {
		p.X.Max *= 1.45 // leaves the legend a margin
	}
	const margin = 12
	image := vgsvg.New(14*vg.Centimeter, 9*vg.Centimeter)
	p.Draw(draw.Crop(draw.New(image), margin, -margin, margin/2, -margin/2))
	_, err := image.WriteTo(w)
	return err
}
