package picture

import (
	"image"
	"math"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
)

// Level straightens an upright page from [Grey] that lay askew on the scanner, by up to five degrees.
func Level(page *image.Gray) *image.Gray {
	const negligible = 0.003
	slope := slopeOfLines(page)
	if math.Abs(slope) < negligible {
		return page
	}
	sin, cos := math.Sincos(-math.Atan(slope))
	width, height := float64(page.Rect.Dx()), float64(page.Rect.Dy())
	// The canvas grows, so that no corner is cut off.
	grownWidth, grownHeight := width*cos+height*math.Abs(sin), height*cos+width*math.Abs(sin)
	level := image.NewRGBA(image.Rect(0, 0, int(grownWidth), int(grownHeight)))
	draw.Draw(level, level.Rect, image.White, image.Point{}, draw.Src)
	aboutCentre := f64.Aff3{
		cos, -sin, (grownWidth - cos*width + sin*height) / 2,
		sin, cos, (grownHeight - sin*width - cos*height) / 2,
	}
	draw.ApproxBiLinear.Transform(level, aboutCentre, page, page.Rect, draw.Src, nil)
	return withoutColour(level)
}

// slopeOfLines finds the slope along which the upper edges of ink gather in the fewest rows.
func slopeOfLines(page *image.Gray) (best float64) {
	const steepest, step, contrast, reach, sampling = 0.09, 0.002, 60, 3, 4
	width, height := page.Rect.Dx(), page.Rect.Dy()
	var edges [][2]int32
	for y := reach; y < height; y++ {
		for x := 0; x < width; x += sampling {
			if int(page.Pix[(y-reach)*width+x])-int(page.Pix[y*width+x]) > contrast {
				edges = append(edges, [2]int32{int32(x), int32(y)})
			}
		}
	}
	rows, highest := make([]int, height+2*width), 0
	for slope := -steepest; slope <= steepest; slope += step {
		clear(rows)
		for _, edge := range edges {
			rows[width+int(edge[1])-int(slope*float64(edge[0]))]++
		}
		score := 0
		for _, count := range rows {
			score += count * count
		}
		if score > highest {
			best, highest = slope, score
		}
	}
	return best
}
