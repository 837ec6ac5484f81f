"""Vectors of 16 float32 or int32 lanes for Numba.

They are generic LLVM vectors, which become one AVX-512 register, two of AVX2, or four of SSE or NEON.
In the operators `+ - * & | < > ==` and in the functions below, a scalar stands for itself in every lane.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from mongeflow.alignment.kernels.jit import inlined

LANES = 16
# Numba supplies the first argument of an intrinsic itself, which its type annotations do not say.
intrinsic: Any = extending.intrinsic
_I32 = ir.IntType(32)


class Vector(types.Type):
    """The Numba type of 16 floats, integers or truth values."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Vector({dtype})")


FLOATS, INTEGERS, FLAGS = Vector(types.float32), Vector(types.int32), Vector(types.boolean)


def _llvm(vector: Vector) -> Any:
    return ir.VectorType({FLOATS: ir.FloatType(), INTEGERS: _I32, FLAGS: ir.IntType(1)}[vector], LANES)


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, _llvm(vector))


def _shuffle(builder: Any, value: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(value, value, ir.Constant(ir.VectorType(_I32, len(lanes)), lanes))


def _common(kinds: Any) -> Vector:
    """The type of the first vector among `kinds`; scalars alone make floats."""
    return next((kind for kind in kinds if isinstance(kind, Vector)), FLOATS)


def _widen(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    """`values` as vectors of one type."""
    vector, widened = _common(kinds), []
    for kind, value in zip(kinds, values, strict=True):
        if not isinstance(kind, Vector):
            scalar = context.cast(builder, value, kind, vector.dtype)
            value = builder.insert_element(ir.Constant(_llvm(vector), None), scalar, _I32(0))
            value = _shuffle(builder, value, [0] * LANES)
        widened.append(value)
    return widened


def _call(builder: Any, name: str, values: Any) -> Any:
    """Call one of LLVM's functions on float vectors."""
    kind = ir.FunctionType(_llvm(FLOATS), [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, values)


def _is_float(value: Any) -> bool:
    return isinstance(value.type.element, ir.FloatType)


def _compare(builder: Any, symbol: str, a: Any, b: Any) -> Any:
    return builder.fcmp_ordered(symbol, a, b) if _is_float(a) else builder.icmp_signed(symbol, a, b)


def _define(function: Any, emit: Callable[[Any, Any, Any], Any], result: Vector | None = None) -> None:
    """Give a binary operator its meaning on vectors."""

    def typer(a: Any, b: Any) -> Vector | None:
        return (result or _common((a, b))) if isinstance(a, Vector) or isinstance(b, Vector) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *_widen(context, builder, signature.args, values))

    type_callable(function)(lambda context: typer)
    for kinds in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *kinds)(lower)


_define(operator.add, lambda builder, a, b: builder.fadd(a, b) if _is_float(a) else builder.add(a, b))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b) if _is_float(a) else builder.sub(a, b))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b) if _is_float(a) else builder.mul(a, b))
_define(operator.and_, lambda builder, a, b: builder.and_(a, b))
_define(operator.or_, lambda builder, a, b: builder.or_(a, b))
_define(operator.lt, lambda builder, a, b: _compare(builder, "<", a, b), FLAGS)
_define(operator.gt, lambda builder, a, b: _compare(builder, ">", a, b), FLAGS)
_define(operator.eq, lambda builder, a, b: _compare(builder, "==", a, b), FLAGS)


