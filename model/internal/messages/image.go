package messages

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"net/http"
	"slices"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/picture"
)

// The limits that hold on every platform.
const (
	maxImageBase64 = 5 << 20
	maxImageSide   = 8000
	// In a request with more than manyImages, no side may be longer than crowdedSide.
	manyImages  = 20
	crowdedSide = 2000
)

var errImagesShrink = errors.New("the conversation has so many images that the earlier ones must be sent smaller")

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// imageBlock puts a note in the place of an image that the API would refuse,
// since it would go on to refuse every later request of the thread.
func imageBlock(media werk.Media, crowded bool) block {
	media.Type = http.DetectContentType(media.Data) // the API checks the label against the content
	err := checkImage(media)
	if err == nil && crowded && isLarge(media) {
		media, err = picture.FitWithin(media.Data, crowdedSide)
	}
	if err != nil {
		return block{Type: "text", Text: "[An image was left out: " + err.Error() + ".]"}
	}
	return block{Type: "image", Source: &imageSource{"base64", media.Type, media.Data}}
}

func checkImage(media werk.Media) error {
	if !picture.IsType(media.Type) {
		return errors.New("it is no PNG, JPEG, GIF or WebP")
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(media.Data))
	if err != nil {
		return errors.New("it is damaged")
	}
	if max(size.Width, size.Height) > maxImageSide || base64.StdEncoding.EncodedLen(len(media.Data)) > maxImageBase64 {
		return fmt.Errorf("at %d×%d pixels and %d bytes it is too large", size.Width, size.Height, len(media.Data))
	}
	return nil
}

func isLarge(media werk.Media) bool {
	size, _, err := image.DecodeConfig(bytes.NewReader(media.Data))
	return err == nil && max(size.Width, size.Height) > crowdedSide
}

func (m *Model) isCrowded(images int) bool { return m.claude && images > manyImages }

func countImages(messages []werk.Message) int {
	images := 0
	for _, message := range messages {
		for i := range message.Blocks {
			images += len(message.Blocks[i].Media)
		}
	}
	return images
}

// thinksAboutLargeImages reports whether a thinking block is bound to an image
// that was sent at its full size, which a crowded request no longer may.
func thinksAboutLargeImages(messages []werk.Message) bool {
	images, large := 0, false
	for _, message := range messages {
		for _, b := range message.Blocks {
			if b.Type == werk.BlockThinking && large && images <= manyImages {
				return true
			}
			images += len(b.Media)
			large = large || slices.ContainsFunc(b.Media, isLarge)
		}
	}
	return false
}
