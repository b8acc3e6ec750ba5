"""What clFFT gets wrong or refuses, and oddities that programs may rely on."""

import ctypes
import locale
import subprocess
from concurrent.futures import ThreadPoolExecutor

import library as clfft
import numpy as np
import pyopencl as cl
import pytest
from library import BACKWARD, FORWARD, HERMITIAN, INVALID_PLAN, REAL, Plan, handles
from transform import Side, Transform, download, upload

EIGHT = Transform((8,))


@pytest.mark.parametrize(
    "transform",
    [
        Transform((17,)),
        Transform((6, 5), transposed=True, batch=2, in_place=True, direction=BACKWARD),
        Transform((8,), Side(offset=1), Side(offset=8)),
        Transform((8,), Side(REAL, offset=4), Side(HERMITIAN, offset=2), in_place=True),
        Transform((8,), Side(REAL), Side(HERMITIAN), direction=BACKWARD),
        Transform((8,), Side(strides=(4, 1)), Side(strides=(4, 1)), batch=4),
    ],
    ids=["prime", "transposed", "offsets", "offsets in place", "real direction", "columns"],
)
def test_it_gives_the_dft(ours, queue, transform):
    transform.check(transform.plan(ours, queue), queue)


def test_a_double_real_plan_is_run_swapped_and_run_again(ours, queue):
    there = Transform((131072,), Side(REAL), Side(HERMITIAN), double=True)
    back = Transform((131072,), Side(HERMITIAN), Side(REAL), double=True)
    plan = there.plan(ours, queue)
    values = there.signal()
    spectrum = there.run(plan, queue, values)
    back.configure(plan)
    back.assert_close(back.run(plan, queue, spectrum), values)


def test_a_decimal_comma_locale_changes_nothing(ours, queue, tmp_path, monkeypatch):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"], check=True)
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    transform = Transform((8192,), scale=0.375)
    locale.setlocale(locale.LC_NUMERIC, "de_DE")
    try:
        assert locale.str(0.5) == "0,5"
        transform.check(transform.plan(ours, queue), queue)
    finally:
        locale.setlocale(locale.LC_NUMERIC, "C")


def test_a_new_length_keeps_the_old_scale_and_batch_0_is_1(ours, queue):
    plan = EIGHT.plan(ours, queue)
    assert plan.bake(queue) == plan.set_list("SetPlanLength", [16]) == 0
    assert plan.scratch_bytes()[0] == -59
    assert plan.set_sizes("SetPlanBatchSize", 0) == 0
    Transform((16,), direction=BACKWARD, scale=1 / 8).check(plan, queue)


def test_a_refused_length_keeps_the_old_ones(ours, queue):
    plan = Plan(ours, queue.context, [8, 4])
    before = plan.state()
    assert plan.set_list("SetPlanLength", [8, 0]) == -50
    assert plan.state() == before


def test_an_out_of_place_plan_takes_one_buffer_for_both_sides(ours, queue):
    plan, values = EIGHT.plan(ours, queue), EIGHT.signal()
    buffer = upload(queue, np.resize(values, 16).astype("F"))
    assert plan.set_sizes("SetPlanOffsetOut", 8) == 0
    assert plan.enqueue(queue, FORWARD, [buffer], [buffer]) == 0
    assert plan.set_sizes("SetPlanOffsetOut", 0) == plan.scratch_bytes()[0] == 0
    assert plan.enqueue(queue, FORWARD, [buffer], [buffer]) == 0
    EIGHT.assert_close(download(queue, buffer, "F"), np.resize(EIGHT.expected(values), 16))


def test_scratch_is_used_if_it_is_large_enough(ours, queue):
    transform = Transform((6, 4), Side(HERMITIAN), Side(REAL))
    plan = transform.plan(ours, queue)
    assert plan.bake(queue) == 0
    _, size = plan.scratch_bytes()
    for bytes_given, used in ((size, True), (size - 1, False)):
        scratch = upload(queue, np.zeros(bytes_given, "B"))
        transform.check(plan, queue, scratch=scratch)
        assert download(queue, scratch, "B").any() == used


