package userkernel

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
)

// decode reads the JSON of the file at path. Its errors name the line, and speak of JSON rather than of Go.
func (k *Kernel) decode(path string, data []byte) error {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	at := func(offset int64, message string) error {
		return fmt.Errorf("%s:%d: %s", path, 1+bytes.Count(data[:max(offset, 0)], []byte("\n")), message)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(k)
	if err == nil && decoder.More() {
		return at(decoder.InputOffset(), "there is more after the description; give each kernel a file of its own")
	} else if err == nil {
		return nil
	}
	const notJSON = "this is not a kernel's description in JSON: "
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return at(syntax.Offset-1, notJSON+syntax.Error())
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return at(wrong.Offset, fmt.Sprintf("%q takes %s, and has the %s", wrong.Field, wording(wrong.Type), wrong.Value))
	} else if ok {
		return at(wrong.Offset, notJSON+"it must be one object")
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return at(int64(len(bytes.TrimRight(data, "\r\n"))), notJSON+"it ends too early")
	}
	// The remaining errors have no offset, but quote the name or the value.
	message := strings.TrimPrefix(err.Error(), "json: ")
	quoted := strings.Trim(strings.ReplaceAll(message[max(strings.Index(message, `"`), 0):], `\"`, `"`), `"`)
	quoted, _, _ = strings.Cut(quoted, `"`)
	if strings.HasPrefix(message, "invalid number") {
		message = fmt.Sprintf(`"value" takes a number, and has the string %q`, quoted)
	}
	return at(int64(bytes.Index(data, []byte(`"`+quoted+`"`))), message)
}

func wording(t reflect.Type) string {
	if t == reflect.TypeFor[json.Number]() {
		return "a number"
	}
	return map[reflect.Kind]string{
		reflect.Uint64: "whole numbers in plain digits", reflect.String: "a string", reflect.Bool: "true or false",
		reflect.Slice: "a list in [ ]", reflect.Struct: "objects in { }",
	}[t.Kind()]
}
