package tensorfile

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Table says how a text table is written. A field that is empty is left to the file. TableOptions describes each.
type Table struct{ Header, Decimal, Delimiter, Blank string }

// TableOption is one field of a Table, which a flag and a member of a saved feed are named after.
type TableOption struct {
	Name, Help string
	// Values are all that it takes, except that a delimiter may be another character too.
	Values []string
	In     func(*Table) *string
}

// The options of a table.
var (
	HeaderOption = &TableOption{"header", "whether a table's first row of numbers is its header",
		[]string{"yes", "no"}, func(t *Table) *string { return &t.Header }}
	DecimalOption = &TableOption{"decimal", "a table's decimal mark",
		[]string{"point", "comma"}, func(t *Table) *string { return &t.Decimal }}
	DelimiterOption = &TableOption{"delimiter", "the character between a table's cells, or tab or space",
		[]string{",", ";", "tab", "space", "|"}, func(t *Table) *string { return &t.Delimiter }}
	BlankOption = &TableOption{"blank", "whether a table's empty rows are skipped or are missing values",
		[]string{"skip", "nan"}, func(t *Table) *string { return &t.Blank }}

	TableOptions = []*TableOption{HeaderOption, DecimalOption, DelimiterOption, BlankOption}
)

// Validate reports a value that its option does not take.
func (t Table) Validate() error {
	for _, option := range TableOptions {
		switch value := *option.In(&t); {
		case value == "" || slices.Contains(option.Values, value):
		case option != DelimiterOption:
			return fmt.Errorf("%s must be %s, not %q", option.Name, strings.Join(option.Values, " or "), value)
		case t.delimiter() == 0:
			return fmt.Errorf("delimiter must be tab, space, or one character that is no part of a number, not %q", value)
		}
	}
	return nil
}

// delimiter gives 0 if there is none that can be used.
func (t Table) delimiter() rune {
	switch c, size := utf8.DecodeRuneInString(t.Delimiter); {
	case t.Delimiter == "tab" || t.Delimiter == `\t`:
		return '\t'
	case t.Delimiter == "space":
		return blanks
	case size == len(t.Delimiter) && c != utf8.RuneError && !unicode.In(c, unicode.Letter, unicode.Digit) &&
		!strings.ContainsRune("\"\r\n.+-", c):
		return c
	}
	return 0
}

// mark gives 0 if there is none.
func (t Table) mark() byte { return map[string]byte{"point": '.', "comma": ','}[t.Decimal] }
