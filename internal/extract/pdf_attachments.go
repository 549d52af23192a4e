package extract

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// A pdfAttachment is a file that is attached to a PDF, or pinned to one of its pages.
type pdfAttachment struct {
	name string
	data []byte
	err  error
}

var errNotUnpacked = fmt.Errorf("%w, or too large: it cannot be unpacked from the PDF", errDamaged)

// readAttachments comes after the pages, so that a file which stops PDFium costs only itself and those after it.
func (p *pdfPages) readAttachments(f *pdfFile) error {
	count, err := f.FPDFDoc_GetAttachmentCount(&requests.FPDFDoc_GetAttachmentCount{Document: f.doc})
	if err != nil {
		return err
	}
	if count.AttachmentCount > maxInnerFiles {
		return errTooManyFiles
	}
	var refs []references.FPDF_ATTACHMENT
	for i := range count.AttachmentCount {
		found, err := f.FPDFDoc_GetAttachment(&requests.FPDFDoc_GetAttachment{Document: f.doc, Index: i})
		if err != nil {
			return err
		}
		refs = append(refs, found.Attachment)
	}
	if err := p.unpack(f, refs); err != nil {
		return err
	}
	for _, number := range p.pinned {
		err := f.loadPage(number, func(page requests.Page) error { return p.unpack(f, f.pinnedFiles(page)) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *pdfFile) pinnedFiles(page requests.Page) (refs []references.FPDF_ATTACHMENT) {
	for annotation := range f.annotationRefs(page) {
		request := &requests.FPDFAnnot_GetFileAttachment{Document: f.doc, Annotation: annotation}
		found, err := f.FPDFAnnot_GetFileAttachment(request)
		if err == nil {
			refs = append(refs, found.Attachment)
		}
	}
	return refs
}

func (p *pdfPages) unpack(f *pdfFile, refs []references.FPDF_ATTACHMENT) error {
	first := len(p.attachments)
	for _, ref := range refs {
		attachment := pdfAttachment{name: "attachment", err: errNotUnpacked}
		found, err := f.FPDFAttachment_GetName(&requests.FPDFAttachment_GetName{Attachment: ref})
		if err == nil {
			attachment.name = cmp.Or(found.Name, attachment.name)
		}
		p.attachments = append(p.attachments, attachment)
	}
	for i, ref := range refs {
		f.watchdog.Reset(maxPageTime)
		f.memory.limit = maxPDFMemory
		found, err := f.FPDFAttachment_GetFile(&requests.FPDFAttachment_GetFile{Attachment: ref})
		if err != nil || f.memory.exhausted {
			return cmp.Or(err, errPDFMemory)
		}
		p.unpacked += uint64(len(found.Contents))
		if p.unpacked > maxUnpacked {
			return errOver(maxUnpacked, " when unpacked")
		}
		if found.Contents != nil {
			p.attachments[first+i].data, p.attachments[first+i].err = bytes.Clone(found.Contents), nil
		}
	}
	return nil
}

func (p *pdfPages) attachTo(doc *Document) {
	for _, attachment := range p.attachments {
		if attachment.err != nil {
			doc.attachUnreadable(attachment.name, attachment.err)
		} else {
			doc.attach(attachment.name, "", attachment.data)
		}
	}
	if p.attachmentErr != nil {
		const wording = "Not all files that are attached to the PDF were read: %v."
		doc.Notes = append(doc.Notes, fmt.Sprintf(wording, p.attachmentErr))
	}
}
