package tensorfile

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gradwire/gradwire/tensor"
)

const sample = "f64[2,3] [1.5 2 3 4 5 6]"

// An empty note means that there must be none.
var tables = []struct{ name, text, want, note string }{
	{"commas", "1.5,2,3\n4,5,6", sample, ""},
	{"padded", " 1.5 , 2,\t3 \r\n\r\n4, 5, 6\r\n\x1a", sample, ""},
	{"tabs", "1.5\t2\t3\n4\t5\t6\n", sample, ""},
	{"aligned", "  1.5   2 3\n  4\t5   6  \n", sample, ""},
	{"quoted", "\"1.5\",\"2\",\"3\"\n\"4\",\"5\",\"6\"\n", sample, ""},
	{"decimal commas", "1,5;2;3\n4;5;6,0\n", sample, ""},
	{"decimal commas and tabs", "1,5\t2\t3\n4\t5\t6\n", sample, ""},
	{"decimal commas and spaces", "1,5 2,0 3,0\n4,0 5,0 6,0\n", sample, ""},
	{"decimal commas in quotes", "\"1,5\",2,3\n4,5,6\n", sample, ""},
	{"empty margins", ",,,,\n,1.5,2,3,\n,4,5,6,\n,,,,\n", sample, ""},
	{"sep line", "sep=;\n1,5\n2\n", "f64[2,1] [1.5 2]", ""},
	{"UTF-16", "\xff\xfe1\x00\t\x002\x00\r\x00\n\x00", "i64[1,2] [1 2]", ""},
	{"spellings", "+1.5e0,−2,3.\n.5,1D1,６\n", "f64[2,3] [1.5 -2 3 0.5 10 6]", ""},
	{"non-finite", "NaN,NA,#N/A\ninf,-Infinity,-nan\n", "f64[2,3] [NaN NaN NaN +Inf -Inf NaN]", ""},
	{"big integers", "9007199254740993 -9223372036854775808", "i64[1,2] [9007199254740993 -9223372036854775808]", ""},
	{"bools", "TRUE,False\nfalse,true\n", "bool[2,2] [true false false true]", ""},
	{"one number", "7", "i64[1,1] [7]", ""},

	{"header", "a,b,c\n1.5,2,3\n4,5,6\n", sample, "header on line 1"},
	{"header of value words", "true,predicted\n1,2\n", "i64[1,2] [1 2]", "header on line 1"},
	{"wrapped header", "\"a\n(mm)\",\"b, c\",d\n1.5,2,3\n4,5,6\n", sample, "header on line 1"},
	{"Windows-1252 header", "H\xf6he;b;c\n1,5;2;3\n4;5;6\n", sample, "header on line 1"},
	{"Shift JIS header", "\x97\xf11,\x83\x7c,\x97\xf13\n1.5,2,3\n4,5,6\n", sample, "header on line 1"},
	{"heading wrapped before a percent sign", "\"a\n%\",b,c\n1.5,2,3\n4,5,6\n", sample, "header on line 1"},
	{"inches", "a (\"),b,c\n1.5,2,3\n4,5,6\n", sample, "header on line 1"},
	{"one name over decimal commas", "Wert\n1,5\n2,25\n3\n", "f64[3,1] [1.5 2.25 3]", "header on line 1"},
	{"one name over spaced thousands", "Wert\n1 500\n2 250\n", "i64[2,1] [1500 2250]", "header on line 1"},
	{"two names over whole numbers", "a,b\n1,5\n2,25\n", "i64[2,2] [1 5 2 25]", "header on line 1"},
	{"units", "a;b;c\n;mm;mm\n1,5;2;3\n4;5;6\n", sample, "header on line 1"},
	{"title", "Run 3 of 4\nrate,1000\na,b,c\n1.5,2,3\n4,5,6\n", sample, "title or units on line 1"},
	{"title over spaces", "Run 3 of 4\n1.5 2 3\n4 5 6\n", sample, "line 1"},
	{"comments", "# a\n1.5 2 3 # b\n% c\n4 5 6\n", sample, "(and 2 more"},
	{"footer", "1.5,2,3\n4,5,6\nTotal,7,9\n\nSource: us\n", sample, "footer on line 5"},
	{"pandas", ",a,b,c\n7,1.5,2,3\n3,4,5,6\n", sample, "column 1"},
	{"pandas numbered", ",0,1,2\n0,1.5,2,3\n1,4,5,6\n", sample, "header on line 1"},
	{"pandas series", ",0\n0,1.5\n1,2\n", "f64[2,1] [1.5 2]", "column 1"},
	{"pandas named index", "id,0,1,2\n0,1.5,2,3\n1,4,5,6\n", sample, "column 1"},
	{"pandas saved twice", ",Unnamed: 0,a,b,c\n0,0,1.5,2,3\n1,1,4,5,6\n", sample, "column 2"},
	{"pandas with no index", "0,1,2\n1.5,2.0,3.0\n4.0,5.0,6.0\n", sample, "read as a header"},
	{"pandas printed", "     0    1    2\n0  1.5  2.0  3.0\n1  4.0  5.0  6.0\n", sample, "column 1"},
	{"pandas empty column", "a,b\n1,\n2,\n", "f64[2,2] [1 NaN 2 NaN]", "line 2, column 2 is empty"},
	{"pandas one column", "a\n\"\"\n1.5\n\"\"\n", "f64[3,1] [NaN 1.5 NaN]", "line 2, column 1 is empty"},
	{"R csv", "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,2,3\n\"2\",4,5,6\n", sample, "column 1"},
	{"R table", "\"V1\" \"V2\" \"V3\"\n\"1\" 1.5 2 3\n\"2\" 4 5 6\n", sample, "column 1"},
	{"row names", "day,a,b,c\n05.01.2024,1.5,2,3\n06.01.2024,4,5,6\n", sample, "column 1"},
	{"first column that counts", "x,y\n1,5\n2,6\n", "i64[2,2] [1 5 2 6]", "header"},

	{"counting on", "1,2,3\n4,5,6\n7,8,9\n", "i64[3,3] [1 2 3 4 5 6 7 8 9]", ""},
	{"years as data", "2020,2021,2022\n1999,2001,2000\n", "i64[2,3] [2020 2021 2022 1999 2001 2000]", ""},
	{"three decimals between commas", "1.234,2.500\n", "f64[1,2] [1.234 2.5]", ""},
	{"padded quotes", "\"1.5\" , \"2\" ,3\n4,5,\"6\" \n", sample, ""},
	{"double spacing", "1\n\n2\n\n3\n", "i64[3,1] [1 2 3]", "a gap to skip"},
	{"empty first cell", ",2,3\n4,5,6\n", "f64[2,3] [NaN 2 3 4 5 6]", "line 1, column 1 is empty"},
	{"empty row", "1.5,2,3\n,,\n4,5,6\n", sample, "line 2 is empty"},
	{"thousands", "1.234,5;1 000\n", "f64[1,2] [1234.5 1000]", ""},
	{"thousands settled by another cell", "\"1,234\",0.5\n", "f64[1,2] [1234 0.5]", ""},
	{"rounded", "9007199254740993,0.5\n", "f64[1,2] [9.007199254740992e+15 0.5]", "rounded"},
	{"bools among numbers", "TRUE,2\n", "i64[1,2] [1 2]", "among numbers"},
}

