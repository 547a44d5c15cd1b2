package report

import (
	"bytes"
	"encoding/base64"
	"html/template"
	"image/color"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// A figure is a plot, with its legend beside it so that no line is hidden.
type figure struct {
	*plot.Plot
	name   string // of its file
	height vg.Length
	legend plot.Legend
	series int
	err    error
}

const figureWidth = 420

var sans = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 10}

// palette is Okabe and Ito's, which colour-blind readers can tell apart.
var palette = []color.Color{
	color.RGBA{0, 114, 178, 255},
	color.RGBA{213, 94, 0, 255},
	color.RGBA{0, 158, 115, 255},
	color.RGBA{204, 121, 167, 255},
	color.RGBA{230, 159, 0, 255},
	color.RGBA{86, 180, 233, 255},
	color.RGBA{0, 0, 0, 255},
}

func newFigure(name, title, x, y string) *figure {
	f := &figure{Plot: plot.New(), name: name, height: 260, legend: plot.NewLegend()}
	f.Title.Text, f.X.Label.Text, f.Y.Label.Text = drawable(title), x, y
	for _, style := range []*draw.TextStyle{&f.Title.TextStyle, &f.X.Label.TextStyle, &f.Y.Label.TextStyle, &f.X.Tick.Label, &f.Y.Tick.Label, &f.legend.TextStyle} {
		style.Font = sans
	}
	f.Title.TextStyle.Font.Size, f.Title.Padding, f.legend.Top, f.legend.Left, f.legend.ThumbnailWidth = 12, 6, true, true, 14
	f.X.Tick.Marker, f.Y.Tick.Marker, f.legend.Padding, f.Y.Label.Padding = plot.TickerFunc(roundTicks), plot.TickerFunc(roundTicks), 3, 4
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{232}, color.Gray{232}
	f.Add(grid)
	return f
}

// roundTicks are about five multiples of 1, 2 or 5 times a power of ten.
func roundTicks(low, high float64) (ticks []plot.Tick) {
	rough := (high - low) / 6
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{2, 2.5, 2} {
		if step < rough {
			step *= factor
		}
	}
	for n := math.Ceil(low / step); n*step <= high && len(ticks) < 10; n++ {
		ticks = append(ticks, plot.Tick{Value: n * step, Label: strconv.FormatFloat(n*step+0, 'g', 6, 64)})
	}
	return ticks
}

// drawable shortens a user's text, and leaves out what XML cannot hold.
func drawable(text string) string {
	const longest = 64
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }), " "))
	if len(runes) > longest {
		runes = append(runes[:longest-1], '…')
	}
	return string(runes)
}

// line adds the next series, and returns its colour.
func (f *figure) line(name string, points plotter.XYs) color.Color {
	line, err := plotter.NewLine(points)
	if err != nil {
		f.err = err
		return nil
	}
	line.Color, line.Width = palette[f.series%len(palette)], 1.3
	if f.series >= len(palette) {
		line.Dashes = []vg.Length{vg.Length(1 + 2*f.series/len(palette)), 2}
	}
	if f.Add(line); len(points) == 1 {
		f.dots(points, line.Color)
	}
	if f.series++; name != "" {
		f.legend.Add(drawable(name), line)
	}
	return line.Color
}

func (f *figure) dots(points plotter.XYs, c color.Color) {
	dots, err := plotter.NewScatter(points)
	if err != nil {
		f.err = err
		return
	}
	dots.Color, dots.Shape, dots.Radius = c, draw.CircleGlyph{}, 3
	f.Add(dots)
}

func (f *figure) write(w io.Writer, format string) error {
	if f.err != nil {
		return f.err
	}
	var canvas vg.CanvasWriterTo = vgsvg.New(figureWidth, f.height)
	if format == "png" {
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(figureWidth, f.height), vgimg.UseDPI(160))}
	}
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	margin := min(f.legend.Rectangle(whole).Size().X, figureWidth/2)
	f.Draw(draw.Crop(whole, 4, -margin-14, 4, -4))
	f.legend.Draw(draw.Crop(whole, figureWidth-margin-6, 0, 0, -28))
	_, err := canvas.WriteTo(w)
	return err
}

// Source is the figure as an image's address. As an image, an SVG can do nothing but show itself.
func (f *figure) Source() (template.URL, error) {
	return dataURL("image/svg+xml", func(w io.Writer) error { return f.write(w, "svg") })
}

func dataURL(kind string, write func(io.Writer) error) (template.URL, error) {
	var content bytes.Buffer
	err := write(&content)
	return template.URL("data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(content.Bytes())), err
}
