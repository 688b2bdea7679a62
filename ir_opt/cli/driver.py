"""One run of the tool: read, then for each chunk parse, verify, run the passes and print, then write."""

from __future__ import annotations

import gc
import os
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager

from ir_opt.analysis.find_functions import unbufferized
from ir_opt.cli.inputs import read_source, split_source
from ir_opt.cli.outputs import check_output, write_outputs
from ir_opt.cli.settings import Settings
from ir_opt.cli.tables import statistics_table, timing_table
from ir_opt.cli.terminal import Terminal
from ir_opt.ir.diagnostics import Diagnostic, DiagnosticHandler, MLIRError
from ir_opt.ir.interfaces.evaluation import StaticValue
from ir_opt.ir.module import Module
from ir_opt.ir.operation import Operation
from ir_opt.ir.source import Source
from ir_opt.ir.term import Text
from ir_opt.ir.verifier import verify
from ir_opt.passes.manager import InternalError, Watcher, needs_buffers, run_passes
from ir_opt.passes.pipeline import Step
from ir_opt.syntax.parser import parse
from ir_opt.syntax.printer import PrintOptions, print_pieces

_OBJECTS_WORTH_COLLECTING = 500_000


class Driver:
    def __init__(self, settings: Settings, terminal: Terminal) -> None:
        self.settings = settings
        self.terminal = terminal
        self.print_options = PrintOptions(
            generic=settings.mlir_print_op_generic,
            debuginfo=settings.mlir_print_debuginfo,
            local_scope=settings.mlir_print_local_scope,
        )
        self.has_failed = False
        self.which_chunk = ""
        self.seconds: defaultdict[str, float] = defaultdict(float)
        self.statistics = [(step.pass_.name, Counter[str]()) for step in settings.steps]
        check_output("-o", settings.output_file, settings.side_inputs)
        self.memory = None
        if settings.shows_memory or settings.max_peak or settings.arg_shapes:
            from ir_opt.cli.measurements import Measurements

            self.memory = Measurements(settings)

    def run(self) -> bool:
        """Whether it succeeded."""
        settings = self.settings
        start = time.perf_counter()
        for path in settings.load_ops:
            from ir_opt.dialects.user.declarations import load_ops

            load_ops(path)
        if settings.input_file == "-" and os.isatty(0):
            self.terminal.write("(reading MLIR from the terminal; end it with Ctrl-D, or see ir-opt --help)\n")
        source = read_source(settings.input_file)
        chunks = split_source(source, settings.split_input_file) if settings.split_input_file else [source]
        output = self.process_chunks(chunks)
        self.terminal.rest()
        outputs = self.memory.finish(self.terminal, len(chunks), self.has_failed) if self.memory else []
        # A pipe gets the chunks that worked; a file is written whole or not at all.
        if not self.has_failed or settings.output_file == "-":
            outputs.append((settings.output_file, output))
        write_outputs(outputs)
        if settings.mlir_pass_statistics:
            self.terminal.write(statistics_table(self.statistics))
        if settings.mlir_timing:
            self.terminal.write(timing_table(self.seconds, time.perf_counter() - start))
        return not self.has_failed

    def process_chunks(self, chunks: Sequence[Source]) -> list[Text]:
        output: list[Text] = []
        for number, chunk in enumerate(chunks):
            if len(chunks) > 1:
                self.which_chunk = f", chunk {number + 1} of {len(chunks)}"
            if number:
                output.append(f"{self.settings.output_split_marker}\n")
                if gc.get_count()[0] > _OBJECTS_WORTH_COLLECTING:
                    gc.collect(0)  # The collector is off, and the IR of earlier chunks would pile up.
            try:
                with self.diagnostics(chunk) as report:
                    output += self.process(chunk, number, report)
            except MLIRError as error:
                self.show(error.diagnostic)
        return output

    def process(self, source: Source, number: int, report: DiagnosticHandler) -> list[Text]:
        with self.stage("Parser", "parsing"):
            module = parse(source, allow_unknown_syntax=self.settings.allow_unknown_syntax, warn=report)
        with self.stage("Verifier", "verifying"):
            verify(module.operation)
        if self.memory:
            with self.stage("Memory report", "measuring memory"):
                before = self.memory.before_passes(module)
            is_said_later = needs_buffers(self.settings.steps) or self.settings.max_peak
            if not is_said_later and (warning := unbufferized(module.operation)):
                report(warning)
        watcher = _Watcher(self, module, report)
        run_passes(self.settings.steps, module.operation, watcher)
        if self.memory and not watcher.errors:
            with self.stage("Memory report", "measuring memory"):
                for error in self.memory.after_passes(module, number, before):
                    watcher.report(error)
        if watcher.errors:
            return []
        with self.stage("Output", "printing"):
            return print_pieces(module, self.print_options)

    @contextmanager
    def stage(self, name: str, activity: str) -> Iterator[None]:
        """`name` is its row in the timing table, and `activity` its line of progress."""
        self.terminal.activity = activity + self.which_chunk
        start = time.perf_counter()
        try:
            yield
        finally:
            self.seconds[name] += time.perf_counter() - start

    @contextmanager
    def diagnostics(self, chunk: Source) -> Iterator[DiagnosticHandler]:
        """Where a chunk's diagnostics go: to the user, or to be checked against its comments."""
        mode = self.settings.verify_diagnostics
        if mode in ("false", "0"):
            yield self.show
            return
        from ir_opt.cli.expectations import Expectations

        expectations = Expectations(chunk, self.show, allow_unexpected=mode == "only-expected")
        try:
            yield expectations.check
        except InternalError:
            raise
        except MLIRError as error:
            expectations.check(error.diagnostic)
        expectations.finish()

    def show(self, diagnostic: Diagnostic) -> None:
        self.has_failed |= diagnostic.severity == "error"
        self.terminal.show(diagnostic)


