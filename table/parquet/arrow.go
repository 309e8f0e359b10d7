package parquet

import (
	"encoding/base64"
	"encoding/binary"

	"github.com/parquet-go/parquet-go"

	"github.com/occam-bayes/occam/table"
)

// An arrowField is what Arrow's writers record of a column beyond its Parquet type.
type arrowField struct {
	categories bool // its dictionary lists a factor's levels
	ordered    bool
	duration   table.Unit
}

// arrowFields reads the file's Arrow schema, if it has one, by the columns' names.
// The layout is that of Message.fbs and Schema.fbs in Arrow's format. It panics
// if the schema is damaged.
func arrowFields(file *parquet.File) map[string]arrowField {
	text, _ := file.Lookup("ARROW:schema")
	message, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(message) == 0 {
		return nil
	}
	if binary.LittleEndian.Uint32(message) == 0xffffffff { // older writers leave this marker out
		message = message[4:]
	}
	// Other writers' dictionaries are in the order of the rows, which means nothing.
	_, pandas := file.Lookup("pandas")
	_, r := file.Lookup("r")
	schema, _ := flat{message[4:], 0}.follow().child(2)
	fields := map[string]arrowField{}
	var add func(prefix string, list []flat, columns []*parquet.Column)
	add = func(prefix string, list []flat, columns []*parquet.Column) {
		for j, column := range columns[:min(len(columns), len(list))] {
			const kind, details, dictionary, children, duration = 2, 3, 4, 5, 18
			var f arrowField
			if d, ok := list[j].child(dictionary); ok {
				f.ordered = d.byte(2, 0) != 0
				f.categories = f.ordered || pandas || r
			}
			if d, ok := list[j].child(details); ok && list[j].byte(kind, 0) == duration {
				f.duration = []table.Unit{table.Seconds, table.Milliseconds, table.Microseconds, table.Nanoseconds}[d.byte(0, 1)]
			}
			fields[prefix+column.Name()] = f
			if isStruct(column) {
				add(prefix+column.Name()+".", list[j].list(children), column.Columns())
			}
		}
	}
	add("", schema.list(1), file.Root().Columns())
	return fields
}

// A flat is a position in a FlatBuffer.
type flat struct {
	data []byte
	at   int
}

func (f flat) word() int { return int(int32(binary.LittleEndian.Uint32(f.data[f.at:]))) }

func (f flat) follow() flat { return flat{f.data, f.at + f.word()} }

// field finds field k of a table, which is absent if it has its default.
func (f flat) field(k int) (flat, bool) {
	slots := f.data[f.at-f.word():]
	if 4+2*k >= int(binary.LittleEndian.Uint16(slots)) {
		return f, false
	}
	offset := int(binary.LittleEndian.Uint16(slots[4+2*k:]))
	return flat{f.data, f.at + offset}, offset != 0
}

func (f flat) byte(k int, absent byte) byte {
	if field, ok := f.field(k); ok {
		return f.data[field.at]
	}
	return absent
}

func (f flat) child(k int) (flat, bool) {
	if field, ok := f.field(k); ok {
		return field.follow(), true
	}
	return f, false
}

func (f flat) list(k int) (tables []flat) {
	vector, ok := f.child(k)
	for i := 0; ok && i < vector.word(); i++ {
		tables = append(tables, flat{f.data, vector.at + 4 + 4*i}.follow())
	}
	return tables
}
