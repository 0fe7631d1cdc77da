package store

import (
	"encoding/binary"
	"math"

	"github.com/jackc/pgx/v5/pgtype"
)

// realsCodec sends an array of floats in one loop. The driver allocates for each element,
// which took most of the time that sites and regions added to a backfill.
type realsCodec[T float32 | float64] struct {
	pgtype.Codec
	element uint32 // its OID
}

func registerReals(types *pgtype.Map) {
	registerRealsOf[float32](types, pgtype.Float4ArrayOID, pgtype.Float4OID)
	registerRealsOf[float64](types, pgtype.Float8ArrayOID, pgtype.Float8OID)
}

func registerRealsOf[T float32 | float64](types *pgtype.Map, oid, element uint32) {
	array, _ := types.TypeForOID(oid) // it is built in
	types.RegisterType(&pgtype.Type{Name: array.Name, OID: oid, Codec: realsCodec[T]{array.Codec, element}})
}

func (c realsCodec[T]) PlanEncode(types *pgtype.Map, oid uint32, format int16, value any) pgtype.EncodePlan {
	switch value.(type) {
	case []T, pgtype.Array[T]:
		if format == pgtype.BinaryFormatCode {
			return c
		}
	}
	return c.Codec.PlanEncode(types, oid, format, value)
}

func word(buf []byte, n uint32) []byte { return binary.BigEndian.AppendUint32(buf, n) }

// Encode writes PostgreSQL's binary form of an array.
func (c realsCodec[T]) Encode(value any, buf []byte) ([]byte, error) {
	array, _ := value.(pgtype.Array[T])
	if values, ok := value.([]T); ok {
		array = pgtype.Array[T]{Elements: values, Dims: []pgtype.ArrayDimension{{Length: int32(len(values)), LowerBound: 1}}, Valid: values != nil}
	}
	if !array.Valid {
		return nil, nil // NULL
	}
	const hasNulls = 0

	buf = word(word(word(buf, uint32(len(array.Dims))), hasNulls), c.element)
	for _, dim := range array.Dims {
		buf = word(word(buf, uint32(dim.Length)), uint32(dim.LowerBound))
	}
	// Each element follows its length in bytes.
	switch values := any(array.Elements).(type) {
	case []float32:
		for _, v := range values {
			buf = word(word(buf, 4), math.Float32bits(v))
		}
	case []float64:
		for _, v := range values {
			buf = binary.BigEndian.AppendUint64(word(buf, 8), math.Float64bits(v))
		}
	}
	return buf, nil
}