func TestTables(t *testing.T) {
	for _, c := range tables {
		t.Run(c.name, func(t *testing.T) {
			got, notes, err := Read(save(t, "t.csv", c.text), Options{})
			must(t, err)
			if got.String() != c.want {
				t.Errorf("got %v, want %s", got, c.want)
			}
			if all := strings.Join(notes, "\n"); !strings.Contains(all, c.note) || c.note == "" && all != "" {
				t.Errorf("notes %q, want %q", notes, c.note)
			}
		})
	}
}

var faultyTables = []struct{ text, words string }{
	{"1,2,3\n4,5\n", "line 2 has 2 cells, but line 1 has 3"},
	{"1 2\n\n4 5 6\n", "line 3 has 3 cells, but line 1 has 2"},
	{"a,1,2\nb,3,4,5\nc,6,7\n", "line 2 has 4 cells"},
	{"a,1\nb,3,4\nc,6,7\n", "line 2 has 3 cells"},
	{"a,b\n1,\"2\n3,4\n5,6\n", `line 2, "1,\"2\n3,4\n5,6", opens a quote`},
	{"1,2,3\n4,x,6\n", `line 2, column 2: "x"`},
	{"1,2,3\nx,5,6\n", `line 2, column 1: "x"`},
	{"1,2,3\nx,y,z\n", `line 2, column 1: "x"`},
	{"\"a\nb\",c\n1,2\n3,0x10\n", `line 4, column 2: "0x10"`},
	{"a,b,kind\n1,2,setosa\n3,4,virginica\n", `line 2, column 3: "setosa"`},
	{"a\n#DIV/0!\n2\n", "spreadsheet's error"},
	{"a,b\n$1.50,2\n$3,4\n", "currency"},
	{"50%\n2\n", "percent"},
	{"1,5;2.5\n", "decimal mark"},
	{"1e999\n", "too big"},
	{"a,b,c\n", "no row of numbers"},
	{"# nothing\n,,\n", "empty"},
}

