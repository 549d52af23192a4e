package picture

import (
	"bytes"
	"image"
	"math"
	"testing"
)

func TestLevelStraightensLines(t *testing.T) {
	for _, slope := range []float64{-0.06, 0, 0.03} {
		page := image.NewGray(image.Rect(0, 0, 600, 400))
		copy(page.Pix, bytes.Repeat([]byte{255}, len(page.Pix)))
		for y := 50; y < 350; y++ {
			for x := 0; x < 600 && y%40 < 5; x++ {
				page.Pix[(y+int(slope*float64(x)))*600+x] = 0
			}
		}
		before, after := slopeOfLines(page), slopeOfLines(Level(page))
		if math.Abs(before-slope) > 0.003 || math.Abs(after) > 0.003 {
			t.Errorf("a slope of %v is taken for %v, and %v remains", slope, before, after)
		}
	}
}