def test_the_wait_list_holds_the_transform_back(ours, queue):
    plan, values = EIGHT.plan(ours, queue), EIGHT.signal()
    source, target = (upload(queue, np.zeros(8, "F")) for _ in range(2))
    gate, done = cl.UserEvent(queue.context), ctypes.c_void_p()
    other = cl.CommandQueue(queue.context)
    status = plan.enqueue(other, FORWARD, [source], [target], wait=[gate], done=ctypes.byref(done))
    other.flush()
    cl.enqueue_copy(queue, source, values.astype("F"))
    gate.set_status(cl.command_execution_status.COMPLETE)
    assert status == 0
    cl.Event.from_int_ptr(done.value, retain=False).wait()
    EIGHT.assert_close(download(queue, target, "F"), EIGHT.expected(values).ravel())


def test_threads_bake_equal_plans_and_share_one(ours, queue):
    shared = EIGHT.plan(ours, queue)

    def work(_):
        own_queue = cl.CommandQueue(queue.context)
        plan = EIGHT.plan(ours, own_queue)
        assert plan.bake(own_queue) == 0
        for either in (plan, shared):
            EIGHT.check(either, own_queue)
        return plan.destroy()

    with ThreadPoolExecutor(5) as threads:
        assert list(threads.map(work, range(10))) == [0] * 10


def test_teardown_frees_live_plans_and_their_handles_stay_dead(ours, queue):
    context = cl.Context(queue.context.devices)
    references = context.reference_count
    stale = Plan(ours, context, [8])
    assert context.reference_count == references + 1
    assert ours.clfftTeardown() == ours.clfftTeardown() == ours.clfftSetup(None) == 0
    assert context.reference_count == references
    assert Plan(ours, context, [8]).status == 0
    assert stale.bake(queue) == stale.destroy() == INVALID_PLAN


def test_misuse_gives_a_status_and_writes_nothing(ours, queue):
    plan = EIGHT.plan(ours, queue)
    source, target, small = (upload(queue, np.ones(size, "F")) for size in (8, 8, 7))
    foreign = cl.CommandQueue(cl.Context(queue.context.devices))
    assert plan.call("BakePlan", 1, None, None, None) == -36
    assert plan.call("BakePlan", 2, handles([queue, queue]), None, None) == clfft.NOT_IMPLEMENTED
    assert plan.call("BakePlan", 0, handles([queue]), None, None) == 0
    assert plan.enqueue(foreign, FORWARD, [source], [target]) == -34
    assert plan.enqueue(queue, 0, [source], [target]) == -50
    assert plan.enqueue(queue, FORWARD, [source]) == -38
    assert plan.enqueue(queue, FORWARD, [small], [target]) == -38
    assert plan.call("SetPlanCallback", None, None, 0, 0, None, 0) == -50
    assert plan.call("SetPlanCallback", b"f", b"", 0, 0, None, 2) == clfft.NOT_IMPLEMENTED
    assert plan.call("GetPlanBatchSize", None) == ours.clfftDestroyPlan(None) == -37
    assert ours.clfftCreateDefaultPlan(ctypes.byref(plan.handle), None, 1, clfft.sizes([8])) == -34
    assert plan.call("SetPlanDim", 2) == 0
    assert plan.enqueue(queue, FORWARD, [source], [target]) == INVALID_PLAN
    in_place = Plan(ours, queue.context, [8])
    assert in_place.set_sizes("SetPlanOffsetOut", 1) == 0
    assert in_place.enqueue(queue, FORWARD, [target]) == -50
    assert download(queue, target, "F").tolist() == [1] * 8


def test_grism_log_explains_a_status(ours, queue, capfd, monkeypatch):
    plan = EIGHT.plan(ours, queue)
    buffers = [upload(queue, np.ones(size, "F")) for size in (8, 7)]
    messages = []
    for setting in "01":
        monkeypatch.setenv("GRISM_LOG", setting)
        assert plan.enqueue(queue, FORWARD, buffers[:1], buffers[1:]) != 0
        messages.append(capfd.readouterr().err)
    assert messages[0] == ""
    assert all(word in messages[1] for word in ("clfftEnqueueTransform", "output", "56", "64"))
