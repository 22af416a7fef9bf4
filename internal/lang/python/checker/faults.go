package checker

// This file has the kinds of error on which the checkers agree, in the words of each.
//
// They differ in how they infer and narrow types, and in what they make of decorators and
// generics. So a kind is here only if it rests on none of that.

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/messages"
)

// A faultKind is one that every checker reports.
type faultKind struct {
	// said matches "CODE: message" as ty and pyright have it.
	said *lazy.Pattern
	// isOfValues says that it rests on the type of a value, and not on a name alone.
	isOfValues bool
	// isOfTypes says that the code may well run, and that a plugin can change the answer.
	isOfTypes bool
	// codes are each checker's, by which a project turns it off. basedpyright has pyright's.
	codes []string
}

var (
	// pyright gives a syntax error no code.
	badSyntax     = &faultKind{said: lazy.Regexp(`^(?:|invalid-syntax):`)}
	unknownModule = &faultKind{
		said:  lazy.Regexp("^(?:unresolved-import: Cannot resolve|reportMissingImports:)"),
		codes: []string{"import", "import-not-found", "reportMissingImports", "unresolved-import", "missing-import"},
	}
	faultKinds = []*faultKind{
		badSyntax,
		unknownModule,
		{
			said:  lazy.Regexp(`^(?:unresolved-reference|reportUndefinedVariable):`),
			codes: []string{"name-defined", "used-before-def", "reportUndefinedVariable", "unresolved-reference", "unknown-name"},
		},
		{
			said: lazy.Regexp(`^(?:unresolved-(?:import|attribute): Module ` +
				`|reportAttributeAccessIssue: .* is (?:unknown import symbol|not a known attribute of module))`),
			codes: attributeCodes,
		},
		{
			said: lazy.Regexp(`^(?:(?:missing-argument|unknown-argument|too-many-positional-arguments|parameter-already-assigned):` +
				`|reportCallIssue: (?:Expected \d+ (?:more )?positional|Arguments? missing|No parameter named|Parameter .* is already assigned))`),
			isOfValues: true,
			codes: []string{
				"call-arg", "call-overload", "reportCallIssue", "missing-argument", "unknown-argument",
				"too-many-positional-arguments", "unexpected-keyword", "bad-argument-count",
			},
		},
		{
			said: lazy.Regexp(`^(?:unresolved-attribute: (?:Object of type|Class) ` + plainType + ` has no attribute` +
				`|reportAttributeAccessIssue: Cannot access attribute "\w+" for class ` + plainType + `[\s\x{a0}]+Attribute "\w+" is unknown)`),
			isOfValues: true, isOfTypes: true,
			codes: attributeCodes,
		},
		{
			said: mismatch(`invalid-argument-type: .*: Expected @, found @`,
				`reportArgumentType: Argument of type @ cannot be assigned to parameter "\w+" of type @`),
			isOfValues: true, isOfTypes: true,
			codes: []string{"arg-type", "reportArgumentType", "invalid-argument-type", "bad-argument-type"},
		},
		{
			said:       mismatch(`invalid-return-type: .*: expected @, found @`, `reportReturnType: Type @ is not assignable to return type @`),
			isOfValues: true, isOfTypes: true,
			codes: []string{"return-value", "reportReturnType", "invalid-return-type", "bad-return"},
		},
		{
			said: mismatch(`invalid-assignment: Object of type @ is not assignable to @`,
				`reportAssignmentType: Type @ is not assignable to declared type @`),
			isOfValues: true, isOfTypes: true,
			codes: []string{"assignment", "reportAssignmentType", "invalid-assignment", "bad-assignment"},
		},
		{
			said:       lazy.Regexp(`^unsupported-operator: Operator \S+ is not supported between`),
			isOfValues: true, isOfTypes: true,
			codes: []string{"operator", "reportOperatorIssue", "unsupported-operator", "unsupported-operation"},
		},
		{
			said:       lazy.Regexp("^unresolved-attribute: Attribute `\\w+` is not defined on `None` in union"),
			isOfValues: true, isOfTypes: true,
			codes: []string{"union-attr", "reportOptionalMemberAccess", "unresolved-attribute", "missing-attribute"},
		},
	}
	attributeCodes = []string{
		"attr-defined", "name-defined", "reportAttributeAccessIssue", "unresolved-attribute", "unresolved-import",
		"missing-attribute", "missing-module-attribute",
	}
)

// These match a type with its quotes. A union, a generic or a callable is more often what a
// server has inferred than what the code declares.
const (
	builtinType = "[`\"](?:int|float|bool|str|bytes|None|Literal\\[[^\\]]*\\])[`\"]"
	plainType   = "(?:" + builtinType + "|[`\"](?:[A-Z_]\\w*\\*?|Self@\\w+)[`\"])"
)

// mismatch takes patterns with an @ for each of two types. One must be built in, since two
// classes often differ only for how a server has narrowed a value.
func mismatch(forms ...string) *lazy.Pattern {
	var patterns []string
	for _, form := range forms {
		start, rest, _ := strings.Cut(form, "@")
		middle, _, _ := strings.Cut(rest, "@")
		patterns = append(patterns, start+builtinType+middle+plainType, start+plainType+middle+builtinType)
	}
	return lazy.Regexp("^(?:" + strings.Join(patterns, "|") + ")")
}

// guesswork matches the signs that a message rests on what the server has inferred: a type that
// nobody writes, None that narrowing may rule out, or a callable that may be bound or not.
var guesswork = lazy.Regexp(`\b(?:Never|Unknown|Divergent|MethodType|FunctionType)\b|\bobject[^s ]|[&~]|<(?:Protocol|class|module)` +
	"|[`\"]None[`\"](?: has no|[\\s\\x{a0}]+Attribute)|^Operator .*\\bNone\\b" +
	"|required parameters? (?:\\d|`self`)|^Too many positional arguments:")

// kindOf is nil for a problem on which the checkers may differ.
func kindOf(d messages.Diagnostic) *faultKind {
	i := slices.IndexFunc(faultKinds, func(kind *faultKind) bool { return kind.said.MatchString(d.Code + ": " + d.Message) })
	if i < 0 || faultKinds[i].isOfValues && guesswork.MatchString(d.Message) {
		return nil
	}
	return faultKinds[i]
}

// failsAtRunTime picks the errors of a server that count in a file that the project does
// not type-check, such as its tests.
func failsAtRunTime(d messages.Diagnostic) bool {
	kind := kindOf(d)
	return kind != nil && !kind.isOfTypes
}
