package backup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
)

const saveItAgain = "save it with terraform output -raw backup"

// Decode reads a whole backup, or nothing.
func Decode(text string) (Document, error) {
	text = strings.TrimPrefix(text, "\ufeff")
	var heading struct {
		Marker string `json:"backup"`
		Format int    `json:"format"`
	}
	err := json.Unmarshal([]byte(text), &heading)
	switch {
	case heading.Marker != marker:
		return Document{}, whyNoBackup(text, err)
	case err != nil:
		return Document{}, damaged(err)
	case heading.Format > format:
		return Document{}, fmt.Errorf("the backup has format %d, and this release reads up to %d: upgrade the provider", heading.Format, format)
	case heading.Format < 1:
		return Document{}, errors.New("the backup is damaged: it lacks its format")
	case heading.Format == 1:
		return decodeFormat1(text)
	}
	return decodeFormat2(text)
}

func decodeFormat2(text string) (d Document, err error) {
	if err := decodeStrictly(text, &d); err != nil {
		return Document{}, err
	}
	if err := d.check(); err != nil {
		return Document{}, err
	}
	checksum, err := d.checksum()
	if err != nil {
		return Document{}, err
	}
	if d.Checksum != "" && d.Checksum != checksum {
		return Document{}, errors.New(`the backup does not match its checksum, so it has been changed since it was saved, and could drop records. ` +
			`Use another copy. If you meant the change, delete the "checksum" field`)
	}
	d.identity, err = json.Marshal(checksum)
	return d, err
}

// decodeStrictly refuses a field that it does not know, which could be a known one with a letter changed.
func decodeStrictly[T any](text string, document *T) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(document); err != nil {
		return damaged(err)
	}
	return nil
}

func damaged(err error) error {
	if wrong, isType := errors.AsType[*json.UnmarshalTypeError](err); isType {
		return fmt.Errorf("the backup is damaged near byte %d: %q must be %s, and is a JSON %s", wrong.Offset, lastPart(wrong.Field), describeType(wrong.Type), wrong.Value)
	}
	return fmt.Errorf("the backup is damaged: %s", strings.TrimPrefix(err.Error(), "json: "))
}

func lastPart(field string) string { return field[strings.LastIndex(field, ".")+1:] }

func describeType(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.String, t == reflect.TypeOf(Partition{}.Unfinished):
		return "a string"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Slice:
		return "a list"
	case t.Kind() == reflect.Map, t.Kind() == reflect.Struct:
		return "an object"
	}
	return "a whole number"
}

// whyNoBackup takes the error, if any, of reading a text that turned out to lack the marker.
func whyNoBackup(text string, err error) error {
	trimmed := strings.TrimSpace(text)
	syntax, isNotJSON := errors.AsType[*json.SyntaxError](err)
	firstValue := json.NewDecoder(strings.NewReader(text)).Decode(&json.RawMessage{})
	hasTextAround := !strings.HasPrefix(trimmed, "{") || isNotJSON && firstValue == nil
	hasBackupWithin := strings.Contains(text, `"`+marker+`"`)
	switch {
	case trimmed == "":
		return errors.New("the backup is empty, as a command that failed leaves it: use an earlier copy")
	case errors.Is(firstValue, io.ErrUnexpectedEOF):
		return fmt.Errorf("the backup is cut short, after %d bytes: use a whole copy", len(text))
	case strings.HasPrefix(trimmed, "<<"), strings.HasPrefix(trimmed, "backup = "), strings.Contains(text, `\"`+marker+`\"`):
		return errors.New("the backup was saved without -raw, so Terraform has put quotes or other text around it: " + saveItAgain)
	case hasBackupWithin && hasTextAround:
		return errors.New("the file has other text around the backup, as a CI wrapper of terraform adds: delete the text before its first { and after its last }. " +
			"With hashicorp/setup-terraform, set terraform_wrapper: false")
	case isNotJSON && hasBackupWithin:
		return fmt.Errorf("the backup is damaged at byte %d: %w", syntax.Offset, syntax)
	case isNotJSON:
		return errors.New("this is not JSON, and so no backup: use the backup attribute of share_group_offsets, and not csv, and " + saveItAgain)
	}
	return errors.New("this is not a backup of share_group_offsets: " + saveItAgain)
}