class _Watcher(Watcher):
    def __init__(self, driver: Driver, module: Module, report: DiagnosticHandler) -> None:
        super().__init__()
        self.driver, self.module, self._report = driver, module, report
        self.settings = settings = driver.settings
        self.explain = report if settings.explain else None
        # What is printed is always verified.
        self.verifies_each = (
            settings.verify_each or settings.mlir_print_ir_before_all or settings.mlir_print_ir_after_all
        )
        self.steps_done = 0

    def report(self, diagnostic: Diagnostic) -> None:
        if diagnostic.severity == "error":
            self.errors.append(diagnostic)
        self._report(diagnostic)

    def arguments_of(self, function: Operation) -> Sequence[StaticValue]:
        return self.driver.memory.shapes.of(function) if self.driver.memory else ()

    @contextmanager
    def stage(self, stage: Step) -> Iterator[None]:
        if self.settings.mlir_print_ir_before_all:
            self.dump("Before", stage)
        yield
        if self.settings.mlir_print_ir_after_all:
            self.dump("After", stage)

    def running(self, stage: Step | None) -> AbstractContextManager[None]:
        if stage is None:
            return self.driver.stage("Verifier", "verifying")
        steps = self.settings.steps
        step = steps[self.steps_done]
        progress = f"running {step.name} (pass {self.steps_done + 1} of {len(steps)})"
        if stage.name != step.name:
            progress += f": {stage.name}"
        return self.driver.stage(type(stage.pass_).__name__, progress)

    def finished(self, statistics: Mapping[str, int]) -> None:
        self.driver.statistics[self.steps_done][1].update(statistics)
        self.steps_done += 1

    def dump(self, when: str, stage: Step) -> None:
        header = f"// -----// IR Dump {when} {type(stage.pass_).__name__} ({stage.name}) //----- //\n"
        self.driver.terminal.write(header, *print_pieces(self.module, self.driver.print_options), "\n")
