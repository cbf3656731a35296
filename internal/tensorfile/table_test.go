package tensorfile

import (
	"strings"
	"testing"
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
	{"Windows-1252 header", "H\xf6he;b;c\n1,5;2;3\n4;5;6\n", sample, "Höhe"},
	{"units", "a;b;c\n;mm;mm\n1,5;2;3\n4;5;6\n", sample, "header on line 1"},
	{"title", "Run 3 of 4\nrate,1000\na,b,c\n1.5,2,3\n4,5,6\n", sample, "title on line 1"},
	{"title over spaces", "Run 3 of 4\n1.5 2 3\n4 5 6\n", sample, "line 1"},
	{"comments", "# a\n1.5 2 3 # b\n% c\n4 5 6\n", sample, "(and 2 more"},
	{"footer", "1.5,2,3\n4,5,6\nTotal,7,9\n\nSource: us\n", sample, "footer on line 5"},
	{"pandas", ",a,b,c\n7,1.5,2,3\n3,4,5,6\n", sample, "column 1"},
	{"pandas numbered", ",0,1,2\n0,1.5,2,3\n1,4,5,6\n", sample, "header on line 1"},
	{"pandas series", ",0\n0,1.5\n1,2\n", "f64[2,1] [1.5 2]", "column 1"},
	{"pandas named index", "id,0,1,2\n0,1.5,2,3\n1,4,5,6\n", sample, "column 1"},
	{"pandas saved twice", ",Unnamed: 0,a,b,c\n0,0,1.5,2,3\n1,1,4,5,6\n", sample, "column 2"},
	{"pandas with no index", "0,1,2\n1.5,2.0,3.0\n4.0,5.0,6.0\n", sample, "column numbers"},
	{"pandas printed", "     0    1    2\n0  1.5  2.0  3.0\n1  4.0  5.0  6.0\n", sample, "column 1"},
	{"pandas empty column", "a,b\n1,\n2,\n", "f64[2,2] [1 NaN 2 NaN]", "line 2, column 2 is empty"},
	{"pandas one column", "a\n\"\"\n1.5\n\"\"\n", "f64[3,1] [NaN 1.5 NaN]", "line 2, column 1 is empty"},
	{"R csv", "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,2,3\n\"2\",4,5,6\n", sample, "column 1"},
	{"R table", "\"V1\" \"V2\" \"V3\"\n\"1\" 1.5 2 3\n\"2\" 4 5 6\n", sample, "column 1"},
	{"row names", "day,a,b,c\n05.01.2024,1.5,2,3\n06.01.2024,4,5,6\n", sample, "column 1"},
	{"first column that counts", "x,y\n1,5\n2,6\n", "i64[2,2] [1 5 2 6]", "header"},

	{"numbered row", "0,1,2\n3,4,5\n", "i64[2,3] [0 1 2 3 4 5]", "read as data"},
	{"two columns or decimals", "1,5\n2,25\n", "i64[2,2] [1 5 2 25]", "sep=;"},
	{"empty first cell", ",2,3\n4,5,6\n", "f64[2,3] [NaN 2 3 4 5 6]", "line 1, column 1 is empty"},
	{"empty row", "1.5,2,3\n,,\n4,5,6\n", sample, "skipped line 2"},
	{"gap in one column", "1\n\n2\n", "i64[2,1] [1 2]", "line 2 gives no row"},
	{"thousands", "1.234,5;1 000\n", "f64[1,2] [1234.5 1000]", "thousands"},
	{"thousands settled by another cell", "\"1,234\",0.5\n", "f64[1,2] [1234 0.5]", "thousands"},
	{"three decimals", "1,234;2\n", "f64[1,2] [1.234 2]", "if it means 1234"},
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
	{"1,5\n2\n", "sep=;"},
	{"1,2,3\n4,x,6\n", `line 2, column 2: "x"`},
	{"1,2,3\nx,5,6\n", `line 2, column 1: "x"`},
	{"1,2,3\nx,y,z\n", `line 2, column 1: "x"`},
	{"1.5x,2,3\n4,5,6\n", `line 1, column 1: "1.5x"`},
	{"\"a\nb\",c\n1,2\n3,0x10\n", `line 4, column 2: "0x10"`},
	{"a,b,kind\n1,2,setosa\n3,4,virginica\n", `line 2, column 3: "setosa"`},
	{"a\n#DIV/0!\n2\n", "spreadsheet's error"},
	{"a,b\n$1.50,2\n$3,4\n", "currency"},
	{"50%\n2\n", "percent"},
	{"1,5;2.5\n", "decimal mark"},
	{"1,234\t2\n", `"1,234" could be 1.234 or 1234`},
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
