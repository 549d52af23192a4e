package picture

import "image"

// Grey returns a picture as it looks on paper, without colours, and with at most side pixels on each side.
func Grey(source image.Image, side int) *image.Gray {
	return withoutColour(onPaper(source, side, 0))
}

func withoutColour(paper *image.RGBA) *image.Gray {
	grey := image.NewGray(paper.Bounds())
	for i := range grey.Pix {
		red, green, blue := int(paper.Pix[4*i]), int(paper.Pix[4*i+1]), int(paper.Pix[4*i+2])
		grey.Pix[i] = uint8((299*red + 587*green + 114*blue) / 1000)
	}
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
