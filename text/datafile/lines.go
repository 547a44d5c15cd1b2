package datafile

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

func (r *Reader) lineParser(o Options) func() (Record, error) {
	return func() (Record, error) {
		line, err := r.nextLine()
		if o.LabelsOnly {
			return Record{Line: r.line, Label: strings.TrimPrefix(line, fastTextPrefix)}, err
		}
		return Record{Line: r.line, Text: line}, err
	}
}

const fastTextPrefix = "__label__"

func (r *Reader) parseFastText() (Record, error) {
	line, err := r.nextFilledLine()
	record := Record{Line: r.line, Text: line}
	labelled, ok := strings.CutPrefix(strings.TrimSpace(line), fastTextPrefix)
	if !ok {
		return record, err
	}
	end := strings.IndexFunc(labelled+" ", unicode.IsSpace)
	record.Label, record.Text = labelled[:end], strings.TrimSpace(labelled[end:])
	if strings.HasPrefix(record.Text, fastTextPrefix) {
		return record, errors.New("this message has several labels; keep one")
	}
	return record, nil
}

func (r *Reader) jsonParser(o Options) func() (Record, error) {
	return func() (Record, error) {
		line, err := r.nextFilledLine()
		record := Record{Line: r.line, Fields: []string{line}}
		if err != nil {
			return record, err
		}
		if !isText(line) { // the decoder would paper over it
			return record, errNotText
		}
		var object map[string]json.RawMessage
		if err := json.Unmarshal([]byte(line), &object); err != nil {
			return record, fmt.Errorf("each line must be one JSON object (%w)", err)
		}
		keys := slices.Sorted(maps.Keys(object))
		value := func(names []string) (_ string, found bool) {
			i := findName(keys, names)
			if i < 0 {
				return "", false
			}
			var s string
			if json.Unmarshal(object[keys[i]], &s) != nil {
				s = string(object[keys[i]]) // a number or a Boolean
			}
			return s, true
		}
		record.Label, _ = value(o.labelNames())
		record.ID, _ = value(idNames)
		var found bool
		if record.Text, found = value(o.textNames()); !found && !o.LabelsOnly {
			return record, fmt.Errorf("no text among the keys %q; name its key with --text-column", keys)
		}
		return record, nil
	}
}