func TestFaultyTables(t *testing.T) {
	for _, c := range faultyTables {
		t.Run(c.words, func(t *testing.T) {
			path := save(t, "t.csv", c.text)
			_, _, err := Read(path, Options{})
			wantError(t, err, path, c.words)
		})
	}
}

// Each has the tensor or the error that follows from either answer.
var ambiguousTables = []struct {
	text    string
	option  *TableOption
	answers [2]string
}{
	{"0,1,2\n5,6,7\n", HeaderOption, [2]string{"i64[1,3] [5 6 7]", "i64[2,3] [0 1 2 5 6 7]"}},
	{"0\n1\n1\n", HeaderOption, [2]string{"i64[2,1] [1 1]", "i64[3,1] [0 1 1]"}},
	{"0,1\n0.5,0.25\n", HeaderOption, [2]string{"f64[1,2] [0.5 0.25]", "f64[2,2] [0 1 0.5 0.25]"}},
	{"1,2,3\n5,6,7\n9,1,4\n", HeaderOption, [2]string{"[5 6 7 9 1 4]", "[1 2 3 5 6 7 9 1 4]"}},
	{"2020,2021\n1.5,2.5\n", HeaderOption, [2]string{"[1.5 2.5]", "[2020 2021 1.5 2.5]"}},
	{"2024;2020\n50000;7\n", HeaderOption, [2]string{"[50000 7]", "[2024 2020 50000 7]"}},
	{"2020\n1.5\n", HeaderOption, [2]string{"[1.5]", "[2020 1.5]"}},
	{"Sales by the year\n2020 2021\n1 2\n", HeaderOption, [2]string{"[1 2]", "[2020 2021 1 2]"}},
	{"Sales\n2020,2021,2022\n1,2,3\n", HeaderOption, [2]string{"[1 2 3]", "[2020 2021 2022 1 2 3]"}},
	{"land,2020,2021\nFR,1,2\n", HeaderOption, [2]string{"[1 2]", "[2020 2021 1 2]"}},
	{"400.5,401.5\n0.1,0.2\n0.3,0.4\n", HeaderOption, [2]string{"[0.1 0.2 0.3 0.4]", "[400.5 401.5 0.1"}},
	{"2020,2021,Total\n1,2,3\n", HeaderOption, [2]string{"[1 2 3]", `column 3: "Total" is not a number`}},
	{"1.5x,2,3\n4,5,6\n", HeaderOption, [2]string{"[4 5 6]", `line 1, column 1: "1.5x"`}},
	{"about 1.5\n2\n", HeaderOption, [2]string{"[2]", "line 2 has 1 cell"}},
	{",1,4\n1,5,9\n2,6,5\n", HeaderOption, [2]string{"[5 9 6 5]", "[NaN 1 4 1 5 9 2 6 5]"}},
	{"1.5x\n2\n", HeaderOption, [2]string{"[2]", `line 1, column 1: "1.5x"`}},
	{"1,5\n2,25\n", DelimiterOption, [2]string{"i64[2,2] [1 5 2 25]", "f64[2,1] [1.5 2.25]"}},
	{"1,5\n2\n", DelimiterOption, [2]string{"line 2 has 1 cell", "[1.5 2]"}},
	{"Wert in mm\n1,5\n", DelimiterOption, [2]string{"[1 5]", "[1.5]"}},
	{"Wert, mm\n1,5\n", DelimiterOption, [2]string{"[1 5]", "[1.5]"}},
	{"a;b\n1.234;5\n", DecimalOption, [2]string{"[1.234 5]", "[1234 5]"}},
	{"a;b\n1,234;5\n", DecimalOption, [2]string{"[1234 5]", "[1.234 5]"}},
	{"1.234\t2\n", DecimalOption, [2]string{"[1.234 2]", "[1234 2]"}},
	{"\"1,234\",2\n", DecimalOption, [2]string{"[1234 2]", "[1.234 2]"}},
	{"a\n1.234\n2.500\n", DecimalOption, [2]string{"[1.234 2.5]", "[1234 2500]"}},
	{"1\n\n2\n", BlankOption, [2]string{"[1 2]", "[1 NaN 2]"}},
}

