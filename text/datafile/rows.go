package datafile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
)

// splitAll splits the lines that are not blank.
func (t *table) splitAll(lines []string) (rows [][]string) {
	for _, line := range lines {
		if !isBlank(line) {
			rows = append(rows, t.split(line))
		}
	}
	return rows
}

func (t *table) split(line string) []string {
	if t.separator != '\t' {
		return splitCSV(line, t.separator)
	}
	most := -1
	if t.textTakesRest {
		line, most = trimEmptyColumns(line, t.text), t.text+1
	}
	fields := strings.SplitN(line, "\t", most)
	for i, field := range fields {
		fields[i] = unquote(field)
	}
	return fields
}

// trimEmptyColumns drops the tabs that a spreadsheet leaves after the last column.
func trimEmptyColumns(line string, last int) string {
	if trimmed := strings.TrimRight(line, "\t"); len(trimmed) < len(line) && strings.Count(trimmed, "\t") >= last {
		return trimmed
	}
	return line
}

func splitCSV(line string, separator rune) []string {
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma, reader.LazyQuotes = separator, true
	fields, _ := reader.Read() // a lenient reader fails only on an empty line
	return fields
}

// unquote undoes a spreadsheet's quoting, and leaves any other quotes alone.
func unquote(field string) string {
	if len(field) < 2 || field[0] != '"' || field[len(field)-1] != '"' {
		return field
	}
	inner := field[1 : len(field)-1]
	if strings.Contains(strings.ReplaceAll(inner, `""`, ""), `"`) {
		return field
	}
	return strings.ReplaceAll(inner, `""`, `"`)
}

func (r *Reader) csvRows(t *table) func() ([]string, int, error) {
	limited := &io.LimitedReader{R: r.buffer}
	reader, above := csv.NewReader(limited), r.line
	reader.Comma, reader.FieldsPerRecord = t.separator, -1
	return func() ([]string, int, error) {
		limited.N = MaxLine
		fields, err := reader.Read()
		if fault, ok := errors.AsType[*csv.ParseError](err); ok && limited.N == 0 {
			return nil, above + fault.StartLine, errTooLong
		} else if ok {
			return nil, above + fault.StartLine, fmt.Errorf(`%w; in CSV, a text with quotes is itself quoted, and its own are doubled`, fault.Err)
		} else if err != nil {
			return nil, 0, readFailure(err)
		}
		line, _ := reader.FieldPos(0)
		if limited.N == 0 {
			return nil, above + line, errTooLong
		}
		return fields, above + line, nil
	}
}

// tabRows does not use a CSV reader, which would merge rows: tweets are full of
// unbalanced quotes. A quoted field goes on over a line's end only if the next
// line cannot be a row.
func (r *Reader) tabRows(t *table) func() ([]string, int, error) {
	return func() ([]string, int, error) {
		row, err := r.nextLine()
		first, last := r.line, row[strings.LastIndexByte(row, '\t')+1:]
		if err == nil && strings.HasPrefix(last, `"`) && strings.Count(last, `"`)%2 == 1 && !r.mayWait() {
			row, err = r.finishQuoted(row)
		}
		return t.split(row), first, err
	}
}

func (r *Reader) finishQuoted(row string) (string, error) {
	var more strings.Builder
	for {
		line, err := r.nextLine()
		if err != nil && !errors.Is(err, io.EOF) {
			return "", err
		}
		inQuotes, _, tabbed := strings.Cut(line, "\t")
		closes := strings.Count(inQuotes, `"`)%2 == 1 && strings.HasSuffix(inQuotes, `"`)
		if closes {
			return row + more.String() + "\n" + line, nil
		}
		if tabbed || err != nil {
			if !isBlank(more.String()) {
				return "", errors.New("a quote opens here and never closes, and the next line is not a row; mend one of them")
			}
			r.putBack(line)
			return row, nil
		}
		if more.WriteString("\n" + line); more.Len() > MaxLine {
			return "", errTooLong
		}
	}
}
