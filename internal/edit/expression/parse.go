package expression

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

type kind int

const (
	end kind = iota
	name
	quoted
	number
	// symbol is an operator or a mark as a token, and an operator as a term.
	symbol
	list
	call      // of operands[0], on the rest
	keyword   // text=operands[0]
	attribute // operands[0].text
	index     // operands[0][the rest]
	bounds    // start:stop:step, each of which may be None
)

// term is a token, or a part of the syntax tree.
type term struct {
	kind     kind
	text     string
	column   int
	operands []*term
}

func (t *term) is(k kind, texts ...string) bool { return t.kind == k && slices.Contains(texts, t.text) }

var lexeme = regexp.MustCompile(`^(?:([ \t\r]+|#.*)|((?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|([\pL_][\pL\pN_]*)|` +
	`("(?:[^"\\]|\\.)*"|'[^']*'|` + "`[^`]*`" + `)|(\.\.\.|\*\*|//|[<>=!]=|[-+*/%@<>=()\[\],:.;&|^~\n]))`)

var wordOperators = []string{"and", "or", "not", "if", "else"}

func scan(text string) (tokens []*term) {
	column, depth := 1, 0
	for text != "" {
		parts := lexeme.FindStringSubmatch(text)
		if parts == nil {
			c, _ := utf8.DecodeRuneInString(text)
			if strings.ContainsRune("\"'`", c) {
				fail(&term{column: column}, "this quote is never closed")
			}
			fail(&term{column: column}, "%q has no meaning here: put an id that holds it in quotes", c)
		}
		token := &term{kind: symbol, text: parts[0], column: column}
		switch {
		case parts[2] != "":
			token.kind, token.text = number, strings.ReplaceAll(token.text, "_", "")
		case parts[3] != "" && !slices.Contains(wordOperators, token.text):
			token.kind = name
		case parts[4] != "":
			token.kind, token.text = quoted, token.text[1:len(token.text)-1]
			if unescaped, err := strconv.Unquote(parts[0]); err == nil && parts[0][0] == '"' {
				token.text = unescaped
			}
		case token.is(symbol, "(", "["):
			depth++
		case token.is(symbol, ")", "]"):
			depth--
		}
		if parts[1] == "" && (parts[0] != "\n" || depth == 0) {
			tokens = append(tokens, token)
		}
		text, column = text[len(parts[0]):], column+utf8.RuneCountInString(parts[0])
	}
	return append(tokens, &term{kind: end, column: column})
}

type parser struct {
	tokens []*term
	depth  int
}

// parse returns the statements. One that names its result is a keyword.
func parse(text string) (statements []*term) {
	p := &parser{tokens: scan(text)}
	for {
		for p.take(";", "\n") != nil {
			continue
		}
		if p.tokens[0].kind == end && len(statements) > 0 {
			return statements
		}
		statements = append(statements, p.argument())
		if next := p.tokens[0]; next.kind != end && !next.is(symbol, ";", "\n") {
			p.unexpected("an operator")
		}
	}
}

