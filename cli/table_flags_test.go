package cli

import (
	"os"
	"strings"
	"testing"
)

func workWithTables(t *testing.T) {
	tables := os.DirFS(repositoryFile(t, "testdata/cases/tables"))
	workIn(t)
	succeed(t, os.CopyFS(".", tables))
	writeGraph(t, "any.json", `x = variable; total = sum x; out total`)
	writeGraph(t, "batch.json", `x = variable {"shape": ["batch", 3]}; total = sum x; out total`)
	writeGraph(t, "two.json", `x = variable {"shape": [2, 3]}; total = sum x; out total`)
	writeGraph(t, "three.json", `x = variable {"shape": [3, 3]}; total = sum x; out total`)
	writeGraph(t, "pair.json", `x = variable {"shape": ["batch", 3]}; y = variable {"shape": ["batch"]}; w = weight = 1
		rows = sum x {"axes": [1]}; guess = mul rows w; both = mul guess y; total = sum both; out total`)
	writeFile(t, "y.csv", "y\n1\n2\n")
	writeFile(t, "y-numbered.csv", "0\n1\n2\n")
}

func TestAmbiguousTablesAreSettledOrRefused(t *testing.T) {
	workWithTables(t)
	writeFile(t, "pandas.csv", "0,1,2\n0.5,1.5,1.0\n1.5,1.5,1.0\n")
	writeFile(t, "longer.csv", "0\n5\n1\n2\n")
	total := func(value, note string) outcome { return outcome{0, scalar("total", value), note} }
	for line, want := range map[string]outcome{
		"batch.json --input x=numbered-header.csv": {
			1, "", "pass --header x=yes for a header, or --header x=no for a row of data",
		},
		"batch.json --input x=years-header.csv":                         {1, "", `line 1, "2020,2021,2022", looks like names of columns`},
		"batch.json --input x=numbered-header.csv --header x=yes":       total("45", "skipped the header"),
		"batch.json --input x=numbered-header.csv --header x=no":        total("48", ""),
		"batch.json --input x=numbered-header.csv --dim batch=2":        total("45", "only that fits"),
		"two.json --input x=years-header.csv":                           total("24", "read as a header"),
		"three.json --input x=years-header.csv":                         total("6087", "read as a row of data"),
		"batch.json --input x=pandas.csv":                               total("7", "read as a header"),
		"three.json --input x=pandas.csv":                               total("10", "read as a row of data"),
		"pair.json --input x=numbered-header.csv --input y=y.csv":       total("72", "only that fits"),
		"pair.json --input x=pandas.csv --input y=y-numbered.csv":       total("11", "only that fits"),
		"pair.json --input x=numbered-header.csv --input y=longer.csv":  total("87", "only that fits"),
		"pair.json --input x=years-header.csv --input y=y-numbered.csv": {1, "", "--header y=yes"},
		"any.json --input x=one-column.csv":                             total("3.75", "skipped the header"),
		"any.json --input x=one-column.csv --delimiter x=,":             total("33", "skipped the header"),
		"any.json --input x=thousands.csv": {
			1, "", "--decimal x=point for 1.234, or --decimal x=comma for 1234",
		},
		"any.json --input x=thousands.csv --decimal x=comma": total("3746", "skipped the header"),
		"any.json --input x=thousands.csv --decimal x=dot":   {2, "", `--decimal must be point or comma, not "dot"`},
		"any.json --input x=thousands.csv --header yes":      {2, "", "--header takes NAME=yes|no"},
		"any.json --fill zeros --header x=yes":               total("0", "no table feeds"),
	} {
		expect(t, "run --json "+line, want)
	}
}

func TestASavedFeedThatIsAmbiguousOpensWholeAndKeepsItsAnswer(t *testing.T) {
	workWithTables(t)
	writeFile(t, "fed.json",
		strings.Replace(readFile(t, "batch.json"), `"nodes"`, `"feeds": {"x": {"path": "years-header.csv"}}, "nodes"`, 1))
	expect(t, "run fed.json", outcome{1, "", "--header x=yes"})
	expect(t, "convert fed.json copy.json", outcome{0, "", "--header x=yes"})
	if text := readFile(t, "copy.json"); !strings.Contains(text, `{"path": "years-header.csv"}`) {
		t.Errorf("the copy is\n%s", text)
	}
	expect(t, "convert fed.json fed.json --header x=yes", outcome{0, "", "skipped the header"})
	expect(t, "run fed.json --json", outcome{0, scalar("total", "24"), "skipped the header"})
	expect(t, "run fed.json --json --header x=no", outcome{0, scalar("total", "6087"), ""})
}

func TestTrainingSettlesItsTables(t *testing.T) {
	workWithTables(t)
	writeFile(t, "saved.json", strings.Replace(readFile(t, "pair.json"), `"nodes"`,
		`"training": {"data": {"x": {"path": "numbered-header.csv"}, "y": {"path": "y-numbered.csv"}}}, "nodes"`, 1))
	const data = "pair.json --data x=numbered-header.csv "
	// With a rate of 1, a step takes the gradient from w: that is 18·1 + 27·2, and a header read as data would change it.
	for line, want := range map[string]string{
		data + "--data y=y.csv":                                                                          "",
		data + "--data y=y-numbered.csv":                                                                 "--header x=yes",
		data + "--data y=y-numbered.csv --header y=yes":                                                  "",
		data + "--data y=y.csv --validate x=years-header.csv --validate y=y-numbered.csv":                `validation data of "x"`,
		data + "--data y=y.csv --validate x=years-header.csv --validate y=y-numbered.csv --header x=yes": "",
		"saved.json":                "--header x=yes",
		"saved.json --header x=yes": "",
		"saved.json --data y=y.csv": "",
	} {
		got := gradwire("train --loss total --optimizer sgd --lr 1 --steps 1 -o out.json " + line)
		switch {
		case want != "" && (got.status != 1 || !strings.Contains(got.stderr, want)):
			t.Errorf("%s gave %+v, want %q", line, got, want)
		case want == "" && (got.status != 0 || !strings.Contains(got.stderr, "numbered-header.csv: skipped the header")):
			t.Errorf("%s gave %+v", line, got)
		case want == "" && !strings.Contains(readFile(t, "out.json"), `"value": -71`):
			t.Errorf("%s gave\n%s", line, readFile(t, "out.json"))
		}
	}
}
