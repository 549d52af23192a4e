package messages

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"net/http"

	"golang.org/x/image/webp"

	"github.com/werk/werk"
)

// The limits that hold on every platform.
const (
	maxImageBase64 = 5 << 20
	maxImageSide   = 8000
)

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// imageBlock puts a note in the place of an image that the API would refuse,
// since it would go on to refuse every later request of the thread.
func imageBlock(media werk.Media) block {
	mediaType := http.DetectContentType(media.Data) // the API checks the label against the content
	if reason := unfit(mediaType, media.Data); reason != "" {
		return block{Type: "text", Text: "[An image was left out: " + reason + ".]"}
	}
	return block{Type: "image", Source: &imageSource{"base64", mediaType, media.Data}}
}

func unfit(mediaType string, data []byte) string {
	measure := map[string]func(io.Reader) (image.Config, error){
		"image/png": png.DecodeConfig, "image/jpeg": jpeg.DecodeConfig, "image/gif": gif.DecodeConfig, "image/webp": webp.DecodeConfig,
	}[mediaType]
	if measure == nil {
		return "it is no PNG, JPEG, GIF or WebP"
	}
	size, err := measure(bytes.NewReader(data))
	switch {
	case err != nil:
		return "it is damaged"
	case max(size.Width, size.Height) > maxImageSide || base64.StdEncoding.EncodedLen(len(data)) > maxImageBase64:
		return fmt.Sprintf("at %d×%d pixels and %d bytes it is too large", size.Width, size.Height, len(data))
	}
	return ""
}
