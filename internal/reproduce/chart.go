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
)

// chart is some named curves over the time of training.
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
	before := 0.0
	for _, run := range result.Runs {
		for _, point := range run.Curve {
			add := func(c chart, curve string, y float64) {
				c.curves[curve] = append(c.curves[curve], plotter.XY{X: before + point.Seconds, Y: y})
			}
			add(scores, run.Name, point.Score)
			add(losses, run.Name, point.Loss)
			for name, value := range point.Values {
				if strings.HasPrefix(name, "curvature") {
					add(curvatures, name, value)
				}
			}
		}
		before += run.Seconds
	}
	return slices.DeleteFunc([]chart{scores, losses, curvatures}, func(c chart) bool { return len(c.curves) == 0 })
}

// draw writes the chart as SVG.
func (c chart) draw(w io.Writer) error {
	p := plot.New()
	p.Title.Text, p.X.Label.Text = c.title, "seconds of training"
	p.Add(plotter.NewGrid())
	for i, name := range slices.Sorted(maps.Keys(c.curves)) {
		line, err := plotter.NewLine(c.curves[name])
		if err != nil {
			return err
		}
		line.Color, line.Width = plotutil.DarkColors[i%len(plotutil.DarkColors)], 1.5
		p.Add(line)
		p.Legend.Add(name, line)
	}
	p.X.Min, p.X.Max = 0, 1.3*p.X.Max // leaves the legend a margin
	image, err := p.WriterTo(12*vg.Centimeter, 8*vg.Centimeter, "svg")
	if err == nil {
		_, err = image.WriteTo(w)
	}
	return err
}
