package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/test/apicheck"
)

func TestTheGoAPIKeepsItsPromises(t *testing.T) {
	compiled := map[string]string{}
	var public []string
	for _, line := range goCommand(t, "1", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Name}} {{.Export}}", "./...") {
		words := strings.SplitN(line, " ", 3)
		path := words[0]
		compiled[path] = words[len(words)-1]
		// A package of tests alone compiles to nothing.
		importable := !strings.Contains(path+"/", "/internal/") && words[1] != "main" && compiled[path] != ""
		if strings.HasPrefix(path, module+"/") && importable {
			public = append(public, path)
		}
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	var facts []string
	for _, path := range public {
		pkg, err := packages.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				for _, fact := range factsOf(object) {
					facts = append(facts, strings.TrimPrefix(path, module+"/")+": "+fact)
				}
			}
		}
	}
	apicheck.Keep(t, "api/go.txt", facts)
}

func factsOf(object types.Object) []string {
	name := object.Name()
	switch object := object.(type) {
	case *types.Const:
		// The version is the one constant that is meant to change.
		if name == "Version" {
			return []string{"const " + name + " " + spell(object.Type())}
		}
		return []string{fmt.Sprintf("const %s %s = %s", name, spell(object.Type()), object.Val().ExactString())}
	case *types.Func:
		return []string{"func " + name + strings.TrimPrefix(spell(object.Type()), "func")}
	case *types.TypeName:
		return factsOfType(object)
	}
	return []string{"var " + name + " " + spell(object.Type())}
}

func factsOfType(object *types.TypeName) (facts []string) {
	name, t := object.Name(), object.Type()
	if object.IsAlias() {
		facts = append(facts, "type "+name+" = "+spell(types.Unalias(t)))
	}
	switch underlying := t.Underlying().(type) {
	case *types.Struct:
		if facts = append(facts, "type "+name+" struct"); types.Comparable(t) {
			facts = append(facts, "type "+name+" is comparable")
		}
		for field := range underlying.Fields() {
			if field.Exported() {
				facts = append(facts, "field "+name+"."+field.Name()+" "+spell(field.Type()))
			}
		}
	case *types.Interface:
		// One line, since a method added to an interface breaks those who implement it.
		var methods []string
		for method := range underlying.Methods() {
			methods = append(methods, method.Name()+strings.TrimPrefix(spell(method.Type()), "func"))
		}
		if !underlying.IsMethodSet() {
			methods = []string{spell(underlying)}
		}
		return append(facts, "type "+name+" interface { "+strings.Join(methods, "; ")+" }")
	default:
		facts = append(facts, "type "+name+" "+spell(underlying))
	}
	onValue := types.NewMethodSet(t)
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if m := method.Obj(); m.Exported() {
			receiver := name
			if onValue.Lookup(m.Pkg(), m.Name()) == nil {
				receiver = "*" + name
			}
			facts = append(facts, "method ("+receiver+") "+m.Name()+strings.TrimPrefix(spell(method.Type()), "func"))
		}
	}
	return facts
}

// spell writes a type without the names of a function's parameters, which may change.
func spell(t types.Type) string {
	signature, isFunc := t.(*types.Signature)
	if !isFunc {
		return types.TypeString(t, (*types.Package).Name)
	}
	list := func(tuple *types.Tuple) (words []string) {
		for v := range tuple.Variables() {
			words = append(words, spell(v.Type()))
		}
		return words
	}
	text, parameters := "func", list(signature.Params())
	for parameter := range signature.TypeParams().TypeParams() {
		text += "[" + spell(parameter) + " " + spell(parameter.Constraint()) + "]"
	}
	if last := len(parameters) - 1; signature.Variadic() {
		parameters[last] = "..." + strings.TrimPrefix(parameters[last], "[]")
	}
	return strings.TrimSpace(text + "(" + strings.Join(parameters, ", ") + ") " + strings.Join(list(signature.Results()), ", "))
}
