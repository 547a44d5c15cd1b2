package cli

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/text/datafile"
)

// A layout is how predict writes its records.
type layout struct {
	format string
	input  datafile.Format
	header []string // the input's
	labels []string
	top    int // how many labels a record lists
}

func (l *layout) isTabular() bool { return l.format == "tsv" || l.format == "csv" }

func (l *layout) keepsColumns() bool { return l.input == datafile.TSV || l.input == datafile.CSV }

func (l *layout) appendHeader(out []byte) []byte {
	switch {
	case l.isTabular() && l.header != nil:
		return l.appendRow(out, slices.Concat(l.header, l.resultHeader())...)
	case l.format == "csv" && !l.keepsColumns():
		return l.appendRow(out, append(l.resultHeader(), "text")...)
	}
	return out
}

func (l *layout) resultHeader() []string {
	header := []string{"prediction", "probability"}
	for rank := 2; rank <= l.top; rank++ {
		header = append(header, fmt.Sprint("prediction_", rank), fmt.Sprint("probability_", rank))
	}
	return header
}

// likeliest returns the places of the top labels, in order.
func (l *layout) likeliest(p valence.Prediction) []int {
	top := make([]int, 0, l.top+1)
	for i, probability := range p.Probabilities {
		rank := len(top)
		for rank > 0 && probability > p.Probabilities[top[rank-1]] {
			rank--
		}
		top = slices.Insert(top, rank, i)[:min(len(top)+1, l.top)]
	}
	return top
}

func (l *layout) appendResults(cells []string, p valence.Prediction) []string {
	for _, i := range l.likeliest(p) {
		cells = append(cells, l.labels[i], strconv.FormatFloat(float64(p.Probabilities[i]), 'f', 4, 32))
	}
	return cells
}

func (l *layout) appendRecord(out []byte, record datafile.Record, number int, p valence.Prediction) []byte {
	switch {
	case l.format == "jsonl":
		return l.appendJSON(out, record, p)
	case l.format == "semeval":
		return l.appendRow(out, cmp.Or(record.ID, strconv.Itoa(number)), p.Label)
	case l.keepsColumns():
		return l.appendRow(out, l.appendResults(record.Fields, p)...)
	}
	return l.appendRow(out, append(l.appendResults(make([]string, 0, 3), p), record.Text)...)
}

var onOneLine = strings.NewReplacer("\t", " ", "\r\n", " ", "\n", " ", "\r", " ")

func (l *layout) appendRow(out []byte, cells ...string) []byte {
	if l.format == "csv" {
		return appendCSV(out, cells)
	}
	for i, cell := range cells {
		if i > 0 {
			out = append(out, '\t')
		}
		out = append(out, onOneLine.Replace(cell)...)
	}
	return append(out, '\n')
}

// appendCSV puts an apostrophe before a text that a spreadsheet would run as a formula.
func appendCSV(out []byte, cells []string) []byte {
	safe := slices.Clone(cells)
	for i, cell := range safe {
		if start := strings.TrimLeft(cell, " \t\r\n"); start != "" && strings.ContainsRune("=+-@", rune(start[0])) {
			if _, err := strconv.ParseFloat(start, 64); err != nil {
				safe[i] = "'" + cell
			}
		}
	}
	buffer := bytes.NewBuffer(out)
	_ = csv.NewWriter(buffer).WriteAll([][]string{safe}) // writing to memory cannot fail
	return buffer.Bytes()
}

func (l *layout) appendJSON(out []byte, record datafile.Record, p valence.Prediction) []byte {
	line := struct {
		Label         string             `json:"label"`
		Top           []string           `json:"top,omitempty"`
		Probabilities map[string]float32 `json:"probabilities"`
		Text          string             `json:"text"`
		Input         any                `json:"input,omitempty"`
	}{Label: p.Label, Probabilities: map[string]float32{}, Text: record.Text}
	if l.top > 1 {
		for _, i := range l.likeliest(p) {
			line.Top, line.Probabilities[l.labels[i]] = append(line.Top, l.labels[i]), p.Probabilities[i]
		}
	} else {
		for i, label := range l.labels {
			line.Probabilities[label] = p.Probabilities[i]
		}
	}
	switch {
	case l.input == datafile.JSONL:
		line.Input = json.RawMessage(record.Fields[0])
	case l.keepsColumns():
		line.Input = l.columns(record.Fields)
	}
	return appendJSONLine(out, line)
}

func appendJSONLine(out []byte, value any) []byte {
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // our numbers are finite, and any raw JSON has been parsed
	return buffer.Bytes()
}

// columns is an object if the header names each column apart, and otherwise an array.
func (l *layout) columns(fields []string) any {
	named := map[string]string{}
	for i, name := range l.header {
		named[name] = fields[i]
	}
	if len(named) < len(fields) {
		return fields
	}
	return named
}
