package datafile

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// The usual names of columns and of JSON keys, best first.
var (
	textNames = []string{
		"text", "tweet", "full_text", "tweet_text", "sentimenttext", "message", "review", "sentence", "comment", "content", "body",
	}
	labelNames      = []string{"label", "sentiment", "polarity", "class", "target", "category", "airline_sentiment"}
	predictionNames = append([]string{"prediction", "predicted"}, labelNames...)
	idNames         = []string{"id", "tweet_id", "id_str"}
)

func (o Options) textNames() []string { return namesFor(o.TextColumn, textNames) }

func (o Options) labelNames() []string {
	if o.Predictions {
		return namesFor(o.LabelColumn, predictionNames)
	}
	return namesFor(o.LabelColumn, labelNames)
}

func namesFor(column string, usual []string) []string {
	if column == "" || isNumber(column) {
		return usual
	}
	return []string{column}
}

// findName returns the index of the first of names that is among fields, or -1.
func findName(fields, names []string) int {
	for _, name := range names {
		if i := slices.IndexFunc(fields, func(f string) bool { return strings.EqualFold(strings.TrimSpace(f), name) }); i >= 0 {
			return i
		}
	}
	return -1
}

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// detect chooses the parser.
func (r *Reader) detect(o Options) error {
	sample, err := r.sample()
	if err != nil {
		return err
	}
	filled := slices.DeleteFunc(slices.Clone(sample), isBlank)
	if r.format = o.Format; r.format == Auto {
		r.format = guessFormat(r.extension, filled, o)
	}
	switch r.format {
	case Lines:
		r.parse, r.splitsLong = r.lineParser(o), o.SplitLong
	case FastText:
		r.parse = r.parseFastText
	case JSONL:
		r.parse = r.jsonParser(o)
	case TSV, CSV:
		if len(filled) > 0 {
			return r.detectTable(sample, o)
		}
		r.parse = r.parseFastText // which finds only blank lines
	default:
		return fmt.Errorf("unknown format %q; use lines, tsv, csv, jsonl or fasttext", r.format)
	}
	return nil
}

func guessFormat(extension string, lines []string, o Options) Format {
	if len(lines) == 0 {
		return Lines
	}
	tabbed := 0
	for _, line := range lines {
		if strings.Contains(strings.TrimSpace(line), "\t") {
			tabbed++
		}
	}
	first := strings.TrimSpace(lines[0])
	switch {
	case extension == ".jsonl" || extension == ".ndjson" || extension == ".json",
		strings.HasPrefix(first, `{"`) && json.Valid([]byte(first)):
		return JSONL
	case strings.HasPrefix(first, fastTextPrefix):
		return FastText
	case 2*tabbed > len(lines), extension == ".tsv" && tabbed > 0:
		return TSV
	case extension == ".csv", o.TextColumn != "", isSentiment140(splitCSV(first, ',')):
		return CSV
	}
	// Without a name to go by, only a header that is nothing but names shows a table.
	for _, separator := range csvSeparators {
		fields := splitCSV(first, separator)
		spaced := slices.ContainsFunc(fields, func(field string) bool { return strings.Contains(field, " ") })
		if len(fields) > 1 && !spaced && o.isHeader(fields) {
			return CSV
		}
	}
	return Lines
}

func (o Options) isHeader(fields []string) bool {
	return findName(fields, o.textNames()) >= 0 || (o.LabelsOnly || o.LabelColumn != "") && findName(fields, o.labelNames()) >= 0
}

// isSentiment140 knows the columns polarity, id, date, query, user and text.
func isSentiment140(fields []string) bool {
	return len(fields) == 6 && slices.Contains([]string{"0", "2", "4"}, fields[0]) && isNumber(fields[1]) &&
		strings.Count(fields[2], ":") == 2
}
