import gc
import time
from concurrent.futures import ThreadPoolExecutor

from abs_tasks.text.code_blocks import parse
from abs_tasks.text.python_syntax import literal_value


def test_threads_parse_at_once_although_the_garbage_collector_switches_between_them():
    def switch(phase, details):
        time.sleep(0.001)

    nested = [[[number]] for number in range(1000)]
    gc.callbacks.append(switch)
    try:
        with ThreadPoolExecutor(4) as pool:
            trees = [pool.submit(parse, f"x = {nested}") for _ in range(4)]
            values = [pool.submit(literal_value, str(nested)) for _ in range(4)]
    finally:
        gc.callbacks.remove(switch)
    assert [len(tree.result().body[0].value.elts) for tree in trees] == [1000] * 4
    assert [value.result() for value in values] == [nested] * 4
