package imap

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/filenames"
	"github.com/werk/werk/internal/inmail"
)

// read gives a mail as a trigger would. The mail and its attachments become files of the thread.
func (t *mailTool) read(ctx context.Context, call *werk.Call) (werk.Result, error) {
	c, args, err := t.begin(ctx, call, readOnly)
	if err != nil {
		return werk.Result{}, err
	}
	defer c.close()
	found, err := c.find(ctx, call, args)
	if err != nil {
		return werk.Result{}, err
	}
	if len(found.Raw()) > MaxMailBytes {
		return werk.Result{}, errTooLarge
	}
	mail, err := inmail.Parse(found.Raw())
	if err != nil {
		return werk.Result{}, err
	}
	mail.Input.Verified = t.account.verifier.Verified(ctx, found.Header)

	// The newest file of a name keeps it. So each mail's files get names that no other has,
	// also when several are read side by side, and no attachment stands in for an earlier file.
	prefix := "mail-" + mail.Key[:8]
	files := []inmail.File{{Name: prefix + ".eml", MediaType: "message/rfc822", Data: found.Raw()}}
	for i, file := range mail.Files {
		file.Name = filenames.Clean(prefix + "-" + file.Name)
		mail.Input.Files[i] = file.Name
		files = append(files, file)
	}
	var result werk.Result
	result.Files, err = saveOnce(ctx, call, files)
	if err != nil {
		return werk.Result{}, err
	}
	result.Value, err = json.Marshal(mail.Input)
	return result, err
}

// saveOnce stores the files that the thread does not have from an earlier reading of the same mail.
func saveOnce(ctx context.Context, call *werk.Call, files []inmail.File) (saved []werk.File, err error) {
	known := map[string]werk.File{}
	for _, file := range call.Files() {
		known[file.Name] = file
	}
	for _, file := range files {
		stored, isKnown := known[file.Name]
		if isKnown {
			data, err := call.ReadFile(ctx, stored.ID)
			isKnown = err == nil && string(data) == string(file.Data)
		}
		if !isKnown {
			stored, err = call.SaveFile(ctx, file.Name, file.MediaType, file.Data)
			if err != nil {
				return nil, fmt.Errorf("%s cannot be stored: %w", file.Name, err)
			}
		}
		saved = append(saved, stored)
	}
	return saved, nil
}