def _address(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """A pointer to `array[row, column]`, with no test for negative indices."""
    array = context.make_array(kinds[0])(context, builder, values[0])
    index = [context.cast(builder, values[n], kinds[n], types.intp) for n in (1, 2)]
    return cgutils.get_item_pointer(context, builder, kinds[0], array, index)


@intrinsic
def at(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """`array[row, column]` for indices that are not negative, which saves Numba's test of their signs."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature.args, values))

    return array.dtype(array, row, column), emit


@intrinsic
def put(typing: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
    """Write a scalar at `array[row, column]`, or a vector from there on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer, stored = _address(context, builder, signature.args, values), values[3]
        if not isinstance(value, Vector):
            stored = context.cast(builder, stored, signature.args[3], array.dtype)
        builder.store(stored, builder.bitcast(pointer, stored.type.as_pointer()), align=4)

    return types.none(array, row, column, value), emit


@intrinsic
def load(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """`array[row, column : column + LANES]`."""
    vector = Vector(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _address(context, builder, signature.args, values)
        return builder.load(builder.bitcast(pointer, _llvm(vector).as_pointer()), align=4)

    return vector(array, row, column), emit


@intrinsic
def no_overlap(typing: Any) -> Any:
    """Promise that the calling routine's arrays do not overlap, so that loads can leave its loops."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for argument in builder.function.args:
            if isinstance(argument.type, ir.PointerType):
                argument.add_attribute("noalias")

    return types.none(), emit


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """`value` in every lane: as int32 if it is an integer, else as float32."""
    vector = INTEGERS if isinstance(value, types.Integer) else FLOATS

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _widen(context, builder, (vector, signature.args[0]), (None, values[0]))[1]

    return vector(value), emit


@intrinsic
def lanes(typing: Any) -> Any:
    """The integers 0 to LANES - 1."""
    return INTEGERS(), lambda *_: ir.Constant(_llvm(INTEGERS), list(range(LANES)))


@intrinsic
def bits(typing: Any, value: Any) -> Any:
    """The bit patterns of floats. As integers, those of non-negative floats keep their order."""
    return INTEGERS(value), lambda context, builder, _, values: builder.bitcast(values[0], _llvm(INTEGERS))


@intrinsic
def magnitude(typing: Any, value: Any) -> Any:
    """The absolute values of floats."""
    return FLOATS(value), lambda context, builder, _, values: _call(builder, f"fabs.v{LANES}f32", values)


@intrinsic
def _permute(typing: Any, value: Any, index: Any) -> Any:
    """Lane k of the result is lane `index[k] % LANES` of `value`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if "+avx512f" in context.codegen().magic_tuple()[2].split(","):
            return _call(builder, "x86.avx512.permvar.sf.512", values)
        result = values[0]
        numbers = builder.and_(values[1], ir.Constant(_llvm(INTEGERS), [LANES - 1] * LANES))
        for lane in map(_I32, range(LANES)):
            element = builder.extract_element(values[0], builder.extract_element(numbers, lane))
            result = builder.insert_element(result, element, lane)
        return result

    return value(value, index), emit


@inlined
def gather(array: Any, row: int, columns: Any) -> Any:
    """`array[row, columns]`, by shuffling each vector of the row, which beats the processor's own gather."""
    result = _permute(load(array, row, 0), columns)
    for j in range(LANES, array.shape[1], LANES):
        result = where(columns < j, result, _permute(load(array, row, j), columns))
    return result


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, in one instruction where the processor has it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, f"fmuladd.v{LANES}f32", _widen(context, builder, signature.args, values))

    return FLOATS(a, b, c), emit


@intrinsic
def where(typing: Any, flags: Any, a: Any, b: Any) -> Any:
    """`a` in the lanes where `flags` holds, and `b` in the others."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(values[0], *_widen(context, builder, signature.args[1:], values[1:]))

    return _common((a, b))(flags, a, b), emit


def _lanewise(combine: Callable[[Any, Any, Any], Any]) -> Any:
    def typer(typing: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return combine(builder, *_widen(context, builder, signature.args, values))

        return _common((a, b))(a, b), emit

    return intrinsic(typer)


def _reduction(combine: Callable[[Any, Any, Any], Any]) -> Any:
    def typer(typing: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value, count = values[0], LANES
            while count > 1:
                count //= 2
                halves = (_shuffle(builder, value, list(range(start, start + count))) for start in (0, count))
                value = combine(builder, *halves)
            return builder.extract_element(value, _I32(0))

        return vector.dtype(vector), emit

    return intrinsic(typer)


def _lesser(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(_compare(builder, "<", a, b), a, b)


def _greater(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(_compare(builder, ">", a, b), a, b)


minimum, maximum = _lanewise(_lesser), _lanewise(_greater)
least, greatest = _reduction(_lesser), _reduction(_greater)
total = _reduction(lambda builder, a, b: builder.fadd(a, b))
