package datafile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A table is the layout of a file of rows. A column is -1 if there is none.
type table struct {
	separator       rune
	text, label, id int
	width           int  // of the header, if there is one
	textTakesRest   bool // tabs in the text are not separators
}

var csvSeparators = []rune{',', ';', '|'}

// mostTitleLines is how far down a header may be.
const mostTitleLines = 10

func (r *Reader) detectTable(sample []string, o Options) error {
	t := &table{text: -1, label: -1, id: -1}
	separators := csvSeparators
	if r.format == TSV {
		separators = []rune{'\t'}
	}
	headerLine := t.findHeader(sample, separators, o)
	rows := t.splitAll(sample[max(headerLine, 0):])
	switch {
	case headerLine >= 0:
		r.header, t.width = rows[0], len(rows[0])
		t.text, t.label, t.id = findName(r.header, o.textNames()), findName(r.header, o.labelNames()), findName(r.header, idNames)
	case r.format == TSV || o.LabelsOnly && !isSentiment140(rows[0]):
		t.guessColumns(rows, o)
	case isSentiment140(rows[0]):
		t.text, t.label, t.id, t.width = 5, 0, 1, 6
		r.renames["0"], r.renames["2"], r.renames["4"] = "negative", "neutral", "positive"
	default:
		t.width = len(rows[0])
	}
	if err := errors.Join(t.choose(&t.text, o.TextColumn, r.header, rows[0]), t.choose(&t.label, o.LabelColumn, r.header, rows[0])); err != nil {
		return err
	}
	if t.text < 0 && !o.LabelsOnly {
		return fmt.Errorf("cannot tell which column has the text in %.60q; give its name or number with --text-column", rows[0])
	}
	for range headerLine + 1 {
		if _, err := r.nextLine(); err != nil {
			return err
		}
	}
	nextRow := r.tabRows(t)
	if r.format == CSV {
		nextRow = r.csvRows(t)
	}
	r.parse = func() (Record, error) { return t.record(nextRow) }
	return nil
}

// findHeader also settles the separator. It returns the header's index in the sample, or -1.
func (t *table) findHeader(sample []string, separators []rune, o Options) int {
	for i := range min(len(sample), mostTitleLines) {
		for _, t.separator = range separators {
			if fields := t.split(sample[i]); o.isHeader(fields) && t.standsAsHeader(fields, sample[:i], sample[i+1:]) {
				return i
			}
		}
	}
	first := sample[slices.IndexFunc(sample, func(line string) bool { return !isBlank(line) })]
	t.separator = slices.MaxFunc(separators, func(a, b rune) int { return len(splitCSV(first, a)) - len(splitCSV(first, b)) })
	return -1
}

// standsAsHeader tells a header from a row whose message happens to be "review":
// what is above it is only a title, and its names do not recur below.
func (t *table) standsAsHeader(fields, above, below []string) bool {
	for _, row := range t.splitAll(above) {
		if len(slices.DeleteFunc(row, isBlank)) >= max(len(fields), 2) {
			return false
		}
	}
	for _, row := range t.splitAll(below) {
		for i := range min(len(row), len(fields)) {
			if row[i] == fields[i] && !isBlank(row[i]) && !slices.Equal(row, fields) {
				return false
			}
		}
	}
	return true
}

// guessColumns is for tabs without a header: any ids and a topic, then the label, then the text.
func (t *table) guessColumns(rows [][]string, o Options) {
	spaced := func(column int) (n int) {
		for _, row := range rows {
			if column < len(row) && strings.Contains(strings.TrimSpace(row[column]), " ") {
				n++
			}
		}
		return n
	}
	last := len(slices.MaxFunc(rows, func(a, b []string) int { return filledWidth(a) - filledWidth(b) })) - 1
	for last > 1 && 2*filledIn(rows, last) <= len(rows) {
		last--
	}
	const shortestID = 5
	if first := rows[0][0]; last > 1 && isNumber(first) || len(first) >= shortestID && isNumber(first) {
		t.id = 0
	}
	switch {
	case o.Predictions && isProbability(rows[0], 1): // the output of predict for plain lines
		t.id, t.label = -1, 0
	case o.Predictions && isProbability(rows[0], last): // and for a table
		t.label = last - 1
	case o.LabelsOnly && last == 1 && spaced(0)+spaced(1) == 0:
		t.id, t.label = 0, 1
	case last > 0 && spaced(last) == 0 && 2*spaced(last-1) > len(rows):
		t.text, t.label = last-1, last
	case last == 1 && t.id == 0:
		t.text = 1
	default:
		t.text, t.label, t.textTakesRest = last, last-1, last == 1 && t.separator == '\t'
	}
}

func filledWidth(row []string) int {
	for len(row) > 0 && isBlank(row[len(row)-1]) {
		row = row[:len(row)-1]
	}
	return len(row)
}

func filledIn(rows [][]string, column int) (n int) {
	for _, row := range rows {
		if filledWidth(row) > column {
			n++
		}
	}
	return n
}

func isProbability(row []string, column int) bool {
	return column < len(row) && (strings.HasPrefix(row[column], "0.") || strings.HasPrefix(row[column], "1.")) && isNumber(row[column][2:])
}

// choose applies the user's choice of a column.
func (t *table) choose(column *int, choice string, header, firstRow []string) error {
	if choice == "" {
		return nil
	}
	t.textTakesRest = false
	if *column = findName(header, []string{choice}); *column >= 0 {
		return nil
	}
	if number, err := strconv.Atoi(choice); err == nil && 1 <= number && number <= len(firstRow) {
		*column = number - 1
		return nil
	}
	return fmt.Errorf("there is no column %q in %.60q; give a name from the header or a number from 1", choice, firstRow)
}

func (t *table) record(nextRow func() ([]string, int, error)) (Record, error) {
	fields, line, err := nextRow()
	for err == nil && filledWidth(fields) == 0 {
		fields, line, err = nextRow()
	}
	record := Record{Line: line, Fields: fields}
	switch needed := max(t.text, t.label) + 1; {
	case err != nil:
		return record, err
	case len(fields) < needed:
		return record, fmt.Errorf("expected %d columns, separated by %q, but found %d; "+
			"mend the row, or use --input-format lines if the file is not a table", max(needed, t.width), t.separator, len(fields))
	case t.width > 0 && filledWidth(fields) > t.width:
		return record, fmt.Errorf("expected %d columns but found %d; put quotes round a text that contains %q",
			t.width, filledWidth(fields), t.separator)
	case t.width > 0:
		record.Fields = append(fields, make([]string, max(t.width-len(fields), 0))...)[:t.width]
	}
	cell := func(column int) string {
		if column < 0 || column >= len(fields) {
			return ""
		}
		return fields[column]
	}
	record.Text, record.Label, record.ID = cell(t.text), cell(t.label), strings.TrimSpace(cell(t.id))
	return record, nil
}
