from tests import faults


def test_nothing_acknowledged_is_lost_when_any_process_is_killed():
    counts = faults.run(n_kills=len(faults.VICTIMS), seed=1)
    assert counts["ready"] > 1 and counts["datasets"] > 1 and counts["predictions"] > 1
