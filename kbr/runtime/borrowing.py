"""A Numba type for arrays that a helper borrows from its caller, so that no references to them are counted.

Numba counts a reference, with an atomic instruction, whenever compiled code passes or slices an array. In a
depth-first search that takes several times as long as the search itself. A helper needs no counts, because
it neither keeps nor returns an array, and its caller holds each one until it returns.
"""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import intrinsic, models, register_model


class BorrowedArray(types.Array):  # type: ignore[misc]
    """The type of a borrowed array, and of every slice of one."""

    def __init__(self, owned: Any) -> None:
        readonly, name = not owned.mutable, f"borrowed {owned}"
        super().__init__(owned.dtype, owned.ndim, owned.layout, readonly, name, owned.aligned)

    def copy(self, *arguments: Any, **changes: Any) -> "BorrowedArray":
        """Numba calls this for the type of a slice."""
        return BorrowedArray(super().copy(*arguments, **changes))


@register_model(BorrowedArray)
class _BorrowedArrayModel(models.ArrayModel):  # type: ignore[misc]
    """The layout of any array, but with no members in which Numba would look for references to count."""

    def traverse(self, builder: Any) -> list[Any]:
        return []

    def inner_models(self) -> list[Any]:
        return []


def borrowed_type(owned: Any) -> Any:
    """A Numba type with every array in it borrowed, including those inside tuples."""
    if isinstance(owned, BorrowedArray):
        return owned
    if isinstance(owned, types.Array):
        return BorrowedArray(owned)
    if isinstance(owned, types.BaseTuple):
        members = [borrowed_type(member) for member in owned]
        return types.BaseTuple.from_types(members, getattr(owned, "instance_class", None))
    return owned


@intrinsic  # type: ignore[untyped-decorator]
def borrow(typing: Any, owned: Any) -> tuple[Any, Callable[..., Any]]:
    """In compiled code, the same value with its `borrowed_type`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _retyped(context, builder, owned, values[0])

    return borrowed_type(owned)(owned), emit


def _retyped(context: Any, builder: Any, owned: Any, value: Any) -> Any:
    """Tuples are built anew, since LLVM lays out one of like members as an array, and others as a struct."""
    if not isinstance(owned, types.BaseTuple):
        return value
    members = [
        _retyped(context, builder, member, builder.extract_value(value, position))
        for position, member in enumerate(owned)
    ]
    return context.make_tuple(builder, borrowed_type(owned), members)
