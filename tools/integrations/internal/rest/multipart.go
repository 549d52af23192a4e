package rest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/tools/integrations"
)

// A Form is a multipart body that is being made.
type Form struct {
	declaration *integrations.Declaration
	call        *werk.Call
	body        bytes.Buffer
	writer      *multipart.Writer
	shown       []string
	fileBytes   int
}

// NewForm begins the body of a call.
func NewForm(d *integrations.Declaration, call *werk.Call) *Form {
	f := &Form{declaration: d, call: call}
	f.writer = multipart.NewWriter(&f.body)
	// The boundary is the same each time, so that the request that was approved is the one that is sent.
	_ = f.writer.SetBoundary("werk-" + call.Key) // A key is short, and has no special characters.
	return f
}

// AddField adds a value, or each item of a list. An object is sent as JSON, and null is left out.
func (f *Form) AddField(name string, value gjson.Result) {
	disposition := mime.FormatMediaType("form-data", map[string]string{"name": name})
	for _, item := range value.Array() {
		header := textproto.MIMEHeader{"Content-Disposition": {disposition}}
		if item.Type == gjson.JSON {
			header.Set("Content-Type", "application/json")
		}
		f.add(header, []byte(Scalar(item)), name+": "+Scalar(item))
	}
}

// AddFiles adds the file that a value names, or each one that a list names.
func (f *Form) AddFiles(ctx context.Context, name string, value gjson.Result) error {
	for _, item := range value.Array() {
		file, err := f.declaration.ReadFile(ctx, f.call, Scalar(item))
		if err != nil {
			return err
		}
		f.fileBytes += len(file.Data)
		if f.fileBytes > integrations.MaxFileBytes {
			return fmt.Errorf("the files are larger than %d MB together", integrations.MaxFileBytes>>20)
		}
		header := textproto.MIMEHeader{
			"Content-Disposition": {multipart.FileContentDisposition(name, file.Name)},
			"Content-Type": {
				cmp.Or(mime.TypeByExtension(path.Ext(file.Name)), http.DetectContentType(file.Data)),
			},
		}
		f.add(header, file.Data, name+": "+file.String())
	}
	return nil
}

func (f *Form) add(header textproto.MIMEHeader, data []byte, shown string) {
	part, _ := f.writer.CreatePart(header) // Writing to memory cannot fail.
	_, _ = part.Write(data)
	f.shown = append(f.shown, shown)
}

// Finish makes the form a request's body.
func (f *Form) Finish(request *Request) {
	_ = f.writer.Close()
	request.SetBody(f.writer.FormDataContentType(), f.body.Bytes())
	request.Summary = strings.Join(f.shown, "\n")
}