func (p *parser) next() *term {
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

// take returns the next token if it is one of the symbols, and else nil.
func (p *parser) take(symbols ...string) *term {
	if p.tokens[0].is(symbol, symbols...) {
		return p.next()
	}
	return nil
}

func (p *parser) unexpected(wanted string) {
	if next := p.tokens[0]; next.kind != end {
		fail(next, "expected %s, not %q", wanted, next.text)
	}
	fail(p.tokens[0], "expected %s", wanted)
}

func (t *term) of(operands ...*term) *term { return &term{t.kind, t.text, t.column, operands} }

func (p *parser) argument() *term {
	if first := p.tokens[0]; (first.kind == name || first.kind == quoted) && p.tokens[1].is(symbol, "=") {
		p.tokens = p.tokens[2:]
		return &term{keyword, first.text, first.column, []*term{p.expression()}}
	}
	return p.expression()
}

func (p *parser) expression() *term {
	value := p.binary(0)
	choice := p.take("if")
	if choice == nil {
		return value
	}
	condition := p.binary(0)
	if p.take("else") == nil {
		p.unexpected("else")
	}
	return choice.of(condition, value, p.expression())
}

// levels has Python's operators, from the loosest to the tightest.
var levels = [][]string{
	{"or"}, {"and"}, {"not"}, {"<", "<=", ">", ">=", "==", "!="},
	{"|"}, {"^"}, {"&"}, {"+", "-"}, {"*", "@", "/", "//", "%"}, {"-", "+", "~"},
}

const notLevel, comparisonLevel, signLevel = 2, 3, 9

func (p *parser) binary(level int) *term {
	const deepest = 2000
	if p.depth++; p.depth > deepest {
		fail(p.tokens[0], "this is nested too deeply")
	}
	defer func() { p.depth-- }()
	if level == notLevel || level == signLevel {
		if operator := p.take(levels[level]...); operator != nil {
			return operator.of(p.binary(level))
		}
	}
	switch level {
	case notLevel:
		return p.binary(level + 1)
	case signLevel:
		base := p.postfix()
		if power := p.take("**"); power != nil {
			return power.of(base, p.binary(signLevel))
		}
		return base
	}
	left := p.binary(level + 1)
	var compared *term // a < b < c is a < b and b < c
	for operator := p.take(levels[level]...); operator != nil; operator = p.take(levels[level]...) {
		right := p.binary(level + 1)
		if compared != nil {
			left = &term{symbol, "&", operator.column, []*term{left, operator.of(compared, right)}}
		} else {
			left = operator.of(left, right)
		}
		if level == comparisonLevel {
			compared = right
		}
	}
	return left
}

func (p *parser) postfix() *term {
	value := p.atom()
	for {
		switch mark := p.take("(", "[", "."); {
		case mark == nil:
			return value
		case mark.text == "(":
			arguments, _ := p.sequence(mark, p.argument)
			value = &term{call, "", value.column, append([]*term{value}, arguments...)}
		case mark.text == "[":
			subscripts, _ := p.sequence(mark, p.subscript)
			value = &term{index, "", mark.column, append([]*term{value}, subscripts...)}
		case p.tokens[0].kind != name:
			p.unexpected("a name after the dot")
		default:
			member := p.next()
			value = &term{attribute, member.text, member.column, []*term{value}}
		}
	}
}

func (p *parser) atom() *term {
	if open := p.take("(", "["); open != nil {
		entries, commas := p.sequence(open, p.expression)
		if open.text == "(" && len(entries) == 1 && !commas {
			return entries[0]
		}
		return &term{list, "", open.column, entries}
	}
	if next := p.tokens[0]; next.kind == symbol || next.kind == end {
		p.unexpected("a value")
	}
	return p.next()
}

// sequence reads entries up to the bracket that closes open.
func (p *parser) sequence(open *term, entry func() *term) (entries []*term, commas bool) {
	closing := map[string]string{"(": ")", "[": "]"}[open.text]
	for p.take(closing) == nil {
		if p.tokens[0].kind == end {
			fail(open, "this %s is never closed", open.text)
		}
		entries = append(entries, entry())
		if p.take(",") != nil {
			commas = true
		} else if next := p.tokens[0]; next.kind != end && !next.is(symbol, closing) {
			p.unexpected("a comma or " + closing)
		}
	}
	return entries, commas
}

func (p *parser) subscript() *term {
	if dots := p.take("..."); dots != nil {
		return dots
	}
	column := p.tokens[0].column
	none := &term{kind: name, text: "None", column: column}
	parts := []*term{none, none, none}
	for i := range parts {
		if !p.tokens[0].is(symbol, ":", "]", ",") || i == 0 && !p.tokens[0].is(symbol, ":") {
			parts[i] = p.expression()
		}
		if i == len(parts)-1 || p.take(":") == nil {
			if i == 0 {
				return parts[0]
			}
			break
		}
	}
	return &term{bounds, "", column, parts}
}
