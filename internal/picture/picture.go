// Package picture prepares images for a model.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	_ "image/png" // for image.Decode
	"net/http"
	"slices"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	_ "golang.org/x/image/webp" // for image.Decode

	"github.com/werk/werk"
)

// IsType reports whether a media type is one of the images that models and browsers show.
func IsType(mediaType string) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType)
}

// Side is the longest side in pixels; models scale larger pictures down themselves.
const Side = 2576

const (
	maxBytes   = 2 << 20
	maxDecoded = 384 << 20
)

var errDamaged = errors.New("the image is damaged")

// Is reports whether a file is a picture that [Decode] knows.
func Is(data []byte) bool { return IsType(http.DetectContentType(data)) || IsTIFF(data) }

// Decode returns a page of an image file, counted from 1, and the clockwise
// quarter turns that the file asks for. Only a TIFF has more than one page.
func Decode(data []byte, page int) (source image.Image, turns int, err error) {
	if IsTIFF(data) {
		data = withPageFirst(data, page)
	}
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, 0, fmt.Errorf("%w: %w", errDamaged, err)
	}
	most := maxDecoded / bytesPerPixel(config, format, data)
	if float64(config.Width)*float64(config.Height) > float64(most) {
		return nil, 0, fmt.Errorf("the image is too large: more than %d megapixels", most/1_000_000)
	}
	source, _, err = image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, 0, fmt.Errorf("%w: %w", errDamaged, err)
	}
	if IsTIFF(data) {
		correctFax(data, source)
	}
	return source, quarterTurns(data), nil
}

// Fit checks an image file, and scales it down and turns it upright
// where needed. A broken image would fail every later request of its thread.
func Fit(data []byte) (werk.Media, error) { return FitWithin(data, Side) }

// FitWithin is Fit with another longest side.
func FitWithin(data []byte, longest int) (werk.Media, error) {
	source, turns, err := Decode(data, 1)
	if err != nil {
		return werk.Media{}, err
	}
	size, mediaType := source.Bounds().Size(), http.DetectContentType(data)
	isSmall := max(size.X, size.Y) <= longest && len(data) <= maxBytes
	if isSmall && turns == 0 && IsType(mediaType) {
		return werk.Media{Type: mediaType, Data: data}, nil
	}
	return Encode(source, longest, turns)
}

// Encode makes an image for a model of a drawing, after clockwise quarter turns.
func Encode(source image.Image, longest, turns int) (werk.Media, error) {
	var out bytes.Buffer
	err := jpeg.Encode(&out, onPaper(source, longest, turns%4), &jpeg.Options{Quality: 85})
	return werk.Media{Type: "image/jpeg", Data: out.Bytes()}, err
}

// onPaper draws a picture on white, turned, and with at most side pixels on each side.
func onPaper(source image.Image, side, turns int) *image.RGBA {
	size := source.Bounds().Size()
	scale := min(1, float64(side)/float64(max(size.X, size.Y)))
	w, h := max(1, scale*float64(size.X)), max(1, scale*float64(size.Y))
	transform := []f64.Aff3{
		{scale, 0, 0, 0, scale, 0}, {0, -scale, h, scale, 0, 0},
		{-scale, 0, w, 0, -scale, h}, {0, scale, 0, -scale, 0, w},
	}[turns]
	if turns%2 == 1 {
		w, h = h, w
	}
	target := image.NewRGBA(image.Rect(0, 0, int(w+0.5), int(h+0.5)))
	draw.Draw(target, target.Bounds(), image.White, image.Point{}, draw.Src)
	if scale == 1 && turns == 0 {
		draw.Draw(target, target.Bounds(), source, source.Bounds().Min, draw.Over)
	} else {
		draw.BiLinear.Transform(target, transform, source, source.Bounds(), draw.Over, nil)
	}
	return target
}

// bytesPerPixel is about the most that decoding takes.
func bytesPerPixel(config image.Config, format string, data []byte) int {
	const progressive = "\xff\xc2\x00" // the start of such a frame, for which the decoder holds all coefficients
	switch model := config.ColorModel; {
	case format == "jpeg" && bytes.Contains(data, []byte(progressive)):
		return 16
	case model == color.RGBA64Model || model == color.NRGBA64Model || model == color.CMYKModel:
		return 12
	}
	return 6
}

// quarterTurns says how often a photo must be turned clockwise, by its Exif orientation.
func quarterTurns(data []byte) int {
	const orientationTag = 0x0112
	_, exif, _ := bytes.Cut(data[:min(len(data), 1<<16)], []byte("Exif\x00\x00"))
	return map[uint16]int{6: 1, 3: 2, 8: 3}[shortTag(exif, orientationTag)]
}
