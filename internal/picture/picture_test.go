package picture

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"strings"
	"testing"
)

func TestFit(t *testing.T) {
	wide := image.NewGray(image.Rect(0, 0, 3220, 20))
	for y := range 20 {
		for x := 1610; x < 3220; x++ {
			wide.SetGray(x, y, color.Gray{255})
		}
	}
	var small, photo bytes.Buffer
	if err := errors.Join(png.Encode(&small, wide.SubImage(image.Rect(0, 0, 20, 20))), jpeg.Encode(&photo, wide, nil)); err != nil {
		t.Fatal(err)
	}
	if got, err := Fit(small.Bytes()); err != nil || got.Type != "image/png" || !bytes.Equal(got.Data, small.Bytes()) {
		t.Errorf("a small picture was changed: %v", err)
	}
	if _, err := Fit(small.Bytes()[:50]); !errors.Is(err, errDamaged) {
		t.Errorf("a cut picture gave %v", err)
	}

	const turnRight = "\xff\xd8\xff\xe1\x00\x1eExif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00"
	got, err := Fit(append([]byte(turnRight), photo.Bytes()[2:]...))
	if err != nil {
		t.Fatal(err)
	}
	upright, _ := jpeg.Decode(bytes.NewReader(got.Data))
	top, _, _, _ := upright.At(8, 100).RGBA()
	bottom, _, _, _ := upright.At(8, 2400).RGBA()
	if size := upright.Bounds().Size(); size != image.Pt(16, Side) || top > bottom/2 {
		t.Errorf("a photo on its side has the size %v, and brightness %d above and %d below", size, top, bottom)
	}
}

func TestFitRefusesWhatNeedsTooMuchMemory(t *testing.T) {
	const progressive6000x6000 = "\xff\xd8\xff\xc2\x00\x0b\x08\x17\x70\x17\x70\x01\x01\x11\x00\xff\xda\x00\x08"
	if _, err := Fit([]byte(progressive6000x6000)); err == nil || !strings.Contains(err.Error(), "megapixels") {
		t.Errorf("got %v", err)
	}
}
