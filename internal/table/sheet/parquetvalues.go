package sheet

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/prompttune/prompttune/internal/text/value"
)

// levels counts the optional and repeated fields above a node, and the repeated ones alone.
type levels struct{ defined, repeated int }

// parquetValue puts a node's value together from the values that one row has in each of its columns.
// The library's own way to do that rounds decimals, and drops the types of what is in a list.
func parquetValue(node parquet.Node, columns [][]parquet.Value, above levels) any {
	if !node.Required() {
		above.defined++
	}
	present := columns[0][0].DefinitionLevel() >= above.defined
	if !node.Repeated() {
		if !present {
			return nil
		}
		return presentValue(node, columns, above)
	}
	above.repeated++
	items, rest := []any{}, append([][]parquet.Value(nil), columns...)
	for present && len(rest[0]) > 0 {
		item := make([][]parquet.Value, len(rest))
		for i, values := range rest {
			n := 1
			for n < len(values) && values[n].RepetitionLevel() > above.repeated {
				n++
			}
			item[i], rest[i] = values[:n], values[n:]
		}
		items = append(items, presentValue(node, item, above))
	}
	return items
}

func presentValue(node parquet.Node, columns [][]parquet.Value, at levels) any {
	if node.Leaf() {
		return parquetLeaf(node.Type(), columns[0][0])
	}
	fields := node.Fields()
	var members group
	for i, v := range parquetFields(fields, columns, at) {
		members = append(members, groupMember{fields[i].Name(), v})
	}
	items, wrapsItems := members[0].value.([]any)
	if len(fields) > 1 || !wrapsItems || !fields[0].Repeated() {
		return members
	}
	switch logicalType(node.Type()).(type) {
	case *format.MapType:
		members = nil
		for _, item := range items {
			pair, _ := item.(group)
			members = append(members, groupMember{cellTexts([]any{pair[0].value})[0], pair[len(pair)-1].value})
		}
	case *format.ListType:
		for i, item := range items {
			if element, ok := item.(group); ok && len(element) == 1 {
				items[i] = element[0].value
			}
		}
		return items
	}
	return members
}

// parquetFields returns the value of each field.
func parquetFields(fields []parquet.Field, columns [][]parquet.Value, at levels) []any {
	values := make([]any, len(fields))
	for i, field := range fields {
		if n := countLeaves(field); n > 0 {
			values[i], columns = parquetValue(field, columns[:n], at), columns[n:]
		}
	}
	return values
}

func countLeaves(node parquet.Node) (n int) {
	if node.Leaf() {
		return 1
	}
	for _, field := range node.Fields() {
		n += countLeaves(field)
	}
	return n
}

// A group is an object whose members keep their order.
type (
	group       []groupMember
	groupMember struct {
		name  string
		value any
	}
)

func (g group) MarshalJSON() ([]byte, error) {
	pairs := make([]string, len(g))
	for i, m := range g {
		pairs[i] = value.JSON(m.name) + ":" + value.JSON(m.value)
	}
	return []byte("{" + strings.Join(pairs, ",") + "}"), nil
}

func logicalType(kind parquet.Type) any {
	if logical := kind.LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

// parquetLeaf returns a value as people write it. Bytes that are not text are written in base64.
func parquetLeaf(kind parquet.Type, v parquet.Value) any {
	const secondsPerDay, julianDayOf1970 = 24 * 60 * 60, 2440588
	whole := v.Int64()
	if v.Kind() == parquet.Int32 {
		whole = int64(v.Int32())
	}
	switch logical := logicalType(kind).(type) {
	case *format.DateType:
		return momentText(time.Unix(whole*secondsPerDay, 0))
	case *format.TimestampType:
		return momentText(since1970(whole, logical.Unit))
	case *format.TimeType:
		return since1970(whole, logical.Unit).UTC().Format(time.TimeOnly + ".999999999")
	case *format.DecimalType:
		return decimalOf(v, whole, int64(min(max(logical.Scale, 0), 76)))
	case *format.UUIDType:
		b := v.ByteArray()
		return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	case *format.StringType:
		return strings.ToValidUTF8(string(v.ByteArray()), "\ufffd")
	case *format.Float16Type:
		bits := uint32(v.ByteArray()[0]) | uint32(v.ByteArray()[1])<<8
		return finite(math.Float32frombits(bits>>15<<31|bits&0x7fff<<13)*0x1p112, bits&0x7c00 != 0x7c00)
	case *format.IntType:
		if !logical.IsSigned && v.Kind() == parquet.Int32 {
			return v.Uint32()
		} else if !logical.IsSigned {
			return v.Uint64()
		}
	}
	switch v.Kind() {
	case parquet.Boolean:
		return v.Boolean()
	case parquet.Int32, parquet.Int64:
		return whole
	case parquet.Int96: // how Spark and Hive write a timestamp
		words := v.Int96()
		return momentText(time.Unix((int64(words[2])-julianDayOf1970)*secondsPerDay, int64(words[1])<<32|int64(words[0])))
	case parquet.Float:
		return finite(v.Float(), math.Abs(float64(v.Float())) <= math.MaxFloat32)
	case parquet.Double:
		return finite(v.Double(), math.Abs(v.Double()) <= math.MaxFloat64)
	}
	if utf8.Valid(v.ByteArray()) {
		return string(v.ByteArray())
	}
	return base64.StdEncoding.EncodeToString(v.ByteArray())
}

// finite returns nil for a number that JSON cannot hold.
func finite(number any, isFinite bool) any {
	if !isFinite {
		return nil
	}
	return number
}

func since1970(count int64, unit format.TimeUnit) time.Time {
	switch unit.String() {
	case "MILLIS":
		return time.UnixMilli(count)
	case "MICROS":
		return time.UnixMicro(count)
	}
	return time.Unix(0, count)
}

func decimalOf(v parquet.Value, whole, scale int64) json.Number {
	digits := big.NewInt(whole)
	if v.Kind() != parquet.Int32 && v.Kind() != parquet.Int64 {
		b := v.ByteArray()
		if digits.SetBytes(b); len(b) > 0 && b[0] >= 0x80 { // two's complement
			digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
	}
	return json.Number(new(big.Rat).SetFrac(digits, new(big.Int).Exp(big.NewInt(10), big.NewInt(scale), nil)).FloatString(int(scale)))
}
