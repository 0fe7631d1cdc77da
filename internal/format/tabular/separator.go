package tabular

import (
	"io"
	"slices"
	"strings"
)

// separators are tried in order. The comma comes late because it may be a decimal mark, and
// the space because labels hold it.
const separators = "\t;|, "

// findSeparator returns the separator of a file, and whether its first line declares it.
func findSeparator(file io.Reader) (separator rune, declared bool, err error) {
	start, err := io.ReadAll(io.LimitReader(newTextReader(file), sampleBytes))
	if err != nil {
		return 0, false, err
	}
	text := string(start)
	first, _, _ := strings.Cut(text, "\n")
	if named, ok := strings.CutPrefix(strings.ToLower(strings.Trim(first, `" `)), "sep="); ok && named != "" {
		return []rune(named)[0], true, nil
	}
	var divided [len(separators)]int
	for i, separator := range separators {
		if strings.ContainsRune(text, separator) {
			divided[i] = dividedRows(text, separator)
		}
	}
	for i, separator := range separators {
		if 2*divided[i] > slices.Max(divided[:]) {
			return separator, false, nil
		}
	}
	return ',', false, nil
}

// dividedRows counts the rows that a separator cuts into cells of which one is a value.
// It returns 0 unless most rows of values are so.
func dividedRows(text string, separator rune) int {
	rows, _ := firstRows(splitRows(strings.NewReader(text), separator)) // what precedes a fault is evidence enough
	var divided, undivided int
	for _, row := range rows {
		switch {
		case !slices.ContainsFunc(row.cells, isValue):
		case len(row.cells) == 1 || separator == ' ' && isDate(strings.Join(row.cells, " ")):
			undivided++
		default:
			divided++
		}
	}
	if divided <= undivided {
		return 0
	}
	return divided
}
