package picture

import (
	"image"

	"golang.org/x/image/draw"
)

// Grey returns a picture as it looks on paper, without colours, and with at most side pixels on each side.
func Grey(source image.Image, side int) *image.Gray {
	paper := onPaper(source, side, 0)
	grey := image.NewGray(paper.Bounds())
	draw.Draw(grey, grey.Bounds(), paper, image.Point{}, draw.Src)
	return grey
}

// Turn turns a picture from [Grey] clockwise by quarter turns.
func Turn(source *image.Gray, turns int) *image.Gray {
	for range turns {
		width, height := source.Rect.Dx(), source.Rect.Dy()
		turned := image.NewGray(image.Rect(0, 0, height, width))
		for y := range height {
			for x, shade := range source.Pix[y*width : (y+1)*width] {
				turned.Pix[x*height+height-1-y] = shade
			}
		}
		source = turned
	}
	return source
}
