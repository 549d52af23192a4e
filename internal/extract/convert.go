package extract

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"path"
	"strings"

	"github.com/werk/werk/internal/sandbox"
)

// An oldFormat is one that LibreOffice converts to a format which this package reads.
type oldFormat struct{ extension, target string }

var (
	oldWord          = oldFormat{".doc", "docx"}
	oldExcel         = oldFormat{".xls", "xlsx"}
	binaryExcel      = oldFormat{".xlsb", "xlsx"}
	oldPowerPoint    = oldFormat{".ppt", "pptx"}
	openPresentation = oldFormat{".odp", "pptx"}
	richText         = oldFormat{".rtf", "docx"}
)

// rtf refuses at once the tables on which LibreOffice would spend a minute before its memory runs out.
func (r *reading) rtf(data []byte) (*Document, error) {
	const maxRTFCells = 100_000
	if bytes.Count(data, []byte(`\cell`))-bytes.Count(data, []byte(`\cellx`)) > maxRTFCells {
		return nil, fmt.Errorf("%w: more than %d cells in RTF; save it as DOCX", errTooLarge, maxRTFCells)
	}
	return r.convert(data, richText)
}

// convert reads a file through LibreOffice, which sees each content only once.
func (r *reading) convert(data []byte, format oldFormat) (*Document, error) {
	key := resultKey{job: "convert to " + format.target, source: sha256.Sum256(data)}
	converted, err := once(r.ctx, key, func() ([]byte, error) { return r.runLibreOffice(data, format) })
	if err != nil {
		return nil, err
	}
	return r.office(converted)
}

func (r *reading) runLibreOffice(data []byte, format oldFormat) ([]byte, error) {
	input, output := sandbox.Home+"/document"+format.extension, sandbox.Home+"/out"
	result, err := LibreOffice.run(r.ctx, sandbox.Job{
		Command: []string{
			"--headless", "--norestore", "--nolockcheck", "--convert-to", format.target, "--outdir", output, input,
		},
		Files:   []sandbox.File{{Path: input, Mode: 0o644, Data: data}},
		Collect: []string{output},
	})
	if err != nil {
		return nil, err
	}
	for _, file := range result.Files {
		if path.Ext(file.Path) == "."+format.target {
			return file.Data, nil
		}
	}
	if strings.Contains(string(result.Stdout)+string(result.Stderr), "could not be loaded") {
		return nil, fmt.Errorf("%w, or protected by a password: LibreOffice cannot open it", errDamaged)
	}
	return nil, LibreOffice.failure(result)
}