func TestAmbiguousTablesWaitForAnAnswer(t *testing.T) {
	for _, c := range ambiguousTables {
		path := save(t, "t.csv", c.text)
		got, _, err := Read(path, Options{})
		question, asked := errors.AsType[*Question](err)
		if !asked || question.Option != c.option {
			t.Errorf("%q gave %v and %v, and no question on its %s", c.text, got, err, c.option.Name)
			continue
		}
		for i, answer := range question.Answers {
			var options Options
			*c.option.In(&options.Table) = answer.Value
			if got, _, err := Read(path, options); !strings.Contains(fmt.Sprint(got, err), c.answers[i]) {
				t.Errorf("%q as %s gave %v and %v, want %s", c.text, answer.Meaning, got, err, c.answers[i])
			}
		}
	}
}

func TestOptionsHoldWhereNothingIsInDoubt(t *testing.T) {
	for _, c := range []struct {
		text  string
		given Table
		want  string
	}{
		{"7,3,5\n1,2,4\n", Table{Header: "yes"}, "i64[1,3] [1 2 4]"},
		{"a,b,c\n1,2,4\n", Table{Header: "yes"}, "i64[1,3] [1 2 4]"},
		{"0,1,2\n0.5,1.5,2.5\n", Table{Header: "no"}, "f64[2,3] [0 1 2 0.5 1.5 2.5]"},
		{"1,5\n2,25\n", Table{Decimal: "comma"}, "f64[2,1] [1.5 2.25]"},
		{"1,5\n2,25\n", Table{Decimal: "point"}, "i64[2,2] [1 5 2 25]"},
		{"Wert\n1,5\n", Table{Delimiter: ","}, "i64[1,2] [1 5]"},
		{"1:5\n", Table{Delimiter: ":"}, "i64[1,2] [1 5]"},
		{"1.5,2\n,\n3,4\n", Table{Blank: "nan"}, "f64[3,2] [1.5 2 NaN NaN 3 4]"},
		{"1.5;2\n", Table{Decimal: "comma"}, `does not use the table's decimal mark ","`},
		{"1\n", Table{Decimal: ","}, `decimal must be point or comma, not ","`},
		{"1\n", Table{Delimiter: "e"}, "delimiter must be"},
	} {
		if got, _, err := Read(save(t, "t.csv", c.text), Options{Table: c.given}); !strings.Contains(fmt.Sprint(got, err), c.want) {
			t.Errorf("%q with %+v gave %v and %v, want %s", c.text, c.given, got, err, c.want)
		}
	}
}

// However a table is written, the right reading is among those offered, and its shape leads to no other.
func TestATableOfKnownShapeIsNeverMisread(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, columns := rapid.IntRange(1, 4).Draw(t, "rows"), rapid.IntRange(1, 4).Draw(t, "columns")
		numbers := rapid.SampledFrom([]float64{0, 1, 2, 3, -4, 0.5, 1.25, 12.5, 250, 2020})
		want := tensor.Must(tensor.New(rapid.SliceOfN(numbers, rows*columns, rows*columns).Draw(t, "values"), rows, columns))
		style := rapid.SampledFrom([]string{",.", ";.", ";,", "\t.", "\t,", " .", "|."}).Draw(t, "delimiter and mark")
		heading := rapid.SampledFrom([]string{"", "c%d", "%d", "199%d", "\xf6%d"}).Draw(t, "heading")
		var text strings.Builder
		put := func(column int, cell string) {
			text.WriteString(cell + map[bool]string{false: style[:1], true: "\r\n"}[column == columns-1])
		}
		for column := 0; column < columns && heading != ""; column++ {
			put(column, fmt.Sprintf(heading, column))
		}
		for i, x := range tensor.Data[float64](want) {
			put(i%columns, strings.Replace(fmt.Sprint(x), ".", style[1:], 1))
		}
		if heading == "199%d" && strings.Contains(text.String(), "2020") {
			return // years above years are data
		}
		read := decodeEveryWay([]byte(text.String()), "t.csv", Options{}, nil).Narrow(want.Shape().Equal).Result()
		if _, asked := errors.AsType[*Question](read.Err); !asked &&
			(read.Err != nil || !same(tensor.Must(read.Tensor.Convert(tensor.Float64)), want)) {
			t.Fatalf("%q gave %v and %v", text.String(), read.Tensor, read.Err)
		}
	})
}
