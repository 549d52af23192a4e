package expr

import (
	"fmt"
	"reflect"
	"strconv"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"github.com/cockroachdb/apd/v3"
)

// decimal is a JSON number that is no int64, held as it was written. CEL's own
// choice, a double, would round it.
type decimal struct{ digits string }

var decimalType = types.NewObjectType("decimal", traits.ComparerType, traits.NegatorType)

// arithmetic has the precision of IEEE 754 decimal128.
func arithmetic() *apd.Context { return apd.BaseContext.WithPrecision(34) }

func parseNumber(digits string) ref.Val {
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return types.Int(n)
	}
	return decimal{digits}
}

func toDecimal(value ref.Val) (*apd.Decimal, bool) {
	var digits string
	switch value := value.(type) {
	case types.Int:
		return apd.New(int64(value), 0), true
	case decimal:
		digits = value.digits
	case types.Uint, types.Double:
		digits = fmt.Sprint(value.Value())
	default:
		return nil, false
	}
	number, _, err := apd.NewFromString(digits)
	return number, err == nil && number.Form == apd.Finite
}

func (d decimal) Type() ref.Type { return decimalType }
func (d decimal) Value() any     { return d.digits }
func (d decimal) Negate() ref.Val {
	return calculate(operators.Subtract, types.IntZero, d)
}

func (d decimal) Equal(other ref.Val) ref.Val { return types.Bool(d.Compare(other) == types.IntZero) }

func (d decimal) Compare(other ref.Val) ref.Val { return compare(d, other) }

func (d decimal) ConvertToNative(to reflect.Type) (any, error) {
	return d.ConvertToType(types.DoubleType).ConvertToNative(to)
}

func (d decimal) ConvertToType(to ref.Type) ref.Val {
	switch to {
	case types.TypeType:
		return decimalType
	case types.IntType:
		var whole apd.Decimal
		if number, ok := toDecimal(d); ok {
			number.Modf(&whole, nil)
			return types.String(whole.Text('f')).ConvertToType(to)
		}
	}
	return types.String(d.digits).ConvertToType(to)
}

func compare(left, right ref.Val) ref.Val {
	a, leftIsNumber := toDecimal(left)
	b, rightIsNumber := toDecimal(right)
	if leftIsNumber && rightIsNumber {
		return types.Int(a.Cmp(b))
	}
	ordered, ok := left.(traits.Comparer)
	if ok && !leftIsNumber && left.Type() == right.Type() && left.Type() != decimalType {
		return ordered.Compare(right)
	}
	return types.NewErr("cannot compare %s with %s", left.Type().TypeName(), right.Type().TypeName())
}

func equal(left, right ref.Val) bool {
	if _, ok := right.(decimal); ok {
		left, right = right, left
	}
	return types.Equal(left, right) == types.True
}

// calculate does arithmetic on any mix of numbers in decimal, and leaves
// strings, lists and times to CEL.
func calculate(operator string, left, right ref.Val) ref.Val {
	a, leftIsNumber := toDecimal(left)
	b, rightIsNumber := toDecimal(right)
	if !leftIsNumber || !rightIsNumber {
		if adder, ok := left.(traits.Adder); ok && operator == operators.Add {
			return adder.Add(right)
		}
		if subtractor, ok := left.(traits.Subtractor); ok && operator == operators.Subtract {
			return subtractor.Subtract(right)
		}
		return types.NewErr("cannot calculate with %s and %s", left.Type().TypeName(), right.Type().TypeName())
	}
	var result apd.Decimal
	var err error
	switch operator {
	case operators.Add:
		_, err = arithmetic().Add(&result, a, b)
	case operators.Subtract:
		_, err = arithmetic().Sub(&result, a, b)
	case operators.Multiply:
		_, err = arithmetic().Mul(&result, a, b)
	case operators.Divide:
		_, err = arithmetic().Quo(&result, a, b)
		result.Reduce(&result)
	}
	if err != nil {
		return types.WrapErr(err)
	}
	return parseNumber(result.Text('f'))
}

// decimalOperator returns our replacement for one of CEL's binary operators, or nil.
func decimalOperator(operator string) func(left, right ref.Val) ref.Val {
	ordering := func(holds func(types.Int) bool) func(left, right ref.Val) ref.Val {
		return func(left, right ref.Val) ref.Val {
			result := compare(left, right)
			if order, ok := result.(types.Int); ok {
				return types.Bool(holds(order))
			}
			return result
		}
	}
	switch operator {
	case operators.Add, operators.Subtract, operators.Multiply, operators.Divide:
		return func(left, right ref.Val) ref.Val { return calculate(operator, left, right) }
	case operators.Equals, operators.NotEquals:
		return func(left, right ref.Val) ref.Val {
			return types.Bool(equal(left, right) == (operator == operators.Equals))
		}
	case operators.Less:
		return ordering(func(order types.Int) bool { return order < 0 })
	case operators.LessEquals:
		return ordering(func(order types.Int) bool { return order <= 0 })
	case operators.Greater:
		return ordering(func(order types.Int) bool { return order > 0 })
	case operators.GreaterEquals:
		return ordering(func(order types.Int) bool { return order >= 0 })
	}
	return nil
}

// useDecimalOperators points an expression's operators at the replacements,
// since CEL's built-in ones cannot be overloaded.
func useDecimalOperators(root ast.Expr) {
	factory := ast.NewExprFactory()
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.CallKind && decimalOperator(e.AsCall().FunctionName()) != nil {
			e.SetKindCase(factory.NewCall(e.ID(), "decimal"+e.AsCall().FunctionName(), e.AsCall().Args()...))
		}
	}))
}

func numberFunctions() []cel.EnvOption {
	options := []cel.EnvOption{
		cel.Function("sum",
			cel.Overload("sum_list", []*cel.Type{cel.ListType(cel.DynType)}, cel.DynType, cel.UnaryBinding(sum))),
	}
	for _, operator := range []string{
		operators.Add, operators.Subtract, operators.Multiply, operators.Divide, operators.Equals, operators.NotEquals,
		operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals,
	} {
		name := "decimal" + operator
		options = append(options, cel.Function(
			name,
			cel.Overload(name, []*cel.Type{cel.DynType, cel.DynType}, cel.DynType,
				cel.BinaryBinding(decimalOperator(operator))),
		))
	}
	for _, to := range []*cel.Type{cel.StringType, cel.IntType, cel.DoubleType} {
		options = append(
			options,
			cel.Function(to.TypeName(), cel.Overload("decimal_to_"+to.TypeName(), []*cel.Type{decimalType}, to,
				cel.UnaryBinding(func(value ref.Val) ref.Val { return value.ConvertToType(to) }))),
		)
	}
	return options
}

func sum(list ref.Val) ref.Val {
	var total ref.Val = types.IntZero
	for item := range items(list.(traits.Lister)) {
		if _, ok := toDecimal(item); !ok {
			return types.NewErr("sum() needs numbers, not %s", item.Type().TypeName())
		}
		total = calculate(operators.Add, total, item)
	}
	return total
}
