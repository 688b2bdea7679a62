"""The oracle runs ops slice by slice, and tells a right slicing from a wrong one."""

import pytest

from differential.oracle import Fault, execute
from ir_opt import Module

IMAGE, PART = "memref<7x5xf64>", "memref<?x?xf64, strided<[5, 1], offset: ?>>"


def output(*lines):
    """Some lines read `%in` and update `%out`, which both hold noise."""
    text = "\n".join(
        [
            "func.func private @random_noise(index, memref<*xf64>)",
            "func.func private @random_show(memref<*xf64>)",
            "func.func @entry() {",
            *(f"%c{number} = arith.constant {number} : index" for number in range(8)),
            *(
                f"""%{name} = memref.alloca() : {IMAGE}
                %all_{name} = memref.cast %{name} : {IMAGE} to memref<*xf64>
                call @random_noise({seed}, %all_{name}) : (index, memref<*xf64>) -> ()"""
                for name, seed in [("in", "%c2"), ("out", "%c3")]
            ),
            *lines,
            "call @random_show(%all_out) : (memref<*xf64>) -> ()",
            "return\n}",
        ]
    )
    return next(execute(Module.parse(text).operation)).output


def view(name, source, offsets, sizes):
    return f"{name} = memref.subview {source}[{offsets}] [{sizes}] [1, 1] : {IMAGE} to {PART}"


def in_slices(end, step, *body):
    """The last may be thinner."""
    size = f"%size = affine.min affine_map<(i) -> ({step}, {end} - i)>(%i)"
    return "\n".join([f"scf.for %i = %c0 to %c{end} step %c{step} {{", size, *body, "}"])


def convolve(image, window, result):
    """Each is the offsets and the sizes of a view. The window lies in `%in` too."""
    views = view("%image", "%in", *image), view("%window", "%in", *window), view("%result", "%out", *result)
    return "\n".join([*views, f"linalg.conv_2d ins(%image, %window : {PART}, {PART}) outs(%result : {PART})"])


WINDOW, RESULT = ("%c0, 0", "%c3, %c3"), ("%c0, 0", "%c5, %c3")
WHOLE = convolve(("%c0, 0", "%c7, %c5"), WINDOW, RESULT)


def by_rows(halo):
    rows = f"%rows = arith.addi %size, %c{halo} : index"
    return in_slices(5, 2, rows, convolve(("%i, 0", "%rows, %c5"), WINDOW, ("%i, 0", "%size, %c3")))


def test_slices_of_rows_give_the_same_bits():
    assert output(by_rows(halo=2)) == output(WHOLE) != output()


@pytest.mark.parametrize(("halo", "message"), [(1, "access out of bounds"), (3, "reaches outside its source")])
def test_a_wrong_halo_is_a_fault(halo, message):
    with pytest.raises(Fault, match=message):
        output(by_rows(halo))


def test_only_the_outermost_reduction_can_be_sliced():
    outer = convolve(("%i, 0", "%c5, %c5"), ("%i, 0", "%size, %c3"), RESULT)
    inner = convolve(("%c0, %i", "%c7, %c3"), ("%c0, %i", "%c3, %size"), RESULT)
    assert output(in_slices(3, 1, outer)) == output(WHOLE) != output(in_slices(3, 1, inner))


def test_an_index_counts_from_the_start_of_the_slice():
    def numbered(offset):
        return f"""{view("%part", "%out", "%i, 0", "%size, %c5")}
        linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}}
            outs(%part : {PART}) {{
        ^bb0(%old: f64):
          %local = linalg.index 0 : index
          %shifted = arith.addi %local, {offset} : index
          %integer = arith.index_cast %shifted : index to i64
          %new = arith.sitofp %integer : i64 to f64
          linalg.yield %new : f64
        }}"""

    whole = output(in_slices(7, 7, numbered("%c0")))
    assert output(in_slices(7, 3, numbered("%i"))) == whole != output(in_slices(7, 3, numbered("%c0")))


def test_a_view_must_be_laid_out_as_its_type_says():
    unknown = "memref<?x?xf64, strided<[?, ?], offset: ?>>"
    with pytest.raises(Fault, match="another layout"):
        output(
            view("%part", "%in", "%c1, 0", "%c2, %c5"),
            f"%any = memref.cast %part : {PART} to {unknown}",
            f"%plain = memref.cast %any : {unknown} to memref<2x5xf64>",
        )
